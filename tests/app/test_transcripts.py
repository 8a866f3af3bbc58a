"""How a conversation, its Markdown and its tools' values are shown."""

import html
import json
import re

import pytest
from django.template import Context, Template
from hypothesis import given, settings
from hypothesis import strategies as st

from triage.core.drafting.mistakes import Mistake
from triage.core.likely_steps.ranking import LikelyStep
from triage.core.likely_steps.signs import Sign, SignKind
from triage.core.transcript import Call, Message
from triage.templatetags.common import step_label
from triage.templatetags.fields import tree
from triage.templatetags.markdown import as_html

pytestmark = pytest.mark.standalone


def seen(markup):
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", markup)).split())


def shown(messages, options="", **values):
    return Template(f"{{% transcript messages {options} %}}").render(Context({"messages": messages, **values}))


def unfolded(markup):
    return re.findall(r"turn (\d+)", seen(re.sub(r'(?s)<li class="fold">.*?</ol>', "", markup)))


def chat(length):
    return [Message("assistant" if at % 2 else "user", f"turn {at}") for at in range(length)]


@pytest.mark.parametrize(
    ("text", "holds"),
    [
        ("Your **flight** is *late*", "<strong>flight</strong> is <em>late</em>"),
        ("**Total:** $5\n**Paid:** $3", "$5<br><strong>Paid:</strong>"),
        ("Options:\n- one\n  - inner", "<ul><li>one<ul><li>inner</li></ul></li></ul>"),
        ("3. this\n7. that", '<li value="3">this</li><li value="7">that</li>'),
        ("|a|b|\n|-:|-|\n|1|2|", "<tr><td>1</td><td>2</td></tr>"),
        ("### Trip", '<p class="heading">Trip</p>'),
        ("```sh secret\nls <x>\n```", '<span class="label">sh secret</span>ls &lt;x&gt;'),
        ('[bank](https://example.com/é "Ann")', 'bank <span class="muted">(https://example.com/é Ann)</span>'),
    ],
)
def test_markdown_is_rendered(text, holds):
    assert holds in shown([Message("assistant", text)])


@pytest.mark.parametrize(
    "text",
    [
        "<script>alert(1)</script> <img src=x onerror=alert(1)>",
        "<!-- a comment -->",
        "[ref]: https://example.com/hidden",
        "[//]: # (a comment)",
        "[go](javascript:alert(1)) [go](data:text/html,x)",
        "<https://example.com>",
        "&lt; &#8203; &nbsp;",
        "mia_li_3668 __init__ _private_ [PHONE_1] <EMAIL_2>",
        "4111****1111 and ****1234, ***-**-1234, j***@example.net",
        "2*3*4 and 5 * 6",
    ],
)
def test_what_is_not_formatting_is_shown_as_written(text):
    assert seen(as_html(f"**Note**\n\n{text}")) == f"Note {text}"


@pytest.mark.parametrize(
    "text",
    [
        "|a|\n|-|\n|1|surplus|",
        ">" * 40 + " deep",
        '{\n  "a": "**b** \\"c\\""\n}',
        "    indented\nC:\\_files * 2",
        "**long** " * 3000,
        "|a" * 100 + "\n" + "|-" * 100 + "\n" + "|b\n" * 100,
        "\n" * 19_000 + "x",
    ],
    ids=["surplus cell", "deep", "json", "no markdown", "long", "many cells", "blank lines"],
)
def test_a_message_that_rendering_would_spoil_stays_text(text):
    assert as_html(text) == f'<p class="text">{html.escape(text)}</p>'


PIECES = [*'*_`|\n#>-[]()!<"\\ &', "**", "```", "\n\n", "](", "|-|", "1. ", "    ", "<b>", "http://x", "Q", "Z"]


@settings(max_examples=200, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_no_message_loads_links_or_loses_a_letter(text):
    markup = as_html(text)
    assert not re.search("<(a|b|img|script)[ >]", markup)
    assert set(re.findall(r' (\w+)="', markup)) <= {"class", "value", "tabindex"}
    assert re.findall("[QZ]", seen(markup)) == re.findall("[QZ]", text)


def test_a_step_is_quoted_without_its_marks():
    messages = [Message("assistant", "Trip **NM1** <is>:\n- one\n- two")]
    assert step_label(Mistake("said", 0), messages) == "Said “Trip NM1 <is>: one two”"


def test_an_image_is_named_and_not_loaded():
    assert seen(as_html("![a map](https://example.com/a.png)")) == "!a map (https://example.com/a.png)"


FLIGHTS = [{"number": "HAT1", "price": 10}, {"number": "HAT2", "price": 0, "<b>": "{x}"}]


@pytest.mark.parametrize("value", [{"flights": FLIGHTS}, json.dumps(FLIGHTS), {"body": json.dumps({"in": FLIGHTS})}])
def test_records_are_a_table_wherever_they_are(value):
    markup = shown([Message("assistant", calls=(Call("search", {}).answered(value),))])
    assert "<th>number</th><th>price</th><th>&lt;b&gt;</th>" in markup
    assert "HAT1 10 HAT2 0 {x}" in seen(markup)


def test_json_held_in_text_keeps_its_numbers_and_says_that_it_was_text():
    assert seen(tree('{"total": 10.50, "id": 1e400}')) == "total 10.50 id 1e400 Sent as text"


@pytest.mark.parametrize("text", ['{"a": 1, "a": 2}', '{"a":', '["\\ud800"]', "[" * 5000, "[]"])
def test_text_that_fields_would_misstate_stays_text(text):
    assert seen(tree(text)) == text


def test_records_held_under_their_ids_are_a_table():
    markup = tree({"card_1": {"brand": "visa"}, "card_2": {"brand": "amex"}})
    assert [seen(row) for row in markup.split("<tr>")[1:]] == ["brand", "card_1 visa", "card_2 amex"]


def test_a_few_wide_records_stand_side_by_side():
    markup = tree([dict.fromkeys("abcdefg", 1), dict.fromkeys("abcdefg", 2)])
    assert [seen(row) for row in markup.split("<tr>")[1:]] == [f"{name} 1 2" for name in "abcdefg"]


def test_unlike_records_are_a_list():
    assert "<table" not in tree([{"a": 1}, {"b": 2}, {"c": 3}])


def test_the_rest_of_a_long_list_is_one_press_away():
    first, rest = tree([{"id": f"r{n}"} for n in range(50)]).split("<details>")
    assert seen(first).split() == ["id", *(f"r{n}" for n in range(20))]
    assert seen(rest).split() == ["30", "more", "rows", "id", *(f"r{n}" for n in range(20, 50))]


def test_a_deep_value_is_folded_and_still_there():
    value = "bottom"
    for _ in range(400):
        value = {"in": value}
    open_part, rest = tree(value).split("<details>")
    assert open_part.count("<dl") == 5
    assert "bottom" in rest


@pytest.mark.parametrize(
    ("length", "focus", "open_turns"),
    [
        (8, [], range(8)),
        (20, [], [0, 18, 19]),
        (20, [9], [0, 7, 8, 9, 10, 18, 19]),
        (20, [5], [0, 1, 2, 3, 4, 5, 6, 18, 19]),
    ],
)
def test_a_long_conversation_folds_to_what_matters_and_loses_nothing(length, focus, open_turns):
    markup = shown(chat(length), "focus=focus", focus=focus)
    assert unfolded(markup) == [str(at) for at in open_turns]
    assert re.findall(r"turn (\d+)", markup) == [str(at) for at in range(length)]


def test_in_brief_the_question_before_the_last_message_shows_only_if_it_is_short():
    messages = chat(7)
    assert unfolded(shown(messages, "brief=True")) == ["0", "5", "6"]
    messages[5] = Message("assistant", "turn 5 " + "and so on " * 50)
    assert unfolded(shown(messages, "brief=True")) == ["0", "6"]


def test_a_marked_step_is_never_folded():
    mark = LikelyStep(1, [Sign(SignKind.CORRECTED, "The user corrected it.", Mistake("said", 9))])
    assert "9" in unfolded(shown(chat(20), "marks=marks", marks=[mark]))


def test_nothing_is_folded_while_a_step_is_to_be_picked():
    assert len(unfolded(shown(chat(20), 'pick="step"'))) == 20


def test_a_fold_says_what_it_holds():
    messages = chat(12)
    messages[3] = Message("assistant", calls=(Call("refund", {}),))
    assert "9 more messages, with calls to refund" in shown(messages)
