"""Common first names of many countries. A name that is not here is found too, where the words around it say more."""

GIVEN_NAMES = frozenset(
    """aaliyah aarav aaron abby abdul abdullah abigail adam adel aditi aditya adrian adriana agnes agnieszka ahmad
    ahmed aidan aiden aiko aisha ajay akiko akira alan albert alberto alejandra alejandro aleksandr alessandro
    alex alexander alexandra alexei alexis alfred ali alice alicia alina alison allison alyssa amanda amara
    amber amelia amina amir amit amy ana ananya anastasia anders andre andrea andreas andrei andres andrew andy
    angela angelica anil anita anja anjali ann anna anne annie anthony antoine anton antonio anya april arjun
    arthur arun ashley astrid audrey ava ayesha ayse barbara barry beatriz becky ben benjamin bernard beth betty
    beverly bianca bilal bill billy bjorn bob bobby bonnie boris brad bradley brandon brenda brett brian
    brittany bruce bruno bryan caleb cameron camila camille carl carla carlos carmen carol caroline carolyn
    catherine cathy cecilia chad charles charlie charlotte chen cheryl chiara chidi chloe chris christian
    christina christine christopher cindy claire clara claudia colin connor craig cristina cynthia daiki daisy
    dan dana daniel daniela danielle danny darren dave david dawn dean debbie deborah debra deepa deepak denise
    dennis derek diana diane diego dimitri divya dmitri dominic don donald donna doris dorothy doug douglas
    dylan eduardo edward elaine eleanor elena eli elias elijah elisa elizabeth ella ellen ellie emeka emil
    emilia emily emma emre enrique eric erica erik erin esther ethan eugene eva evan evelyn ewa fabio faisal
    farah fatima fatma federico felipe felix fernanda fernando fiona florian frances francesca francesco francis
    francisco francois frank fred frederick gabriel gabriela gary gavin gemma geoffrey george gerald gina
    giorgio giovanni giulia giuseppe glenn gloria gordon grace graham greg gregory guillermo gustavo hamza hana
    hannah hans harold harry haruka haruto hassan heather hector heidi helen helena henrik henry hiroshi holly
    howard hugo hussein ian ibrahim igor imran ines ingrid irene irina isaac isabel isabella isabelle ismail
    ivan jack jackie jacob jacqueline jacques jake jakub jamal james jamie jan jane janet janice jared jasmine
    jason javier jay jean jeff jeffrey jennifer jenny jens jeremy jerry jesse jessica jill jim jimmy jin jing
    joan joanna joanne joao joe joel johan johanna john johnny jon jonas jonathan jorge jose joseph josh joshua
    josé joyce juan judith judy julia julian julie julien jun justin kai kamal karen karim karl katarzyna kate
    katherine kathleen kathryn kathy katie kavya kayla keith kelly ken kenji kenneth kevin khalid kim kimberly
    kiran klaus kofi krishna kristen kristin krzysztof kwame kyle lakshmi larry lars laura lauren lawrence layla
    leah lei leila lena leo leon leonard leonardo leslie liam lily linda lindsay lisa liz logan lorenzo lori
    louis louise luca lucas lucia lucy luis luisa lukas luke lydia lynn madison magdalena mahmoud malik manuel
    marc marcel marco marcos marcus margaret maria mariam mariana marie marilyn marina mario mark marta martha
    martin martina mary maryam mason mateo matt matteo matthew maureen max maya megan mehmet mei melanie melissa
    mia michael michel michelle miguel mike mikhail min ming miriam mohamed mohammad mohammed molly monica
    muhammad mustafa nadia nancy naomi natalia natalie natasha nathan neha neil ngozi nicholas nick nicolas
    nicole nikhil nikolai nina noah noor nora norman oleg olga oliver olivia omar oscar owen pablo pamela paolo
    patricia patrick paul paula paulo pavel pedro peggy pete peter philip philippe phillip pierre piotr pooja
    pradeep priya priyanka rachel rafael rahul raj rajesh ralph ramesh randy raquel raul ravi raymond rebecca
    renee reza ricardo richard rick rita rob robert roberto robin rodrigo roger rohan ron ronald rosa rose roy
    russell ruth ryan sabine sakura sally salma sam samantha samir samira samuel sandeep sandra sanjay sara
    sarah scott sean sebastian sergei sergio shannon sharon shawn sheila shirley silvia simon simone sneha sofia
    sonia sophia sophie stacy stanley stefan stella stephanie stephen steve steven stuart sue sunil sunita
    suresh susan suzanne sven svetlana takashi tamara tanya tara tariq tatiana ted teresa terry theo theresa
    thomas tiffany tim timothy tina tobias todd tom tomas tomasz tommy tony tracy travis trevor tyler usman
    valentina valerie vanessa veronica victor victoria vijay vikram vincent vivian vladimir walter wayne wei
    wendy will william wolfgang xavier xin yan yara yasmin ying yuki yuri yusuf yuto yvonne zachary zainab zara
    zeynep zoe""".split()  # noqa: SIM905
)
