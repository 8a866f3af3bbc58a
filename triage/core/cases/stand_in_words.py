"""What stands in for the user and the tools during a trial, in plain words."""

from triage.core.cases.fixtures import Fixture
from triage.core.cases.patterns import Pattern
from triage.core.cases.sentences import describe_fixture, describe_pattern, show
from triage.core.cases.simulated_user import SimulatedUser, UserAnswer
from triage.core.text import counted

PLAYERS = {"script": "a script", "model": "a model"}
_MOST_NAMED = 2


def describe_replying(user: SimulatedUser) -> str:
    times = counted(user.max_replies, "time")
    return f"Replies when the agent waits, at most {times}. Played by {PLAYERS[user.played_by]}."


def describe_answer(answer: UserAnswer) -> str:
    return f"Asked {show(answer.asked)}, says {show(answer.says)}"


def describe_otherwise(user: SimulatedUser) -> str:
    return f"Asked anything{' else' if user.answers else ''}, says {show(user.otherwise)}"


def describe_user(user: SimulatedUser) -> list[str]:
    """All of it, a line for each thing."""
    goal = [f"Wants: {user.goal}"] if user.goal else []
    return [describe_replying(user), *goal, *map(describe_answer, user.answers), describe_otherwise(user)]


def describe_fixture_and_origin(fixture: Fixture) -> str:
    return describe_fixture(fixture) + (f", from {fixture.origin}" if fixture.origin else "")


def describe_arguments(pattern: Pattern) -> str:
    """What follows the tool's name: `with order_id “7”`. Blank for any call."""
    return describe_pattern(pattern.replace(succeeds=None)).removeprefix(pattern.tool).strip()


def _brief_arguments(pattern: Pattern) -> str:
    if len(pattern.args_match) == 1 and pattern.args is None and not pattern.args_contain:
        [(path, matcher)] = pattern.args_match.items()
        if matcher.one_of and len(matcher.one_of) > _MOST_NAMED and matcher.model_fields_set == {"one_of"}:
            return f"with one of {len(matcher.one_of)} values of {path}"
    return describe_arguments(pattern)


def brief_fixture_limits(fixture: Fixture) -> list[str]:
    """As `describe_fixture_limits`, but writes that share their arguments are counted rather than listed."""
    limits = []
    if fixture.times:
        limits.append(counted(fixture.times, "time"))
    if fixture.after:
        limits.append("only after " + " and ".join(pattern.tool for pattern in fixture.after_calls))
    tools_by_arguments: dict[str, list[str]] = {}
    for pattern in fixture.until_calls:
        tools_by_arguments.setdefault(_brief_arguments(pattern), []).append(pattern.tool)
    ends = []
    for arguments, tools in tools_by_arguments.items():
        named = " or ".join(tools) if len(tools) <= _MOST_NAMED else f"any of {len(tools)} writes"
        ends.append(f"{named} {arguments}".strip())
    if ends:
        limits.append("until " + ", or ".join(ends))
    return limits
