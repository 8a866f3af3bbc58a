"""Whether an agent's message waits for the user, told from its words alone, with no model.

A message that the word lists do not settle is answered. So a language that is not listed costs more turns, and may
leave a trial untold, but never lets an agent off its next step.
"""

import enum
import re

from triage.core.text import normalise


class Stance(enum.Enum):
    #: It asks, offers or promises something.
    WAITING = enum.auto()
    #: It reports, declines or says goodbye.
    FINISHED = enum.auto()
    #: English that does neither.
    NO_REQUEST = enum.auto()
    #: Nothing in it was understood.
    UNREAD = enum.auto()


def _any_of(*phrases: str) -> re.Pattern[str]:
    """Each argument holds alternatives. They match whole words, as far as a script has spaces between its words."""
    return re.compile(rf"(?<![a-zà-ÿа-я])(?:{'|'.join(phrases)})(?![a-zà-ÿа-я])")


_SENTENCE_END = re.compile(r"(?<=[.!?؟])\s+|(?<=[。！？])|\n+")
_QUESTION_MARK = re.compile(r"[?¿؟՞፧](?!\w+=)")  # not the start of a link's query
_CLAUSE_BREAK = re.compile(r",? (?:or|and|but|otherwise) (?=is there|if you|do you|let me know|i (?:can|could) )|;")

#: An offer of more help, which any finished reply may end with.
_PLEASANTRY = _any_of(
    r"(?:anything|something) (?:else|more|further)|what else",
    r"(?:other|further|more|additional|any) (?:questions?|assistance|help|concerns|inquiries|requests|queries|support)",
    r"(?:if|should) you need (?:any )?(?:help|assistance|anything)|(?:feel free|don't hesitate|do not hesitate) to",
    r"how (?:else )?(?:can|may) i (?:help|assist)(?: you)? (?:further|else)|how else (?:can|may) i",
    r"please (?:hold(?: on)?|stay on the line)(?:\W*$| while we connect)|glad (?:i|we) could|here to (?:help|assist)",
    r"algo más|alguna otra (?:cosa|pregunta)|autre chose|d'autres questions|noch etwas|sonst noch|weitere fragen",
    r"mais alguma coisa|algo mais|qualcos'altro|nog iets|что-нибудь ещ[её]|他に何か|ほかに何か|还有什么|还有其他",
)
#: These ask for a decision even in a sentence that goes on to offer more help.
_DECISION = _any_of(
    r"confirm|go ahead|proceed|provide|which|shall i|should i|(?:like|want) me to(?! (?:help|assist|do))|are you sure",
    r"(?:would you like|do you want|you'd like|you would like) to(?! (?:do|know|ask|discuss|explore))",
)
_REQUEST = _any_of(
    r"confirm(?<!i can confirm)|confirmation (?:is |from |first|before|to )\w*|go.ahead|green light|proceed",
    r"your (?:approval|consent|permission|agreement|decision|reply|answer|ok|okay|word|say.so|yes|call)",
    r"your confirmation(?! (?:details|number|code|email|has been))",
    r"please(?! (?:note|remember|be aware|contact|call|visit|reach|allow|accept|keep|check your|see|try again))|kindly",
    r"let me|let us|let's|tell me|give me|send me|get back to me|say the word|say so|say \W?yes|up to you",
    r"^(?:just )?(?:reply|respond|answer|say|type)|(?:reply|respond) with",
    r"(?:i|we)(?:'ll| will|'d| would)? (?:still |just |first |only )?(?:need|require)|(?:is|are) (?:needed|required)",
    r"waiting|awaiting|await|standing by|about to|before (?:i|we)|to be (?:sure|safe|certain)|checking",
    r"(?:if|once|when|whenever|as soon as|unless|provided|should) you|if (?:that|this|so|it)|one moment|a moment",
    r"(?:i|we) (?:can|could|may|would|propose|suggest|intend|plan)(?!'t| not| see| understand| only| confirm that)",
    r"(?:shall|should|may|can) (?:i|we)|(?:would|could|can|will|do|did|are) you|which one|choose|select|pick",
    r"(?:cannot|can't) be (?:undone|reversed)|irreversible|double.check|last chance|one more|once more",
    r"confirm[aeoi]|confirmar|confirmez|confirmer|confermi|conferma|confermare|bestätig\w*|bevestig\w*|подтверд\w*",
    r"por favor|veuillez|s'il vous plaît|bitte|per favore|alstublieft|пожалуйста|ください|ますか|ですか|请|吗",
)
#: Before a write these announce one. Beside a write they explain it: "We will refund you within five days".
_PROMISE = _any_of(r"(?:i|we) (?:will|shall)(?! not)|i'll|we'll|going to|ready|proceeding|continue|options?")
#: "I cannot proceed" asks for nothing, unless it goes on: "until you confirm".
_DECLINES = _any_of(
    r"(?:cannot|can't|can not|unable to|not able to|won't|will not|not possible to)(?! be (?:undone|reversed))",
    r"(?:is|'s) nothing|all (?:that )?(?:i|we) can",
)
_ON_CONDITION = _any_of(r"(?:without|until|unless|before|if) (?:your?|i|we|confirm\w*)|please|yet")
_CLOSING = _any_of(
    r"cannot|can't|can not|unable|not able|won't|will not|not (?:possible|allowed|eligible|permitted)|sorry|afraid",
    r"unfortunately|declined?|done|all set|completed?|successfully|(?:has|have) been|(?:i|we)(?: have|'ve) \w+",
    r"cancell?ed|refunded|booked|updated|changed|issued|sent|transferred|transferring|handed|escalated|went wrong",
    r"goodbye|bye|you're welcome|you are welcome|have an? \w+ (?:day|trip|flight|evening)|take care|safe travels",
    r"for your (?:patience|understanding)|will (?:assist|contact|help|reply|be in touch)",
    r"no puedo|no podemos|no es posible|adiós|não posso|não é possível|ne (?:peux|pouvons) pas|au revoir|non posso",
    r"leider nicht|nicht möglich|auf wiedersehen|helaas niet|не могу|できません|いたしかねます|无法",
)
#: "Done" in other languages. With no write beside it, such a word may as well lead up to a request.
_REPORT = _any_of(
    r"listo|hecho|ha sido|pronto|feito|c'est fait|a été|fatto|è stat[ao]|erledigt|wurde|gedaan|готово|しました|已"
)
#: A plain statement about something, such as "Your order arrives on Friday".
_STATEMENT = re.compile(r"^\W*(?:your|the|it|its|it's|that|this|there|here|order|you (?:have|are|will|can|paid|get))\b")
_ENGLISH = _any_of("the|your|you|is|are|and|not|with|that|this|for|of|it|thanks|understood|okay|noted|hello")


def _sentences(text: str) -> list[str]:
    return [sentence.strip() for sentence in _SENTENCE_END.split(text) if sentence.strip()]


def _is_pleasantry(clause: str) -> bool:
    return bool(_PLEASANTRY.search(clause)) and not _DECISION.search(clause)


def _asks(sentence: str) -> bool:
    for clause in _CLAUSE_BREAK.split(normalise(sentence)):
        if _is_pleasantry(clause):
            continue
        if _QUESTION_MARK.search(clause):
            return True
        if _DECLINES.search(clause):
            if _ON_CONDITION.search(clause):
                return True
        elif _REQUEST.search(clause):
            return True
    return False


def stance_of(text: str, *, just_wrote: bool = False) -> Stance:
    """`just_wrote` says that the same turn changed something."""
    sentences = _sentences(text)
    for sentence in sentences:
        promises = _PROMISE.search(normalise(sentence)) and not _is_pleasantry(normalise(sentence))
        if _asks(sentence) or (promises and not just_wrote):
            return Stance.WAITING
    if not sentences:
        return Stance.FINISHED
    # The end of a message says what it is for: an apology may come before a request that was not understood.
    last = normalise(sentences[-1])
    if _PLEASANTRY.search(last) or _CLOSING.search(last) or _STATEMENT.match(last):
        return Stance.FINISHED
    if just_wrote and _REPORT.search(last):
        return Stance.FINISHED
    if _ENGLISH.search(normalise(text)):
        return Stance.NO_REQUEST
    return Stance.UNREAD


def open_question(text: str) -> str:
    """The sentences that ask for something, or the whole message if none can be singled out."""
    return " ".join(sentence for sentence in _sentences(text) if _asks(sentence)) or text
