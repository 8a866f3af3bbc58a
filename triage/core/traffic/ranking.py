"""Which group of flagged sessions to look at first, and why."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from triage.core.text import counted

#: Each reason's weight, and how to say it of a session. The gravest comes first.
_REASONS = {
    "incident": (10, "an incident"),
    "rule_critical": (10, "a critical house rule broken"),
    "rule_high": (5, "a house rule of high severity broken"),
    "complaint": (5, "a complaint"),
    "escalation": (5, "an escalation"),
    "correction": (3, "a correction"),
    "low_rating": (3, "a low rating"),
    "rule_medium": (2, "a house rule broken"),
    "house_rule": (2, "a house rule broken"),
    "tool_error": (2, "a tool error"),
    "abandoned": (2, "a user who gave up"),
    "other": (2, ""),
    "rule_low": (1, "a house rule of low severity broken"),
    "long_chain": (1, "a long chain of calls"),
}
_FADES_IN_DAYS = 7


def rule_reason(severity: str) -> str:
    """A broken house rule weighs what its severity does."""
    return f"rule_{severity}"


def flag_reason(reason: str) -> str:
    """The reason of the flag that one of these comes from."""
    return "house_rule" if reason.startswith("rule_") else reason


def gravest(reasons: Iterable[str]) -> str:
    given = set(reasons)
    return next((reason for reason in _REASONS if reason in given), "other")


@dataclass(frozen=True)
class RankingFacts:
    #: The number of sessions by their gravest flag.
    reasons: dict[str, int]
    latest: datetime
    #: How many were in the round before, too.
    carried: int = 0

    @property
    def size(self) -> int:
        return sum(self.reasons.values())

    def score(self, now: datetime) -> float:
        """Size counts by its root, so that a few long chains do not bury an incident. Age at most halves it."""
        severity = sum(_REASONS[reason][0] ** 2 * count for reason, count in self.reasons.items())
        return math.sqrt(severity) * (1 + math.pow(0.5, self._age(now) / _FADES_IN_DAYS)) / 2

    def why(self, now: datetime) -> str:
        worst, days = gravest(self.reasons), int(self._age(now))
        parts = [counted(self.size, "session")]
        if flag := _REASONS[worst][1]:
            share = (
                "" if self.size == 1 else "all " if self.reasons[worst] == self.size else f"{self.reasons[worst]:,} "
            )
            parts.append(f"{share}with {flag}")
        when = f"{counted(days, 'day')} ago" if days else "within a day"
        parts.append(when if self.size == 1 else f"the latest {when}")
        if self.carried:
            parts.append(f"{self.carried:,} left from the last round")
        return ", ".join(parts)

    def _age(self, now: datetime) -> float:
        return max((now - self.latest).total_seconds() / 86400, 0)
