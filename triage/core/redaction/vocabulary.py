"""The words that redaction knows."""


def _words(text: str) -> list[str]:
    return text.split()


#: A stand-in name is one of each. They are made up, so that no real name is taken for a stand-in.
STEMS = _words(
    """alv arv bald belv brend cald corv dalv delm dorv eld elv falk fenr galv gard hald harv isk jarv jeld keld
    kelv land lorv mald merv nald norv orv pald perv rald renv seld sorv tald torv vald wend yarv zeld"""
)
LINKS = _words("a e i o ar en or il an el")
ENDINGS = _words("bek by dra ford gan holt kin ley mar mir mont nor ric sey stad ton vik way wen wyn")

#: Names that are everyday words too. Alone, one is replaced only where it is plainly used as a name.
ORDINARY = frozenset(
    _words(
        """a about al am amber an and angel april are art as ash at august autumn bacon baker ball banks bar bass be
    bean bear bell ben berry best bill bin bird bishop black blue bond book booth box brand bridge bright brook brooks
    brown buck bush business but butler by call can candy car card carol case cash chance chase cherry child chip
    christian church clay cliff close coffee cook cool cotton counter court cross crystal da daisy dale dare dash
    date dawn day days de dean dear deep del della den der di do doll don door down drew du duke early east easy
    el english ever fair faith fall fast fee field fields fine first fish fisher flight flowers for ford forest
    foster fox frank free french friday friend frost gates gene ginger glass go gold golden good grace grant gray
    green grey guy ha hall hand hardy harmony has hay hazel he head her hi high hill him holder holiday holly home
    honey hope house hunt hunter i in iris is it ivy jack jade jan jasmine jay jean jet job joy july june just
    key king knight la lake lamb land lane large last law le light lily line link little lo lock long lord love low
    lucky ma mac main major man march mark marsh mason master max may me mercy miles mills min monday money moon
    more morning much must my na name near new newton nice nick no noble north not now of oh ok olive on or orange
    order page park parks pass pat patience pay pearl penny pepper person pink plant pool porter post power powers
    price prince queen rain ray read real red reed rice rich right ring river rivers rob rock rod rose ruby rush
    sage sales sand sandy scarlet sea sharp she ship shore short silver sky small smart snow so son song soon south
    spring star steel sterling still stone store storm story street strong sue summer sun sunday sunny swift table
    tan the to todo true turner us valley van victory violet von walker wall ward wash watch water waters watt watts
    way we weeks well wells west white why wild will win winter wise wolf wood woods worth yes you young"""
    )
)
#: In a name field, these say that it holds no person's name.
NOT_A_NAME = frozenset(
    _words(
        """account admin agent airlines anonymous assistant bank bot cafe client company corp customer default demo
    department example gmbh guest here hotel id inc llc ltd member name none null placeholder plc provided
    redacted restaurant service services shop store string support system team test tool undefined unknown user
    your"""
    )
)
#: Words that often have a capital, or stand where a name could, and are not taken for one that is only typed.
EVERYDAY = frozenset(
    _words(
        """a about above absolutely actually additionally address after afternoon again ago ai all almost alone
    already alright also although always am amazing amazon american amount an and angry another answer any anyone
    anything anyway api app apple approved are aren arrive as ask asked at australian available awesome back bad
    balance based basic be because been before being below better between billing blank booking both brand british
    broken business but by bye can canadian cancel cancellation cannot card cards certainly change charge chat
    chatgpt check checked cheers city class claude code color colour come complete confirm confirmation confused
    contact correct cost could couldn country coupon credit currency current currently data date dates debit
    december delivery description detail details did didn different direct discount dob document does doesn doing
    done due duration each either else email empty enjoy error even evening event every everybody everyone
    everything exactly example february feel few file finally find first firstname folks for found french friday
    friends from full further gemini german get gift give glad going gone goodbye google got gpt great guys had
    happy has hasn have haven having hello help her here hers hey hi him his hmm hope how however i if im important
    in incorrect indian info information input instead into invalid invoice is isn issue it italian item items its
    january just keep key kindly know last lastname later let like list ll look looking madam make manager many
    mastercard maybe me member membership message method mexican might mine missing model monday more morning most
    much must my myself name names need needs neither never new next no none nor not note nothing november now
    number october of off oh ok okay on once one only open option options or order orders origin other our out
    output over overall passenger passengers payment paypal pending people per perfect perhaps phone plan platinum
    please plus policy possible premium previous price pro problem product profile promo query question quite re
    ready really reason ref reference refund regarding regards regular report request required response result
    return run same saturday says search see select send september session several shall she shipping should since
    sir size so some someone something sorry source spanish spelled spelt standard state status step still stop
    stuck subject such suite summary sunday sure take task tell text than thank thanks that the their them then
    there these they this those though three through thursday ticket time to today together token tomorrow too total
    trace transaction travel try trying tuesday two type unable unacceptable under unfortunately until up update
    updated upgrade upset urgent us use using usually value ve version very via vip visa voucher wait want was wasn
    we wednesday welcome were what whatever when where whether which while who why with within without won work
    world would wow wrong yeah yes yesterday yet you your yours zip"""
    )
)
#: After a name, these make it that of a place or a firm.
PLACE_OR_FIRM = frozenset(
    _words(
        """air airlines airport airways arena avenue bank bay beach boulevard cafe center centre college company corp
    county foundation gmbh group hospital hotel inc institute international island labs library llc ltd museum
    plc restaurant road school services shop square stadium station store street support team theater theatre
    tower university"""
    )
)
TITLES = frozenset(_words("mr mrs ms miss mx dr prof sir jr sr ii iii iv md phd"))

STREET_TYPES = _words(
    """street st avenue ave road rd boulevard blvd lane ln drive dr court ct place pl terrace way parkway pkwy
    highway hwy circle square crescent close trail plaza"""
)
#: "2 Hard Drive" and "10 Day Trail" are no addresses.
NOT_A_STREET = frozenset(
    _words(
        """am pm hard flash usb disk disc thumb ssd hdd gb tb state external portable test wheel google one two
    day days hour hours minute minutes min mile miles km inch cm mm pack piece the a an in on of to for and by"""
    )
)
MONTHS = _words("january february march april may june july august september october november december")
