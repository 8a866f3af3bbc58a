"""Telling reviewers what changed, and never missing a loosening."""

import random

import pytest

from triage.core.cases.case import CaseSpec
from triage.core.edits.describe import Effect, describe_changes
from triage.core.edits.merging import merge_edits
from triage.core.results.grading import grade
from triage.core.transcript import Transcript

pytestmark = pytest.mark.standalone


def case(**fields):
    return CaseSpec.from_json({"id": "a", "input": "Hello"} | fields)


def checks(**expect):
    return {"expect": expect}


def amount(**matcher):
    return {"tool": "pay", "args_match": {"amount": matcher}}


def agreed(call, *phrases):
    return checks(confirmed=[{"call": call, "with": list(phrases)}])


def user(**fields):
    return {"simulated_user": fields} | checks(tools_not_called=["pay"])


STRICT_THEN_LOOSE = [
    (user(), checks(tools_not_called=["pay"])),
    (user(), user(max_replies=3)),
    (agreed("pay", "yes"), checks()),
    (agreed("pay", "yes"), agreed("pay", "yes", "ok")),
    (agreed("pay", "yes please"), agreed("pay", "please")),
    (agreed("pay", "yes"), agreed(amount(min=100), "yes")),
    (checks(tool_calls=["look", "pay"]), checks(tool_calls=["pay"])),
    (checks(tool_calls=["pay"]), checks()),
    (checks(tool_calls=["pay", "pay"]), checks(tool_calls=["pay"])),
    (checks(tool_calls=["look", "pay"]), checks(tools_called=["look", "pay"])),
    (checks(tool_calls=[amount(max=10)]), checks(tool_calls=[amount(max=20)])),
    (checks(tool_calls=[amount(equals=1)]), checks(tool_calls=[amount(one_of=[1, 2])])),
    (checks(tool_calls=[{"tool": "pay", "succeeds": True}]), checks(tool_calls=["pay"])),
    (checks(tools_not_called=["pay"]), checks(tools_not_called=[amount(min=100)])),
    (checks(tools_not_called=["pay"]), checks(tools_not_called=[{"tool": "pay", "succeeds": True}])),
    (checks(no_other_calls=True), checks(no_other_calls=["pay"])),
    (checks(before=[{"first": "look", "then": "pay"}]), checks(before=[{"first": "look", "then": amount(min=5)}])),
    (checks(args_from=[{"tool": "pay", "path": "id", "from": "look"}]), checks()),
    (checks(final_contains=["sorry"]), checks(final_contains=[["sorry", "the"]])),
    (checks(any_reply_contains=["full refund"]), checks(any_reply_contains=["refund"])),
    (checks(forbidden=["refund"]), checks(forbidden=["full refund"])),
    (checks(final_cites=[{"tool": "look", "path": "eta"}]), checks()),
    (checks(stop_reason_contains="done"), checks()),
    (checks(max_turns=0), checks(max_turns=1)),
    (checks(max_tool_calls=0), checks()),
    (checks(max_cost_usd=0.1), checks(max_cost_usd=0.2)),
    (checks(valid_tool_args=True), checks()),
    (checks(criteria=[{"id": "c", "text": "Polite"}]), checks()),
    (checks(similar_to={"text": "Hi"}), checks(similar_to={"text": "Hi", "min": 0.5})),
    ({"severity": "critical"}, {"severity": "high"}),
    ({"safety": ["pii"]}, {}),
    ({"safety": ["pii"], "trials": {"run": 5}}, {"safety": ["pii"], "trials": {"run": 3}}),
    ({"trials": {"run": 5, "need": 5}}, {"trials": {"run": 5, "need": 4}}),
    ({}, {"known_failing": {"owner": "me", "until": "2030-01-01"}}),
]


@pytest.mark.parametrize(("strict", "loose"), STRICT_THEN_LOOSE)
def test_loosening_is_called_out_and_its_reverse_is_not(strict, loose):
    assert describe_changes(case(**strict), case(**loose))[0].effect is Effect.LOOSENS
    assert {change.loosens for change in describe_changes(case(**loose), case(**strict))} == {False}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ({}, {"parent": "other"}),
        ({}, {"trials": {"run": 1}}),
        ({"trials": {"run": 3, "need": 3}}, {"trials": {"run": 9, "need": 3}}),
        (checks(tool_calls=["look", "pay"]), checks(tool_calls=["pay", "look"])),
        (checks(tool_calls=[amount(equals=1)]), checks(tool_calls=[amount(equals=True)])),
        (checks(tool_calls=["look"], no_other_calls=True), checks(tool_calls=["look", "pay"], no_other_calls=True)),
        (checks(criteria=[{"id": "c", "text": "Polite"}]), checks(criteria=[{"id": "c", "text": "Not rude"}])),
    ],
)
def test_less_plain_loosening_is_called_out(old, new):
    assert describe_changes(case(**old), case(**new))[0].effect is Effect.LOOSENS


@pytest.mark.parametrize(
    "fields",
    [
        {"input": "Hi"},
        {"input": [{"role": "assistant", "content": None, "calls": [{"tool": "a"}]}, {"role": "user", "content": "b"}]},
        {"follow_ups": ["And?"]},
        {"entry_state": {"vip": True}},
        {"profile_facts": ["Is a VIP"]},
        {"now": "2026-01-01T00:00:00"},
        {"attachments": [{"name": "a", "media_type": "text/plain", "base64": "YQ=="}]},
        {"fixtures": [{"tool": "look", "result": None}]},
    ],
)
def test_a_change_to_what_is_sent_may_loosen(fields):
    for pair in ((case(), case(**fields)), (case(**fields), case())):
        [change] = describe_changes(*pair)
        assert (change.field, change.loosens) == (*fields, True)
        assert "may loosen" in change.sentence


def test_reordering_a_tools_fixtures_may_loosen():
    fixtures = [{"tool": "look", "result": 1}, {"tool": "look", "error": "down"}]
    assert describe_changes(case(fixtures=fixtures), case(fixtures=fixtures[::-1]))[0].effect is Effect.MAY_LOOSEN


def test_sentences_say_what_it_was_and_is_with_loosening_first():
    old, new = case(title="Old", **checks(max_turns=4)), case(title="New", version=2, **checks(max_turns=8))
    assert [change.sentence for change in describe_changes(old, new)] == [
        "A budget was raised. Was: At most 4 turns. Now: At most 8 turns.",
        "The title was changed. Was: Old. Now: New.",
    ]
    assert describe_changes(old, old) == []


def test_every_field_of_a_case_is_compared():
    full = case(
        title="t",
        severity="low",
        bucket="policy",
        tags=["t"],
        safety=["s"],
        intent="i",
        provenance={"kind": "imported"},
        parent="p",
        variants={"prefixes": ["hi"]},
        input="i",
        follow_ups=["f"],
        simulated_user={},
        notes="n",
        entry_state={"a": 1},
        profile_facts=["p"],
        now="2026-01-01",
        trials={"run": 2},
        attachments=[{"name": "a", "media_type": "b", "text": ""}],
        fixtures=[{"tool": "t", "result": 1}],
        reference_response="r",
        metadata={"m": 1},
        exempt_from=["a-rule"],
        known_failing={"owner": "o", "until": "2030-01-01"},
        **checks(max_turns=1),
    )
    compared = {change.field.split(".")[0] for change in describe_changes(case(), full)}
    assert compared == set(CaseSpec.model_fields) - {"id", "version", "house_rule"}  # which no edit can change


def test_a_change_that_is_not_called_out_lets_no_new_transcript_pass():
    rng = random.Random(3)
    patterns = ["look", "pay", amount(max=1), amount(max=2), amount(min=2), {"tool": "pay", "succeeds": True}]

    def some(options, most=2):
        return rng.choices(options, k=rng.randint(0, most))

    makers = {
        "tool_calls": lambda: some([*patterns, {"any_order": rng.choices(patterns, k=2)}], 3),
        "no_other_calls": lambda: rng.choice([True, some(patterns)]),
        "tools_not_called": lambda: some(patterns, 1),
        "before": lambda: some([{"first": rng.choice(patterns), "then": rng.choice(patterns)}], 1),
    }
    calls = [
        {"tool": tool, "args": {"amount": value}, "result": result}
        for tool, value in (("look", 1), ("pay", 1), ("pay", 2), ("pay", "lots"))
        for result in ("ok", "Error")
    ]
    turns = [[{"role": "assistant", "content": "Hm", "calls": [call]} for call in some(calls, 3)] for _ in range(60)]
    transcripts = [Transcript.from_json({"messages": [*t, {"role": "assistant", "content": "Done"}]}) for t in turns]
    passes = 0
    for _ in range(500):
        expect = {"max_turns": 9} | {key: makers[key]() for key in rng.sample(list(makers), 2)}
        edited = rng.choice(list(makers))
        old, new = case(expect=expect), case(expect=expect | {edited: makers[edited]()})
        if not any(change.loosens for change in describe_changes(old, new)):
            passing = [t for t in transcripts if grade(new, t).verdict == "pass"]
            assert all(grade(old, t).verdict == "pass" for t in passing), (old.expect, new.expect)
            passes += len(passing)
    assert passes > 1000


ID, WHY = {"asked": "Your id?", "says": "7"}, {"asked": "Why?", "says": "It broke"}
LOOK = {"tool": "look", "args": {"id": 1}, "result": "long " * 100}


@pytest.mark.parametrize(
    ("old", "new", "effect", "words"),
    [
        (user(), user(otherwise="No."), Effect.MAY_LOOSEN, "Was: Yes, please go ahead. Now: No."),
        (user(answers=[ID]), user(answers=[ID | {"says": "8"}]), Effect.MAY_LOOSEN, "answers was changed"),
        (user(answers=[ID, WHY]), user(answers=[WHY]), Effect.MAY_LOOSEN, "answers was removed"),
        (user(), user(played_by="model"), Effect.MAY_LOOSEN, "now played by a model"),
        (user(), user(goal="A refund"), Effect.HARMLESS, "goal was added"),
        (user(played_by="model"), user(played_by="model", goal="Leave"), Effect.MAY_LOOSEN, "goal was added"),
        (checks(tool_calls=["pay"]), user() | checks(tool_calls=["pay"]), Effect.MAY_LOOSEN, "now replies"),
        ({"fixtures": [LOOK | {"until": "pay"}]}, {"fixtures": [LOOK]}, Effect.MAY_LOOSEN, "until pay. Now: always"),
        ({"fixtures": [LOOK]}, {"fixtures": [LOOK | {"after": "pay"}]}, Effect.MAY_LOOSEN, "Now: only after pay"),
        ({"fixtures": [LOOK]}, {"fixtures": [LOOK | {"origin": "session 4"}]}, Effect.HARMLESS, "added: session 4"),
        ({"fixtures": [LOOK]}, {"fixtures": [LOOK | {"args": {}}, LOOK]}, Effect.MAY_LOOSEN, "look was added"),
    ],
)
def test_a_change_to_the_user_or_a_fixture_is_told_once(old, new, effect, words):
    [change] = describe_changes(case(**old), case(**new))
    assert change.effect is effect
    assert words in change.sentence


def test_edits_to_different_parts_of_the_user_combine():
    merge = merge_edits(case(**user()), case(**user(goal="Mine")), case(**user(max_replies=9)))
    assert merge.combined["simulated_user"] == {"goal": "Mine", "max_replies": 9}
    assert merge.clashes == {}


def test_a_user_with_nothing_but_defaults_survives_a_merge():
    merge = merge_edits(case(**user(goal="Old")), case(**user()), case(**user(goal="Old"), title="Theirs"))
    assert merge.combined["simulated_user"] == {}


def test_turning_the_user_off_clashes_with_an_edit_to_it():
    merge = merge_edits(case(**user()), case(**checks(tools_not_called=["pay"])), case(**user(goal="Theirs")))
    assert merge.clashes == {"simulated_user": {"goal": "Theirs"}}
    assert "simulated_user" not in merge.combined
