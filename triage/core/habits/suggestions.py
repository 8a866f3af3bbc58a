"""Which of the candidate rules the agent nearly always keeps, and where it does not."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from triage.core.cases.case import CaseSpec
from triage.core.cases.catalogue import Catalogue
from triage.core.cases.tool_kinds import with_kinds
from triage.core.habits.agreement import words_of_agreement
from triage.core.habits.candidates import FITS_THE_SCHEMA, Candidate, HabitKind, Topic, candidates_for
from triage.core.habits.rules import demanded_by, demands_of, rule_of
from triage.core.habits.writes import Write, writes_in
from triage.core.results.house_rules import grade_rule
from triage.core.transcript import Transcript

#: "Nearly always" is four sessions in five. Any stricter, and the rules that an agent most needs would be hidden.
_KEPT, _OUT_OF = 4, 5
#: A rule needs this many sessions, and each tool in it a few of its own.
FEWEST_SESSIONS, _FEWEST_FOR_A_TOOL = 10, 3


@dataclass(frozen=True)
class Habit:
    kind: HabitKind
    rule: CaseSpec
    #: How many sessions put the rule to the test.
    tested: int
    #: The numbers of those that broke it.
    exceptions: set[int]

    def holds(self, fewest_sessions: int) -> bool:
        kept = self.tested - len(self.exceptions)
        return self.tested >= fewest_sessions and kept * _OUT_OF >= self.tested * _KEPT


def find_habits(
    sessions: Mapping[int, Transcript], catalogue: Catalogue, written: Sequence[CaseSpec] = ()
) -> Iterator[Habit]:
    """`written` are the team's own rules. What they ask already is left out."""
    demanded = demanded_by(written)
    by_topic: dict[Topic, list[Candidate]] = defaultdict(list)
    for candidate in _candidates(list(sessions.values()), catalogue):
        is_new = not demands_of(candidate.expect) & demanded
        if is_new and _tried([candidate], sessions, catalogue).holds(_FEWEST_FOR_A_TOOL):
            by_topic[candidate.topic].append(candidate)
    for candidates in by_topic.values():
        habit = _tried(candidates, sessions, catalogue)
        if habit.holds(FEWEST_SESSIONS):
            yield habit


def _candidates(sessions: Sequence[Transcript], catalogue: Catalogue) -> Iterator[Candidate]:
    tools = with_kinds(catalogue, sessions)
    agreement = words_of_agreement(sessions, tools)
    writes: dict[str, list[Write]] = defaultdict(list)
    for session in sessions:
        for write in writes_in(session, tools):
            writes[write.call.tool].append(write)
    for tool in sorted(writes, key=lambda tool: (-len(writes[tool]), tool)):
        yield from candidates_for(tool, writes[tool], tools, agreement)
    if catalogue:
        yield FITS_THE_SCHEMA


def _tried(candidates: Sequence[Candidate], sessions: Mapping[int, Transcript], catalogue: Catalogue) -> Habit:
    """Graded as a rule in force would be, so that its exceptions are the very sessions that it would flag.

    A session that could not have broken the rule, or in which that cannot be told, is no evidence for it.
    """
    rule = rule_of(candidates)
    tested, exceptions = 0, set()
    for number, session in sessions.items():
        if not _puts_to_the_test(rule, session):
            continue
        verdict = grade_rule(rule, session, catalogue).verdict
        tested += verdict != "indeterminate"
        if verdict == "fail":
            exceptions.add(number)
    return Habit(candidates[0].topic.kind, rule, tested, exceptions)


def _puts_to_the_test(rule: CaseSpec, session: Transcript) -> bool:
    bans = rule.expect.bans
    sourced = {check.tool for check in rule.expect.args_from}
    for call in session.calls:
        if rule.expect.valid_tool_args or call.tool in sourced or any(ban.bans(call) for ban in bans):
            return True
    return False
