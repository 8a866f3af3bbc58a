"""Which of a tracing service's scores flag a session. Only the team knows which end of an evaluator's scale is bad."""

import operator
import re
from typing import NamedTuple

from triage.core.session import FlagData
from triage.core.values import Json, as_number, as_text

_RULE = re.compile(r"([^<>=!]+)(<=|>=|<|>|=)([^<>=]+)")
_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "=": operator.eq}
_TRUTHS = {"true": "1", "false": "0"}


class ScoreRule(NamedTuple):
    name: str
    sign: str
    bound: str

    @classmethod
    def read(cls, line: str) -> "ScoreRule":
        if match := _RULE.fullmatch(line.strip()):
            rule = cls(*(part.strip() for part in match.groups()))
            if rule.sign == "=" or as_number(rule.bound, loosely=True) is not None:
                return rule
        raise ValueError(f'should be like "correctness < 0.5" or "tone = rude", not "{line}"')

    def flag_for(self, name: str, value: Json, comment: Json) -> FlagData | None:
        if value is None or name.casefold() != self.name.casefold() or not self._holds(value):
            return None
        note = f"Its score for {self.name} is {as_text(value)}."
        return FlagData("low_rating", f"{note} {as_text(comment or '')}".strip())

    def _holds(self, value: Json) -> bool:
        said, bound = _comparable(as_text(value)), _comparable(self.bound)
        number, limit = as_number(said, loosely=True), as_number(bound, loosely=True)
        if number is None or limit is None:
            return self.sign == "=" and said == bound
        return bool(_COMPARISONS[self.sign](number, limit))


def _comparable(text: str) -> str:
    """One service keeps a yes or no as true and false, and the other as 1 and 0."""
    text = text.strip().casefold()
    return _TRUTHS.get(text, text)
