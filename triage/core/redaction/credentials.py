"""E-mail addresses, API keys, tokens and passwords."""

import re
from collections.abc import Iterator

from triage.core.redaction.hits import Hit, fold, occurrences
from triage.core.redaction.stand_ins import StandIns
from triage.core.redaction.vocabulary import NOT_A_NAME
from triage.core.unspaced import UNSPACED_OR_KOREAN

_LETTER = rf"[^\W{UNSPACED_OR_KOREAN}]"
_DOMAIN = re.compile(rf"@(?:(?:{_LETTER}|-){{1,63}}\.){{1,8}}(?:(?![\d_]){_LETTER}){{2,24}}")
#: Read backwards from the "@".
_LOCAL = re.compile(rf"(?:(?![nrt]\\){_LETTER}|[.+%-]|'(?=\w)){{1,64}}")
_FILE_TYPES = (".png", ".jpg", ".jpeg", ".svg", ".webp", ".gif")
_REPOSITORY = re.compile(r"[:/][\w./~-]{1,200}\.git\b")

#: Each has a clue that is quick to look for, in lower case. The first group is the secret part.
_SECRETS = [
    (clues, re.compile(pattern))
    for clues, pattern in (
        (("sk-",), r"\bsk-(?:proj-|ant-(?:api\d\d-)?|lf-)?((?=[\w-]{0,40}[\dA-Z])[\w-]{16,})"),
        (("k_live_", "k_test_", "whsec_"), r"\b(?:[srp]k_(?:live|test)|whsec)_(\w{10,})"),
        (("ghp_", "gho_", "ghs_", "ghu_", "ghr_", "github_pat_"), r"\b(?:gh[pousr]|github_pat)_(\w{20,})"),
        (
            ("glpat-", "hf_", "npm_", "gsk_", "lsv2_"),
            r"\b(?:glpat-|hf_|npm_|gsk_|lsv2_)((?=\w{0,40}[\dA-Z])[\w-]{20,})",
        ),
        (("xox",), r"\bxox[abeprs]-([\w-]{10,})"),
        (("akia", "asia"), r"\bA[KS]IA([A-Z\d]{16})\b"),
        (("aiza", "ya29."), r"\b(?:AIza|ya29\.)([\w-]{30,})"),
        (("eyj",), r"(?<![\w-])eyJ([\w-]{8,}\.[\w-]{8,}\.[\w-]*)"),
        (("bearer ",), r"\b[Bb]earer ((?=[\w.~+/-]*\d)[\w.~+/-]{12,})"),
        ((": basic ",), r": Basic ([A-Za-z\d+/]{12,})"),
        (("private key-",), r"-----BEGIN [A-Z ]*PRIVATE KEY-----([A-Za-z\d+/=\s\\]{16,})"),
        (("://",), r"://[^\s:/@\x00]{0,64}:([^\s/@\x00]{3,128})@"),
        (("password is",), r"(?i)password is:? [\"'`]?((?=[^\s\x00]{0,63}[\d@#$%&*_])[^\s\"'`\x00]{4,64}(?<![.,]))"),
    )
]
_SCHEME = re.compile(r"(?:Bearer|Basic|Token) ")


def find_emails(text: str, stand_ins: StandIns) -> Iterator[Hit]:
    """In plain text, where no "@" is escaped."""
    for domain in _DOMAIN.finditer(text):
        at = domain.start()
        backwards = _LOCAL.match(text[max(at - 65, 0) : at][::-1])
        local = backwards[0][::-1].lstrip(".-+%'") if backwards else ""
        is_remote = local == "git" or _REPOSITORY.match(text, domain.end())
        if local and not is_remote and not domain[0].endswith(_FILE_TYPES):
            made = stand_ins.email(local + domain[0])
            yield Hit(at - len(local), domain.end(), "email", made)


class Secrets:
    def __init__(self, stand_ins: StandIns) -> None:
        self._stand_ins = stand_ins
        #: Values from fields, in lower case, and the kind of each.
        self._known: dict[str, str] = {}

    def field(self, value: str) -> str:
        """One that is known by its shape keeps its prefix, as it does in text, unless it is one cookie of several."""
        if fold(value) in NOT_A_NAME or (";" not in value and any(self._by_shape(value, fold(value)))):
            return value
        cut = scheme.end() if (scheme := _SCHEME.match(value)) else 0
        self.learn("secret", value[cut:])
        return value[:cut] + self._stand_ins.scramble(value[cut:])

    def learn(self, kind: str, value: str) -> None:
        """A short or plain one would be found in innocent places too."""
        if len(value) >= 6 and not (value.isalpha() and value.islower() and len(value) < 12):
            self._known[fold(value)] = kind

    def find(self, text: str, folded: str) -> Iterator[Hit]:
        yield from self._by_shape(text, folded)
        yield from self.recurring(text, folded)

    def recurring(self, text: str, folded: str) -> Iterator[Hit]:
        for start, end in occurrences(self._known, folded):
            kind = self._known[folded[start:end]]
            make = self._stand_ins.national_id if kind == "national_id" else self._stand_ins.scramble
            yield Hit(start, end, kind, make(text[start:end]))

    def _by_shape(self, text: str, folded: str) -> Iterator[Hit]:
        for clues, pattern in _SECRETS:
            if any(map(folded.__contains__, clues)):
                for found in pattern.finditer(text):
                    yield Hit(*found.span(1), "secret", self._stand_ins.scramble(found[1]))
