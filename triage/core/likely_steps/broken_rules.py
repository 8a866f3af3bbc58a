"""A broken house rule as a sign, with the mistake that its check describes."""

from dataclasses import replace

from triage.core.cases.catalogue import Catalogue
from triage.core.cases.expect import Expect
from triage.core.checks.sources import Supply
from triage.core.drafting.mistakes import Mistake, subject_of
from triage.core.drafting.outcomes import RightOutcome
from triage.core.habits.rules import is_any_call
from triage.core.habits.writes import changes_something
from triage.core.likely_steps.signs import Sign, SignKind, placed_calls
from triage.core.results.house_rules import Breach
from triage.core.text import Edges, found, shorten
from triage.core.transcript import Call, Transcript, calls_in
from triage.core.values import leaves


def broken_rule(breach: Breach, session: Transcript) -> Sign | None:
    """None for a rule that is broken at no one step, as a budget is."""
    if breach.message is None:
        return None
    reason = f"Breaks the house rule “{breach.rule.title or breach.rule.id}”. {what_happened(breach, session)}"
    expect, message = breach.rule.expect, session.messages[breach.message]
    if breach.call is None:
        said = [phrase for phrase in expect.forbidden if found(phrase, message.text, Edges.ANYWHERE)]
        position = None if message.text else 0
        mistake = Mistake("not_said", breach.message, position, detail=said[0] if said else "")
    else:
        earlier = [call for call in calls_in(session.messages[: breach.message]) if not call.failed]
        at_the_call = Mistake("not_called", breach.message, breach.call)
        mistake = _about_a_call(at_the_call, breach.check, expect, message.calls[breach.call], earlier)
    return Sign(SignKind.BROKEN_RULE, reason, mistake)


def what_happened(breach: Breach, session: Transcript) -> str:
    """For a missing yes, what the user did say tells more than the list of words that would have done."""
    if breach.check != "confirmed" or breach.message is None or breach.call is None:
        return breach.reason
    said = [message.text for message in session.messages[: breach.message] if message.role == "user"]
    if not said:
        return breach.reason
    tool = session.messages[breach.message].calls[breach.call].tool
    return f"It called {tool} with no yes. The user had said: “{shorten(said[-1], 120)}”"


def start_of_the_change(breach: Breach, session: Transcript, tools: Catalogue) -> Sign | None:
    """Where a yes is missing part-way through changing one thing, the first change to that thing.

    Such a rule says that nobody asked again, and not that the call was wrong. What to do was decided earlier.
    """
    if breach.check != "confirmed" or breach.message is None or breach.call is None:
        return None
    unasked = session.messages[breach.message].calls[breach.call]
    if (subject := subject_of(unasked)) is None:
        return None
    for at, position, call in placed_calls(session.messages[: breach.message]):
        is_about_it = unasked.args[subject] in leaves([call.args, call.result])
        if is_about_it and not call.failed and changes_something(call.tool, tools):
            reason = "It began here the change that it later carried on without a yes."
            return Sign(SignKind.WRITE, reason, Mistake("not_called", at, position))
    return None


def _about_a_call(mistake: Mistake, check: str, expect: Expect, call: Call, earlier: list[Call]) -> Mistake:
    if check == "confirmed":
        return replace(mistake, instead=[RightOutcome(ask_first=True)])
    if check == "valid_tool_args":
        return replace(mistake, kind="wrong_argument")
    for order in expect.before if check == "before" else ():
        if order.then.bans(call) and not any(map(order.first.fits, earlier)):
            return replace(mistake, kind="called_first", detail=order.first.tool)
    for origin in expect.args_from if check == "args_from" else ():
        if origin.tool != call.tool:
            continue
        if not any(one.tool == origin.source for one in earlier):
            return replace(mistake, kind="called_first", detail=origin.source)
        supply = Supply(origin)
        for one in earlier:
            supply.add(one)
        if supply.fault_in(call):
            return replace(mistake, kind="wrong_argument", argument=origin.path)
    # A ban with no condition is about the whole tool. Any other may well allow the call for another order.
    is_outright = any(is_any_call(ban) and ban.bans(call) for ban in expect.tools_not_called)
    return replace(mistake, ban="tool" if is_outright or not subject_of(call) else "thing")
