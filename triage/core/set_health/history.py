"""What a case's results say about it: whether it is flaky, and whether it tells agent versions apart."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

RECENT_RUNS = 5
SEVERAL_VERSIONS = 3


@dataclass(slots=True)
class History:
    """One unchanged case's results, taken newest first. A trial that could not run says nothing."""

    #: Passes and failures in each recent run on the current agent's version.
    recent: list[tuple[int, int]] = field(default_factory=list)
    passed_on: set[str] = field(default_factory=set)
    passes: int = 0
    spotless: bool = True

    def take(self, agent_version: str, verdicts: Sequence[str], *, is_current: bool) -> None:
        passes, failures = verdicts.count("pass"), verdicts.count("fail")
        if is_current and passes + failures and len(self.recent) < RECENT_RUNS:
            self.recent.append((passes, failures))
        if passes:
            self.passed_on.add(agent_version)
        self.passes += passes
        self.spotless &= not failures and "indeterminate" not in verdicts

    @property
    def recent_trials(self) -> int:
        return sum(map(sum, self.recent))

    @property
    def recent_passes(self) -> int:
        return sum(passes for passes, _ in self.recent)

    @property
    def is_flaky(self) -> bool:
        """One change between runs may be a fix or a regression; there and back again is not."""
        flips = sum(bool(newer[0]) != bool(older[0]) for newer, older in pairwise(self.recent))
        return flips > 1 or any(passes and failures for passes, failures in self.recent)

    @property
    def always_passes(self) -> bool:
        return self.spotless and len(self.passed_on) >= SEVERAL_VERSIONS
