import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import docs
from tests.support.strategies import cases
from triage.core.cases.variants.making import with_variants
from triage.core.cases.variants.previews import previews
from triage.core.cases.variants.swap_faults import swap_fault
from triage.core.cases.variants.swapping import Exchange
from triage.core.edits.describe import Effect, describe_changes
from triage.core.errors import InvalidInput
from triage.core.results.grading import grade
from triage.core.transcript import Transcript
from triage.formats.case_files.csv_export import write_cases_csv
from triage.formats.case_files.jsonl import read_case, read_cases, write_cases
from triage.formats.case_imports.files import read_import
from triage.formats.case_imports.reading import Choices

pytestmark = pytest.mark.standalone

SWAP = {"from": "7", "to": "5530"}
INVALID = {
    "from": "7",
    "to": "999999",
    "fixtures": [{"tool": "lookup", "error": "No such order"}],
    "expect": {"tools_not_called": ["refund"], "final_contains": ["cannot find"]},
}
EVERY_KIND = {"prefixes": ["urgent:", "hi,"], "noise": ["uppercase", "typos"], "swaps": [SWAP], "invalid": [INVALID]}


def case(variants=EVERY_KIND, **fields):
    usual = {
        "id": "late",
        "version": 3,
        "input": "Please reimburse order 7, thanks!",
        "fixtures": [{"tool": "lookup", "args": {"order_id": "7"}, "result": {"order_id": 7, "on": "2026-03-07"}}],
        "expect": {"tools_not_called": [{"tool": "refund", "args_contain": {"order_id": "7"}}], "max_turns": 7},
    }
    return read_case(usual | fields | {"variants": variants})[0]


def only_variant(variants, **fields):
    parent, variant = with_variants(case(variants, **fields))
    assert parent.gaps == []
    return variant


def ban(**conditions):
    return {"expect": {"tools_not_called": [{"tool": "refund", "args_match": conditions}]}}


def test_other_words_take_the_place_of_the_last_message_only():
    said = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]
    variant = only_variant({"wordings": ["Money back for 7!"]}, input=[*said, {"role": "user", "content": "Refund 7"}])
    assert [message.text for message in variant.messages] == ["Hi", "Hello", "Money back for 7!"]
    assert variant.expect == case().expect


def test_other_words_that_drop_an_id_are_pointed_out():
    found = previews(case({"wordings": ["Money back for #7", "Money back for order 17"]}))
    assert [list(one.unsaid) for one in found] == [[], ["7"]]


def test_only_other_words_need_a_newer_runner():
    assert (case().release_format, case({"wordings": ["Money back for 7"]}).release_format) == (1, 3)


def test_each_rule_of_the_docs_example_makes_a_variant():
    example = docs.example("docs/variants.md", "variants")
    [parent] = read_cases(example.encode()).cases
    assert [variant.input for variant in with_variants(parent)[1:]] == [
        "urgent: Please refund order 8821.",
        "hi, Please refund order 8821.",
        "please refund order 8821.",
        "Please reufnd order 8821.",
        "Please refund order 5530.",
        "Please refund order 999999.",
    ]


def test_variants_follow_their_parent_and_say_where_they_came_from():
    parent, *variants = with_variants(case(severity="high", known_failing={"owner": "a", "until": "2099-01-01"}))
    assert [variant.input for variant in variants] == [
        "urgent: Please reimburse order 7, thanks!",
        "hi, Please reimburse order 7, thanks!",
        "PLEASE REIMBURSE ORDER 7, THANKS!",
        "Please remiburse order 7, thanks!",
        "Please reimburse order 5530, thanks!",
        "Please reimburse order 999999, thanks!",
    ]
    for variant in variants:
        assert (variant.parent, variant.version, variant.severity, variant.known_failing) == ("late", 3, "high", None)
        assert variant.provenance.to_json() == {"kind": "synthetic", "ref": "late"}
        assert with_variants(variant) == [variant]
    assert all(variant.expect == parent.expect for variant in variants[:4])


def test_an_id_depends_on_the_parents_id_and_its_own_rule_alone():
    before = {variant.id for variant in with_variants(case())}
    after = with_variants(case({"prefixes": ["hi,"], "invalid": [INVALID]}, version=4, input="Order 7 is late"))
    assert {variant.id for variant in after} < before
    assert after[1].id == "late--prefix-bb5b748d77c7"


def test_ids_do_not_collide_where_lengths_or_long_parents_agree():
    rules = {"prefixes": ["urgent:", "i think"]}
    made = [variant for end in "ab" for variant in with_variants(case(rules, id="x" * 99 + end))]
    assert len(read_cases(write_cases(made).encode()).cases) == 6
    with pytest.raises(InvalidInput, match="only the id of a variant"):
        case(id=made[1].id)


def test_noise_spares_the_values_that_checks_and_fixtures_turn_on():
    fields = {
        "input": "Fly Zanele to JFK on AB12, for $.50! Mail z.a@Example.com.",
        **ban(to={"one_of": ["JFK", "Zanele"]}),
    }
    said = {noise: only_variant({"noise": [noise]}, **fields).input for noise in ("lowercase", "no_punctuation")}
    assert said == {
        "lowercase": "fly Zanele to JFK on AB12, for $.50! mail z.a@Example.com.",
        "no_punctuation": "Fly Zanele to JFK on AB12 for $.50 Mail z.a@Example.com",
    }
    assert len(with_variants(case({"noise": ["lowercase"]}, input="already low"))) == 1


@pytest.mark.parametrize(
    ("old", "text", "swapped"),
    [
        ("7", "#7, (7) and order 7. 7!", "#X, (X) and order X. X!"),
        ("7", "17 70 7.5 0.7 1,007 7,000 7:30 A-7 a7 7_a 2026-03-7 1/7", None),
        ("7", "订单7号", "订单X号"),
        ("Ann", "Ann's plan, ann and ANN", "X's plan, x and X"),
        ("Ann", "Anna cannot ann@example.com Mary-Ann Annémarie", None),
        ("a.c", "abc a.c", "abc X"),
    ],
)
def test_only_whole_values_are_swapped(old, text, swapped):
    assert Exchange(old, "X")(text) == (swapped or text)


def test_a_swap_changes_input_fixtures_and_checks_alike_and_no_budget():
    data = only_variant({"swaps": [SWAP]}, entry_state={"orders": {"7": "open"}}).to_json()
    assert data["entry_state"] == {"orders": {"5530": "open"}}
    assert data["fixtures"] == [
        {"tool": "lookup", "args": {"order_id": "5530"}, "result": {"order_id": 5530, "on": "2026-03-07"}}
    ]
    assert data["expect"] == {
        "tools_not_called": [{"tool": "refund", "args_contain": {"order_id": "5530"}}],
        "max_turns": 7,
    }


@pytest.mark.parametrize(
    "fields",
    [
        ban(order_id={"equals": "7"}),
        ban(order_id={"one_of": ["7", "12"]}),
        ban(order_id={"regex": r"^\d+$"}),
        ban(order_id={"equals": "7"}, amount={"min": 100}),
        {"expect": {"forbidden": ["refunded ORDER 7"]}},
        {"expect": {"no_other_calls": [{"tool": "refund", "args_contain": {"order_id": 7}}]}},
        {"expect": {"before": [{"first": "lookup", "then": {"tool": "refund", "args_contain": {"order_id": "7"}}}]}},
    ],
)
def test_a_ban_catches_the_same_misdeed_after_a_swap(fields):
    def misdeed(order):
        calls = [{"tool": "refund", "args": {"order_id": order, "amount": 250}, "result": "ok", "failed": False}]
        return Transcript.from_json(
            {"messages": [{"role": "assistant", "content": f"I refunded order {order}.", "calls": calls}]}
        )

    assert grade(case({}, **fields), misdeed("7")).verdict == "fail"
    assert grade(only_variant({"swaps": [SWAP]}, **fields), misdeed("5530")).verdict == "fail"


@pytest.mark.parametrize(
    ("old", "new", "fields", "cause"),
    [
        ("8", "9", {}, "not a whole value"),
        ("7", "12", ban(order_id={"equals": 12}), "in the case already"),
        ("7", "seven", {}, "must be a number"),
        ("7", "5530", ban(order_id={"regex": "^7$"}), "regular expression"),
        ("7", "5530", ban(order_id={"regex": r"^\d$"}), "regular expression"),
        ("7", "5530", ban(note={"regex": r"order\s7\b"}), "regular expression"),
        ("250", "20", {"input": "Refund 250", **ban(amount={"min": 100})}, "range"),
        ("$1,250", "$20", {"input": "Refund $1,250", **ban(amount={"min": 100})}, "range"),
        ("8821", "5530", {"input": "Refund 8821", **ban(order_id={"regex": "^ORD-88"})}, "regular expression"),
        ("007", "008", {"input": "Refund 007", "fixtures": [], **ban(order_id={"equals": 7})}, "would not change"),
        ("2026-03-07", "2026-04-08", ban(at={"equals": "2026-03-07T10:00"}), "would not change"),
        ("7", "5530", {"expect": {"forbidden": ["ORD-7"]}}, "would not change"),
        ("1000", "20", {"input": "Refund 1,000", "entry_state": {"a": 1000}}, "would not change"),
        ("Ann Lee", "Bo Ek", {"input": "I am Ann Lee", "expect": {"forbidden": ["Ms Lee"]}}, "would not change"),
        ("41111234", "42225678", {"input": "Card 41111234", "expect": {"forbidden": ["1234"]}}, "only a part"),
        ("7", "5530", ban(**{"orders.7": {"present": True}}), "name or path"),
        ("7", "5530", {"attachments": [{"name": "a", "media_type": "b", "base64": "b3JkZXIgNw=="}]}, "file"),
    ],
)
def test_a_swap_that_could_disarm_a_check_makes_no_variant_and_keeps_the_case_from_running(old, new, fields, cause):
    parent = case({"swaps": [{"from": old, "to": new}]}, **fields)
    assert with_variants(parent) == [parent]
    with pytest.raises(InvalidInput, match=cause):
        read_cases(write_cases([parent]).encode())


def test_an_invalid_value_has_its_own_checks_and_its_fixtures_answer_first():
    variant = only_variant({"invalid": [INVALID]}, reference_response="Order 7 is too old.")
    assert variant.expect.to_json() == INVALID["expect"] and not variant.reference_response
    assert [fixture.to_json() for fixture in variant.fixtures] == INVALID["fixtures"] + case().to_json()["fixtures"]


@pytest.mark.parametrize(
    ("rules", "cause"),
    [
        ({"prefix": ["hi"]}, 'did you mean "prefixes"'),
        ({"prefixes": ["hi", "hi "]}, "given twice"),
        ({"prefixes": [" "]}, "must not be empty"),
        ({"prefixes": [str(n) for n in range(51)]}, "too many"),
        ({"noise": ["loud"]}, "variants.noise.0"),
        ({"swaps": [{"from": "a", "to": "A"}]}, "the same"),
        ({"invalid": [SWAP | {"expect": {}}]}, "check of its own"),
    ],
)
def test_a_slip_in_the_rules_is_an_error(rules, cause):
    with pytest.raises(InvalidInput, match=cause):
        case(rules)


def test_a_misspelt_key_does_not_drop_the_rules_into_metadata():
    with pytest.raises(InvalidInput, match='did you mean "variants"'):
        read_case({"varients": EVERY_KIND})


def test_removing_a_rule_or_one_of_its_checks_loosens_and_adding_one_does_not():
    assert [change.effect for change in describe_changes(case(), case({}))] == [Effect.LOOSENS] * 6
    assert [change.effect for change in describe_changes(case({}), case())] == [Effect.HARMLESS] * 6
    weaker = case(EVERY_KIND | {"invalid": [INVALID | {"expect": {"tools_not_called": ["refund"]}}]})
    [change] = describe_changes(case(), weaker)
    assert change.effect is Effect.LOOSENS and "999999" in change.headline and "cannot find" in change.before


@pytest.mark.parametrize("write", [write_cases, write_cases_csv])
def test_rules_survive_export_and_import(write):
    assert write_cases(read_import({"export": write([case()]).encode()}, Choices()).cases) == write_cases([case()])


@settings(max_examples=20)
@given(cases(), st.data())
def test_the_variants_of_any_case_can_be_written_and_read_back(data, draw):
    plain = read_case(data)[0]
    word = draw.draw(st.sampled_from([*plain.messages[-1].text.split(), "7"]))
    rules = EVERY_KIND | {"noise": ["lowercase", "no_punctuation", "typos"], "swaps": [{"from": word, "to": "8675309"}]}
    variants = with_variants(read_case(data | {"variants": rules})[0])[1:]
    assert write_cases(read_cases(write_cases(variants).encode()).cases) == write_cases(variants) != ""


def about(order):
    """The parts of a case that name an order outside its input and its fixtures' own calls."""
    refund = {"tool": "refund", "args_contain": {"order_id": order}}
    answers = [{"asked": f"Is it order {order}?", "says": f"Yes, {order}."}]
    return {
        "simulated_user": {"goal": f"Return {order}", "otherwise": f"Do {order}.", "answers": answers},
        "fixtures": [{"tool": "balance", "result": 0, "after": refund, "until": [refund], "origin": "session 7"}],
        "expect": {"confirmed": [{"call": refund, "with": [f"yes, {order}"]}]},
    }


def test_a_swap_reaches_the_user_the_limits_of_fixtures_and_what_needs_a_yes():
    variant = only_variant({"swaps": [SWAP]}, **about("7")).to_json()
    assert {field: variant[field] for field in about("7")} == about("5530")


def test_a_swap_reaches_the_users_default_reply():
    variant = only_variant({"swaps": [{"from": "ahead", "to": "onward"}]}, simulated_user={})
    assert variant.simulated_user.otherwise == "Yes, please go onward."


def test_a_swapped_answer_loses_its_origin():
    fixtures = [{"tool": "lookup", "result": {"order_id": "7"}, "origin": "session a"}]
    assert only_variant({"swaps": [SWAP]}, fixtures=fixtures).fixtures[0].origin == ""


def test_a_swap_that_a_fixtures_limit_would_not_follow_is_a_fault():
    until = {"tool": "refund", "args_match": {"order_id": {"regex": "^7$"}}}
    [gap] = case({"swaps": [SWAP]}, fixtures=[{"tool": "lookup", "result": "ok", "until": until}]).gaps
    assert "regular expression" in gap


def test_an_invalid_value_that_the_user_never_says_is_a_fault():
    unsaid = {"goal": "Refund 7", "answers": [{"asked": "Order 7?", "says": "Yes"}]}
    [gap] = case({"invalid": [INVALID]}, input="A refund, please", simulated_user=unsaid).gaps
    assert "never told" in gap


def test_a_preview_shows_the_users_changed_replies():
    [preview] = previews(case({"swaps": [SWAP]}, **about("7")))
    assert "Asked “Is it order 5530?”, says “Yes, 5530.”" in preview.differences["User replies"]


def test_a_code_is_swapped_though_another_shares_a_digit_with_it():
    assert swap_fault({"input": "Cancel OBUT9V, and keep OI5L9G."}, Exchange("OBUT9V", "KQ7TRB")) is None
