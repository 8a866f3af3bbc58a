"""What a source itself says of how a conversation went: ratings, thumbs, corrections and errors."""

import re
from dataclasses import dataclass, field

from triage.core.session import FlagData
from triage.core.text import shorten
from triage.core.values import Json, JsonObject, as_number, as_text
from triage.formats.files.decoding import parsed
from triage.formats.files.fields import first_of

_BY_A_USER = re.compile(r"rating|feedback|thumb|csat|satisf|stars|vote|liked|^(was_|is_)?helpful$|user.?score|^nps$")
_TWO_WAY = re.compile(r"thumb|vote|liked|helpful|feedback|user.?score")
_NEGATED = re.compile(r"down|dislike|negative")
_DOWN = re.compile(r"(thumbs?.?)?down(vote)?|dislike[d]?|negative|bad|(un|not.)helpful|(un|dis)satisfied|false|no|👎")
_UP = re.compile(r"(thumbs?.?)?up(vote)?|like[d]?|positive|good|helpful|satisfied|true|yes|👍")
_OUT_OF = re.compile(r"(\d{1,3}(?:\.\d+)?) ?(?:/|out of) ?(\d{1,3})")
#: With three digits after it, a comma may set off thousands.
_DECIMAL_COMMA = re.compile(r"^(-?\d{1,3}),(\d{1,2})(?![\d,])")
_FIELDS = re.compile(
    r"((user|customer)[_ .-]?)?(rating|feedback([_ .]score)?|thumbs?([_ ]?(up|down))?|csat([_ ]score)?|stars|vote|nps)"
    r"|user[_ .]score"
)
_FAILED = ("error", "errored", "failed", "failure", "timeout", "timed_out", "crashed")
_MARKS = {"escalated": "escalation", "handed_off": "escalation", "abandoned": "abandoned"}


def is_by_a_user(score_name: str) -> bool:
    return bool(_BY_A_USER.search(score_name.lower()))


@dataclass
class Feedback:
    metadata: JsonObject = field(default_factory=dict)
    flags: list[FlagData] = field(default_factory=list)

    def read_fields(self, data: JsonObject) -> None:
        """Take whatever a log's own fields say."""
        for key, value in data.items():
            if value is not None and _FIELDS.fullmatch(name := key.lower()):
                self.score(name, value)
        status = as_text(data.get("status") or "").strip().lower()
        error = first_of(data, "error", "error_message", "exception")
        if error and as_text(error).lower() not in ("false", "none", "null", "0", "no", "n/a", "-"):
            self.error(error.get("message") or error if isinstance(error, dict) else error)
        elif status in _FAILED:
            self.error(f'its status is "{status}"')
        for mark, reason in _MARKS.items():
            if status == mark or str(data.get(mark)).lower() in ("true", "yes", "1"):
                self.flag(reason, f"The source marks it as {mark.replace('_', ' ')}.")

    def score(self, name: str, value: Json, comment: Json = None) -> None:
        """A user's score is the rating. Others, whose good end is not known, are only kept."""
        if isinstance(value := parsed(value), dict):
            inner = next((key for key in ("rating", "score", "value", "thumbs", "thumbs_up") if key in value), None)
            if inner:
                self.score("rating" if inner == "rating" else name, value[inner], first_of(value, "comment", "text"))
        elif not is_by_a_user(name):
            self.metadata.setdefault("scores", {})[name] = value
        elif value is not None:
            self._rate(name.lower(), as_text(value).strip().lower(), as_text(comment or ""))

    def error(self, said: Json) -> None:
        self.flag("incident", "The source reports an error" + ("." if said is True else f": {_line(said)}"))

    def flag(self, reason: str, note: str) -> None:
        if FlagData(reason, note) not in self.flags:
            self.flags.append(FlagData(reason, note))

    def _rate(self, name: str, said: str, comment: str) -> None:
        said = _DECIMAL_COMMA.sub(r"\1.\2", said)
        number = as_number(said, loosely=True)
        two_way = bool(_TWO_WAY.search(name))
        up = _UP.fullmatch(said) or (number == 1 and two_way)
        down = _DOWN.fullmatch(said) or (number == 0 and two_way) or number == -1
        if _NEGATED.search(name) and "up" not in name:
            up, down = False, up
        if down:
            self.flag("low_rating", f"Thumbs down: {_line(comment)}" if comment else "Thumbs down.")
            self._keep(0, [0, 1])
        elif up:
            self._keep(1, [0, 1])
        elif share := _OUT_OF.fullmatch(said):
            self._keep(float(share[1]), [1 if share[2] == "5" else 0, int(share[2])])
        elif number is not None and -(10**6) < number < 10**6 and not _NEGATED.search(name):
            self._keep(float(number), [0, 10] if name == "nps" else [1, 5] if "stars" in name else None)

    def _keep(self, rating: float, scale: list[int] | None) -> None:
        """Of several ratings, the worst."""
        if rating <= self.metadata.get("rating", rating):
            self.metadata.pop("rating_scale", None)
            self.metadata["rating"] = int(rating) if rating == int(rating) else rating
            self.metadata |= {"rating_scale": scale} if scale else {}


def _line(said: Json) -> str:
    """Cut between words, since half of an address or a key would not be redacted."""
    line = shorten(as_text(said), 500)
    return line.rpartition(" ")[0] + "…" if line.endswith("…") else line
