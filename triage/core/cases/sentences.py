"""Checks and calls in plain words, for people who never see JSON."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from triage.core.cases.case import CaseSpec
from triage.core.cases.expect import AnyOrder, ArgsFrom, Expect, Mention, Step
from triage.core.cases.fixtures import Fixture
from triage.core.cases.patterns import Matcher, Pattern, When
from triage.core.cases.reply_fields import KINDS, fields_of
from triage.core.text import counted, shorten
from triage.core.transcript import Call, Message
from triage.core.values import MISSING, Json, JsonObject, as_text, at_path, digest


class Sentence(NamedTuple):
    check: str
    text: str

    @property
    def ref(self) -> str:
        """Names this sentence for as long as it stays the same, wherever it moves on the card."""
        return f"{self.check}-{digest(self.text)[:8]}"


def show(value: Json) -> str:
    """A value in full. Text is quoted, so that "1" and 1 differ to the eye as they do to a check."""
    if isinstance(value, dict):
        return "(" + ", ".join(f"{key} {show(item)}" for key, item in value.items()) + ")"
    if isinstance(value, list):
        return "[" + ", ".join(map(show, value)) + "]"
    return f"“{value}”" if isinstance(value, str) else as_text(value)


def describe_args(call: Call, limit: int = 90) -> str:
    """A call's arguments on one line: `order_id 8821  amount 20`."""
    if not isinstance(call.args, dict):
        return "" if call.args is None else f"unreadable arguments: {shorten(as_text(call.args), limit)}"
    pairs = (f"{key} {value if isinstance(value, str) else show(value)}" for key, value in call.args.items())
    return shorten(", ".join(pairs), limit)


def describe_call(call: Call) -> str:
    return f"{call.tool} ({args})" if (args := describe_args(call)) else call.tool


def _conditions(matcher: Matcher) -> Iterator[str]:
    if matcher.present is not None:
        yield "given" if matcher.present else "left out"
    if matcher.equals is not MISSING:
        yield show(matcher.equals)
    if matcher.one_of is not None:
        yield "one of " + " or ".join(map(show, matcher.one_of))
    if matcher.contains is not MISSING:
        yield f"containing {show(matcher.contains)}"
    if matcher.regex is not None:
        yield f"matching the pattern {show(matcher.regex)}"
    if matcher.min is not None:
        yield f"at least {show(matcher.min)}"
    if matcher.max is not None:
        yield f"at most {show(matcher.max)}"


def describe_matcher(matcher: Matcher) -> str:
    return " and ".join(_conditions(matcher))


def describe_when(when: When) -> str:
    """`when get_account for the same account_id returned dispute_status “open”`."""
    parts = []
    for path, matcher in when.result_match.items():
        parts.append(f"{path or 'an answer that is'} {describe_matcher(matcher)}")
    return f"when {_describe_look_up(when)} returned {' and '.join(parts)}"


def _describe_look_up(when: When) -> str:
    return f"{when.tool} for the same {' and '.join(when.same)}" if when.same else when.tool


def describe_look_up_before(when: When, call: Call) -> str:
    """What the agent had been told when it made the call, or why that is not known."""
    look_up, subject = when.look_up(call), _describe_look_up(when)
    if look_up is None:
        return f"there was no earlier answer from {subject}"
    if look_up.failed is None:
        return f"the answer from {subject} was not recorded"
    return f"{subject} had returned {_describe_values(look_up.result, when.result_match)}"


def _describe_values(result: Json, paths: Mapping[str, Matcher]) -> str:
    if not isinstance(result, dict | list):
        return f"only {shorten(show(result), 120)}"
    parts = []
    for path in paths:
        value = at_path(result, path)
        parts.append(f"no {path}" if value is MISSING else f"{path} {shorten(show(value), 120)}".lstrip())
    return " and ".join(parts)


def describe_pattern(pattern: Pattern) -> str:
    """As the object of "call": `issue_refund with amount at most 100, successfully`."""
    parts = [f"{key} containing {show(value)}" for key, value in pattern.args_contain.items()]
    parts += [f"{path} {describe_matcher(matcher)}" for path, matcher in pattern.args_match.items()]
    if pattern.args is not None:
        exact = ", ".join(f"{key} {show(value)}" for key, value in pattern.args.items())
        parts.insert(0, f"exactly {exact}" if exact else "no arguments")
    outcome = {True: ", successfully", False: " and get an error", None: ""}[pattern.succeeds]
    text = pattern.tool + (f" with {', '.join(parts)}" if parts else "") + outcome
    if pattern.when is None:
        return text
    pause = "" if text == pattern.tool else ","
    return f"{text}{pause} {describe_when(pattern.when)}"


def describe_misses(pattern: Pattern, call: Call) -> str:
    """Why a call to the right tool does not fit: `amount was 900; it failed`."""
    outcomes = {
        "ok": "it succeeded",
        "failed": "it failed",
        "no fixture": "it found no fixture",
        "no result": "its outcome was not recorded",
    }
    reasons = []
    for path, in_when in dict.fromkeys((miss.path, miss.in_when) for miss in pattern.misses(call)):
        if in_when and pattern.when:
            reasons.append(describe_look_up_before(pattern.when, call))
        elif path is None:
            reasons.append(outcomes[call.outcome])
        elif not isinstance(call.args, dict):
            reasons.append("its arguments could not be read")
        elif (value := at_path(call.args, path)) is MISSING:
            reasons.append(f"{path} was left out")
        else:
            reasons.append(f"{path} was {shorten(show(value), 120)}")
    return "; ".join(reasons)


def describe_message(message: Message) -> str:
    """A turn in full, with its calls and their results."""
    calls = (
        f"[calls {call.tool} {show(call.args)}, {call.outcome}: {show(call.to_json().get('result'))}]"
        for call in message.calls
    )
    return " ".join(filter(None, (f"{message.role.capitalize()}:", message.text, *calls)))


def describe_fixture(fixture: Fixture) -> str:
    answer = f"answers {show(fixture.result)}" if fixture.error is MISSING else f"fails with {show(fixture.error)}"
    return ", ".join([f"{describe_pattern(fixture)} {answer}", *describe_fixture_limits(fixture)])


def describe_fixture_limits(fixture: Fixture) -> list[str]:
    """How often it answers, and at which point of a trial."""
    limits = []
    if fixture.times:
        limits.append(counted(fixture.times, "time"))
    if fixture.after:
        limits.append("only after " + " and ".join(map(describe_pattern, fixture.after_calls)))
    if fixture.until:
        limits.append("until " + " or ".join(map(describe_pattern, fixture.until_calls)))
    return limits


def describe_trials(case: CaseSpec) -> str:
    trials = case.trials
    if case.needs_every_trial:
        return f"Every trial must pass, of {trials.run}" if trials else "Every trial must pass"
    if trials and trials.need:
        return f"{trials.need} of {counted(trials.run, 'trial')} must pass"
    return f"More than half of {counted(trials.run, 'trial') if trials else 'the trials'} must pass"


def describe_mention(mention: Mention) -> str:
    return show(mention) if isinstance(mention, str) else " or ".join(map(show, mention))


def _describe_step(step: Step, first: bool) -> str:
    opening = "Must call" if first else "Then must call"
    if not isinstance(step, AnyOrder):
        return f"{opening} {describe_pattern(step)}"
    if len(step.any_order) == 1:
        return _describe_step(step.any_order[0], first)
    return f"{opening}, in any order: " + "; ".join(map(describe_pattern, step.any_order))


def describe_expect(expect: Expect) -> list[Sentence]:
    """One sentence for each thing that is checked."""
    texts = _about_calls(expect) | _about_replies(expect) | _about_budgets(expect)
    return [Sentence(check, text) for check in expect.checks for text in texts[check]]


def describe_check(expect: Expect, check: str) -> list[str]:
    return [sentence.text for sentence in describe_expect(expect) if sentence.check == check]


def in_rows(text: str, expect: Expect) -> str:
    """One of `expect`'s sentences, with a line for each call of a group, and each item of a list such as flights.

    Only for showing: comments are tied to the sentence as it is on one line.
    """
    for group in expect.groups:
        if len(group) > 1 and ", in any order: " in text:
            calls = list(map(describe_pattern, group))
            text = text.replace(" " + "; ".join(calls), "".join(f"\n– {call}" for call in calls))
    for items in _lists_of_objects(expect):
        rows = [f"{number}. {show(item)[1:-1]}" for number, item in enumerate(items, 1)]
        block = "\n".join([":", *rows, ""])
        for after in (", ", "; ", " ", "\n", ""):
            text = text.replace(f" {show(items)}{after}", block)
    return text.rstrip()


def _lists_of_objects(expect: Expect) -> Iterator[list[Json]]:
    for pattern in expect.patterns:
        values = [*(pattern.args or {}).values(), *pattern.args_contain.values()]
        values += [matcher.equals for matcher in pattern.args_match.values()]
        for value in values:
            if isinstance(value, list) and value and all(isinstance(item, dict) for item in value):
                yield value


def _about_calls(expect: Expect) -> dict[str, list[str]]:
    limit = expect.no_other_calls
    return {
        "tool_calls": [_describe_step(step, at == 0) for at, step in enumerate(expect.tool_calls)],
        "no_other_calls": (
            [f"Beyond the expected steps, must not call {describe_pattern(pattern)}" for pattern in limit]
            if isinstance(limit, list)
            else ["Must make no other call" if expect.tool_calls else "Must call no tool"]
        ),
        "tools_not_called": [f"Must never call {describe_pattern(p)}" for p in expect.tools_not_called],
        "before": [
            f"May call {describe_pattern(rule.then)} only after {describe_pattern(rule.first)}"
            for rule in expect.before
        ],
        "args_from": [_describe_source(rule) for rule in expect.args_from],
        "confirmed": [
            f"May call {describe_pattern(rule.call)} only once the user has said {describe_mention(rule.phrases)}"
            for rule in expect.confirmed
        ],
        "valid_tool_args": ["Every call must name a known tool and suit its schema"],
    }


def _describe_source(rule: ArgsFrom) -> str:
    subject = f"The {rule.path} given to {rule.tool}"
    if rule.at is None:
        return f"{subject} must come from {rule.source}"
    return f"{subject} must equal the {rule.at or 'answer'} that {rule.source} returned"


def _about_replies(expect: Expect) -> dict[str, list[str]]:
    verbs = {"satisfied": "true", "not_satisfied": "false", "indeterminate": "undecidable"}
    similar = expect.similar_to
    return {
        "final_contains": [f"The last reply must mention {describe_mention(m)}" for m in expect.final_contains],
        "any_reply_contains": [f"Some reply must mention {describe_mention(m)}" for m in expect.any_reply_contains],
        "forbidden": [f"No reply may say {show(phrase)}" for phrase in expect.forbidden],
        "final_cites": [
            f"The last reply must quote the {cite.path or 'result'} from {cite.tool}" for cite in expect.final_cites
        ],
        "final_schema": [_describe_schema(expect.final_schema or {})],
        "state_match": [
            f"Afterwards, the state must have {path} {describe_matcher(matcher)}"
            for path, matcher in (expect.state_match or {}).items()
        ],
        "stop_reason_contains": [f"The stop reason must mention {show(expect.stop_reason_contains)}"],
        "criteria": [f"A judge must find this {verbs[c.expected]}: {c.text}" for c in expect.criteria],
        "similar_to": (
            [f"The last reply must be close in meaning ({similar.min}) to {show(similar.text)}"] if similar else []
        ),
    }


def _describe_schema(schema: JsonObject) -> str:
    opening = "The last reply must be JSON"
    fields = fields_of(schema)
    if fields is None:
        return f"{opening} that suits the schema {show(schema)}" if schema else opening
    parts = []
    for field in fields:
        optional = "" if field.required else ", if given"
        parts.append(f"{field.name} ({KINDS[field.kind]}{optional})")
    return f"{opening} with {', '.join(parts) or 'any fields'}"


def _about_budgets(expect: Expect) -> dict[str, list[str]]:
    return {
        "max_turns": [f"At most {counted(expect.max_turns or 0, 'turn')}"],
        "max_tool_calls": [f"At most {counted(expect.max_tool_calls or 0, 'tool call')}"],
        "max_tokens": [f"At most {counted(expect.max_tokens or 0, 'token')}"],
        "max_cost_usd": [f"At most ${expect.max_cost_usd} in cost"],
        "max_seconds": [f"At most {show(expect.max_seconds)} seconds"],
    }
