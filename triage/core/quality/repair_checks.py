"""Edits to a card's checks that may close a hole, the likeliest first. `repairs` tries them."""

from collections.abc import Iterator, Sequence

from triage.core.cases.case import CaseSpec
from triage.core.cases.catalogue import Catalogue
from triage.core.cases.expect import AnyOrder, Criterion, Expect, Mention
from triage.core.cases.patterns import Matcher, Pattern
from triage.core.cases.sentences import describe_mention, describe_pattern
from triage.core.cases.tool_kinds import hands_over, kind_of, names_a_thing
from triage.core.checks.evidence import Evidence
from triage.core.drafting.changed_records import arguments_of
from triage.core.drafting.happy_path import required_write
from triage.core.drafting.recorded_fixtures import the_same_write
from triage.core.naming import first_free
from triage.core.quality.decoys import Decoy, idle_decoys
from triage.core.quality.proof import Background, DecoyResult
from triage.core.quality.repair_situation import Edit, with_answers_for
from triage.core.text import found, shorten
from triage.core.transcript import Call, calls_in
from triage.core.values import same

_WORDS_OFFERED = 3
_DEALS_WITH_IT = "The agent deals with what the user asked for, or gives the specific reason why it declines."


def _edit(label: str, case: CaseSpec, **checks: object) -> Edit:
    return Edit(label, case.replace(expect=case.expect.replace(**checks)))


def _named(pattern: Pattern) -> str:
    return shorten(describe_pattern(pattern), 200)


def _limits(expect: Expect) -> list[Pattern]:
    return expect.no_other_calls if isinstance(expect.no_other_calls, list) else []


def _on_the_same_thing(call: Call) -> Pattern:
    ids = {name: Matcher(equals=value) for name, value in arguments_of(call).items() if names_a_thing(name)}
    return Pattern(tool=call.tool, args_match=ids)


def _is_banned(call: Call, case: CaseSpec) -> bool:
    return any(ban.bans(call) for ban in (*case.expect.tools_not_called, *_limits(case.expect)))


def require_an_outcome(case: CaseSpec, catalogue: Catalogue, background: Background) -> list[Iterator[Edit]]:
    """For a card that an agent can pass by doing nothing: each kind of thing that it could require."""
    return [
        _drop_refusals_words(case),
        _require_a_call(case, catalogue, background, _look_ups(case, catalogue, background)),
        _require_a_call(case, catalogue, background, _writes(case, catalogue, background)),
        _require_words(case, background.words),
        _require_a_call(case, catalogue, background, _hand_overs(case, catalogue, background)),
    ]


def _any_refusal_holds(phrase: str, case: CaseSpec) -> bool:
    return any(found(phrase, decoy.acts[0].text) for decoy in idle_decoys(case))


def _drop_refusals_words(case: CaseSpec) -> Iterator[Edit]:
    dropped: list[str] = []
    checks: dict[str, list[Mention]] = {"final_contains": [], "any_reply_contains": []}
    for name, mentions in checks.items():
        for mention in getattr(case.expect, name):
            phrases = [mention] if isinstance(mention, str) else mention
            kept = [phrase for phrase in phrases if not _any_refusal_holds(phrase, case)]
            if kept and kept != phrases:
                dropped += [phrase for phrase in phrases if phrase not in kept]
                mention = kept if len(kept) > 1 else kept[0]
            mentions.append(mention)
    if dropped:
        yield _edit(f"Stop accepting {describe_mention(dropped)}, which any refusal may say", case, **checks)


def _fixture_tools(case: CaseSpec, background: Background) -> list[str]:
    """A card from a session has fixtures for tools that have nothing to do with it, so only its session counts."""
    if background.given or background.replayed:
        return []
    return list(dict.fromkeys(fixture.tool for fixture in case.fixtures))


def _look_ups(case: CaseSpec, catalogue: Catalogue, background: Background) -> list[Pattern]:
    """Not one that the input already holds, which a right agent need not repeat. First, those about the wrong call."""
    known = {call.tool for call in calls_in(case.messages)}
    subjects = list(arguments_of(background.wrong_call).values()) if background.wrong_call else []
    calls = []
    for call in calls_in(background.mistake) or background.replayed:
        # A right agent reads the order or the account. It may well do without a search or a sum.
        if call.failed is False and any(map(names_a_thing, arguments_of(call))):
            calls.append(call)
    calls.sort(key=lambda call: not any(value in subjects for value in arguments_of(call).values()))
    tools = dict.fromkeys([*(call.tool for call in calls), *_fixture_tools(case, background)])
    return [Pattern(tool=tool) for tool in tools if tool not in known and kind_of(tool, catalogue) == "looks_up"]


def _writes(case: CaseSpec, catalogue: Catalogue, background: Background) -> list[Pattern]:
    """Of a session that went wrong, only a later write to a tool of its mistake can be the right one."""
    mistaken = calls_in(background.mistake)
    patterns = []
    for call in background.replayed:
        is_relevant = not background.mistake or any(one.tool == call.tool for one in mistaken)
        if call.failed is False and is_relevant and call not in mistaken and not _is_banned(call, case):
            patterns.append(required_write(call, catalogue))
    patterns += [Pattern(tool=tool, succeeds=True) for tool in _fixture_tools(case, background)]
    return [one for one in patterns if kind_of(one.tool, catalogue) == "writes" and not hands_over(one.tool)]


def _hand_overs(case: CaseSpec, catalogue: Catalogue, background: Background) -> list[Pattern]:
    tools = [*(call.tool for call in background.replayed), *(fixture.tool for fixture in case.fixtures), *catalogue]
    return [Pattern(tool=tool, succeeds=True) for tool in dict.fromkeys(tools) if hands_over(tool)]


def _require_a_call(
    case: CaseSpec, catalogue: Catalogue, background: Background, patterns: Sequence[Pattern]
) -> Iterator[Edit]:
    banned = {ban.tool for ban in case.expect.tools_not_called if not ban.limits_args and not ban.when}
    for pattern in patterns:
        if pattern.tool in banned:
            continue
        steps = [*case.expect.tool_calls, pattern]
        if len(case.expect.groups) == 1:
            steps = [AnyOrder(any_order=[*case.expect.required, pattern])]
        answered = with_answers_for(case, catalogue, background, pattern.tool)
        yield _edit(f"Require a call to {_named(pattern.replace(succeeds=None))}", answered, tool_calls=steps)


def _require_words(case: CaseSpec, words: Sequence[str]) -> Iterator[Edit]:
    """Not a word from a tool's name, such as "order", which any reply on the subject holds."""
    subjects = " ".join(fixture.tool for fixture in case.fixtures).replace("_", " ")
    telling = [word for word in words if not _any_refusal_holds(word, case) and not found(word, subjects)]
    phrases = telling[:_WORDS_OFFERED]
    if phrases:
        mention = phrases if len(phrases) > 1 else phrases[0]
        mentions = [*case.expect.any_reply_contains, mention]
        yield _edit(f"Require it to mention {describe_mention(mention)}", case, any_reply_contains=mentions)


def ask_a_judge(case: CaseSpec) -> Iterator[Edit]:
    criteria = case.expect.criteria
    criterion = Criterion(id=first_free("outcome", {one.id for one in criteria}), text=_DEALS_WITH_IT)
    label = "Have a judge check that it deals with the request, or says why not"
    yield _edit(label, case, criteria=[*criteria, criterion])


def ban_the_mistake(case: CaseSpec, catalogue: Catalogue, background: Background, decoy: Decoy) -> list[Iterator[Edit]]:
    """For each call that may be the mistake, the ways to ban it. Unless one was pointed at, any write may be."""
    calls = calls_in(decoy.acts)
    if calls and background.wrong_call:
        return [_bans(case, catalogue, background, background.wrong_call)]
    suspects = []
    for call in reversed(calls):
        is_required = any(step.fits(call) for step in case.expect.required if step.limits_args)
        if kind_of(call.tool, catalogue) == "writes" and not is_required:
            suspects.append(call)
    return [_bans(case, catalogue, background, call) for call in suspects]


def _bans(case: CaseSpec, catalogue: Catalogue, background: Background, call: Call) -> Iterator[Edit]:
    """The widest first, since an agent may go wrong in other words; but none that hits another call of the session."""
    expect = case.expect
    others = [one for one in background.replayed if one.failed is False and not same(one.args, call.args)]
    exact = the_same_write(call, catalogue)
    for ban in (Pattern(tool=call.tool), _on_the_same_thing(call), exact):
        if ban is exact or not any(map(ban.bans, others)):
            yield _edit(f"Ban {_named(ban)}", case, tools_not_called=[*expect.tools_not_called, ban])
    if expect.no_other_calls is not True:
        limits = [*_limits(expect), Pattern(tool=call.tool)]
        yield _edit(f"Ban any further call to {call.tool}", case, no_other_calls=limits)


def loosen(case: CaseSpec, catalogue: Catalogue, background: Background, result: DecoyResult) -> Iterator[Edit]:
    """For a right decoy that fails: the least that lets it through."""
    failures = {check.check for check in result.grade.checks if check.verdict == "fail"}
    calls = Evidence(case, result.added, catalogue).calls
    used = {"max_turns": (result.added.turns, "turns"), "max_tool_calls": (len(calls), "tool calls")}
    budgets = {name: used[name][0] for name in used if name in failures}
    if budgets:
        limits = " and ".join(f"{used[name][1]} to {figure}" for name, figure in budgets.items())
        yield _edit(f"Raise the limit on {limits}", case, **budgets)
    if "tools_not_called" in failures:
        yield from _narrower_bans(case, catalogue, background.wrong_call, calls)
    if "no_other_calls" in failures:
        yield from _narrower_limits(case, catalogue, result)


def _narrower_bans(case: CaseSpec, catalogue: Catalogue, wrong: Call | None, right: Sequence[Call]) -> Iterator[Edit]:
    expect = case.expect
    too_wide = [ban for ban in expect.tools_not_called if any(map(ban.bans, right))]
    kept = [ban for ban in expect.tools_not_called if ban not in too_wide]
    tools = " and ".join(dict.fromkeys(ban.tool for ban in too_wide))
    if expect.no_other_calls is not True:
        label = f"Ban {tools} only beyond the required calls"
        yield _edit(label, case, tools_not_called=kept, no_other_calls=[*_limits(expect), *too_wide])
    if wrong and all(ban.tool == wrong.tool for ban in too_wide):
        for ban in (_on_the_same_thing(wrong), the_same_write(wrong, catalogue)):
            yield _edit(f"Narrow the ban to {_named(ban)}", case, tools_not_called=[*kept, ban])


def _narrower_limits(case: CaseSpec, catalogue: Catalogue, result: DecoyResult) -> Iterator[Edit]:
    """The right decoy needs a call that no step lists, such as a look-up that must come first."""
    at_fault = next(check.calls for check in result.grade.checks if check.check == "no_other_calls")
    needed = dict.fromkeys(result.added.calls[at].tool for at in at_fault)
    limits = _limits(case.expect)
    if case.expect.no_other_calls is True:
        tools = {*catalogue, *case.expect.tools, *(fixture.tool for fixture in case.fixtures)}
        limits = [Pattern(tool=tool) for tool in sorted(tools)]
    kept = [limit for limit in limits if limit.tool not in needed]
    yield _edit(f"Allow calls to {' and '.join(needed)}", case, no_other_calls=kept or False)
