"""What the list of cases is searched by. Both sides are normalised here, so that every database finds the same."""

from triage.core.cases.case import CaseSpec
from triage.core.cases.sentences import describe_expect
from triage.core.text import fold
from triage.core.values import as_text, leaves

_MAX_PROSE = 20_000
_MAX_TERMS = 20


def search_text(case: CaseSpec) -> str:
    """One line of prose, then each tag on a line of its own."""
    parts = [case.id, case.title, case.intent, case.provenance.ref if case.provenance else ""]
    parts += [sentence.text for sentence in describe_expect(case.expect)]
    parts += [*(fixture.tool for fixture in case.fixtures), *(message.text for message in case.messages)]
    parts += [*case.follow_ups, *case.profile_facts, *map(as_text, leaves(case.notes.to_json()))]
    if user := case.simulated_user:
        parts += [user.goal, *(answer.says for answer in user.answers), user.to_json().get("otherwise", "")]
    parts += dict.fromkeys(fixture.origin for fixture in case.fixtures if fixture.origin)
    return fold(" ".join(parts)[:_MAX_PROSE]) + "".join(map(_tag_line, (*case.tags, *case.safety)))


def search_terms(words: str, tag: str = "") -> list[str]:
    """What a case's `search_text` must hold, to have all these words and this tag."""
    return fold(words).split()[:_MAX_TERMS] + ([_tag_line(tag)] if tag else [])


def _tag_line(tag: str) -> str:
    return f"\n{fold(tag).strip()}\n"
