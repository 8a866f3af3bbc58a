"""What a field's name, and its neighbours, say about its value."""

import re
from collections.abc import Collection
from functools import lru_cache

_PERSON = (
    "user|customer|client|passenger|travell?er|guest|patient|member|employee|person|people|contact|recipient|sender|"
    "buyer|owner|(?:card|account|policy)?holder|payee|payer|beneficiary|applicant|candidate|attendee|driver|tenant|"
    "student|subscriber|caller|requester|spouse|profile"
)
#: Matched against the end of a key, written as lower-case words with "_" between them. The first that fits decides.
_KINDS = {
    "": r"(?:ip|mac|web|e_?mail|wallet|server|host|contract|memory|remote|base)_addr(?:ess)?"
    r"|(?:page|next|continuation|sync|cursor|eos|bos|pad|stop)_token"
    r"|(?:repo|repository|product|file|model|tool|company|font|item)_(?:full|last|first|family)_name",
    "user_name": r"user_?name",
    "name": r"(?:first|last|middle|given|family|maiden|sur|fore|nick|legal|preferred)_?names?|[fl]name|name_on_card"
    rf"|full_?name|(?:{_PERSON}|billing|shipping)_?names?",
    "maybe_name": r"^(?:display_?)?name",
    "handle": rf"(?:{_PERSON})_?id|login|handle",
    "person": rf"(?:{_PERSON})s?",
    "birth_date": r"dob|birth_?(?:date|day)|date_?of_?birth|born(?:_on)?",
    "postcode": r"zip(?:_?code)?|post(?:al)?_?code",
    "unit": r"(?:addr(?:ess)?|street)(?:_?line)?_?[23]|apartment|apt|suite|house_?(?:number|no)",
    "street": r"(?:addr(?:ess)?(?:es)?|street)(?:_?line)?(?:_?1)?|street_?name",
    "line1": r"^line_?1",
    "line2": r"^line_?2",
    "phone": r"(?:(?:tele|cell|mobile)?phone|mobile|tel|fax|msisdn|whatsapp)s?(?:_?(?:numbers?|num|no))?"
    r"|contact_(?:number|no)|caller_?id",
    "card": r"(?:card|cc)_?(?:number|num|no)",
    "national_id": r"(?:ssn|nino|dni|cpf|bsn|aadhaar|passport|social_?security|national_?insurance|"
    r"drivers?_?licen[sc]e)(?:_?(?:number|num|no|id))?|(?:national|tax|taxpayer|government)_?id(?:_number)?",
    "secret": r"pass(?:word|wd|code|phrase)|secret(?:_?(?:access_)?key)?|(?:api|private|access)_?key|"
    r"cv[vc]2?|security_code|^pin|otp",
    "maybe_secret": r"token|authorization|cookie",
    "email": r"e_?mail",
    "reference": r"(?:order|item|product|tracking|invoice|ticket|booking|reservation|part|serial)_?"
    r"(?:ids?|numbers?|no|ref)|sku",
}
_PATTERNS = [(kind, re.compile(rf"(?:^|_)(?:{pattern})$")) for kind, pattern in _KINDS.items()]
_EMAIL_ADDRESS = re.compile(r"e_?mail_address$")
_ABOUT_A_PERSON = re.compile(rf"(?:^|_)(?:{_PERSON})s?(?:_(?:details?|info|data|record|address|by_\w+))?$")
_ABOUT_A_THING = re.compile(
    r"(?:^|_)(?:product|item|hotel|restaurant|store|shop|company|business|organi[sz]ation|merchant|vendor|branch|"
    r"tool|function|plan|place|venue|airport|team|file|project)s?(?:_(?:details?|info))?$"
)
_OF_A_THING = re.compile(r"price|sku|product_id|item_id|quantity|rating|stars|cuisine|website|(?:opening_)?hours")
#: Keys under which a field that is an object holds what its own name promises.
_THE_VALUE_ITSELF = ("number", "value", "home", "work", "office", "primary", "secondary")
_OF_A_PERSON = frozenset({"email", "phone", "birth_date", "national_id", "street", "postcode", "name", "card"})


@lru_cache(maxsize=4096)
def _spelt(key: str) -> str:
    return re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", "_", key[-60:]).strip("_").lower()


@lru_cache(maxsize=4096)
def kind_of(key: str) -> str:
    """One of the kinds above, or "" for a field like any other."""
    spelt = _spelt(key)
    if _EMAIL_ADDRESS.search(spelt):
        return "email"
    return next((kind for kind, pattern in _PATTERNS if pattern.search(spelt)), "")


def kind_in(key: str, parent: str, siblings: Collection[str]) -> str:
    """Settles the keys that mean little alone: most things have a `name`, and any text may have a `line1`."""
    kind = kind_of(key)
    if kind == "maybe_name":
        return "name" if _is_person(parent, tuple(siblings)) else ""
    if kind in ("line1", "line2"):
        is_address = kind_of(parent) == "street" or "postcode" in map(kind_of, siblings)
        return ("street" if kind == "line1" else "unit") if is_address else ""
    if not kind and key in ("first", "last", "middle", "given", "family") and kind_of(parent) in ("name", "maybe_name"):
        return "name"
    if not kind and key in _THE_VALUE_ITSELF and kind_of(parent) in ("phone", "national_id", "secret", "birth_date"):
        return kind_of(parent)
    return kind


def kinds_in(parent: str, keys: tuple[str, ...]) -> tuple[str, ...]:
    """`kind_in` for each key of one object. Sessions repeat their objects' layouts, so the small ones are kept."""
    work_out = _kinds_in if len(keys) <= 50 else _kinds_in.__wrapped__
    return work_out(parent, keys)


@lru_cache(maxsize=4096)
def _kinds_in(parent: str, keys: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(kind_in(key, parent, keys) for key in keys)


@lru_cache(maxsize=1024)
def _is_person(parent: str, siblings: tuple[str, ...]) -> bool:
    if _ABOUT_A_PERSON.search(_spelt(parent)):
        return True
    if _ABOUT_A_THING.search(_spelt(parent)) or any(_OF_A_THING.fullmatch(_spelt(key)) for key in siblings):
        return False
    return not _OF_A_PERSON.isdisjoint(map(kind_of, siblings))
