"""A fixture's result, a card's source and a request's other words, for someone who has never seen JSON."""

import pytest

from tests.app.test_editor import Editor, stored
from tests.app.test_gaps import GAPS, READ, calling, play  # noqa: F401
from tests.support.examples import a_session
from tests.support.forms import form_values
from tests.support.people import a_case
from tests.support.runs import connect, run, screen
from triage.core.cases.case import CaseSpec
from triage.core.quality.case_warnings import warnings_for
from triage.core.transcript import Call
from triage.forms.editor.calls import FIXTURE

pytestmark = pytest.mark.standalone

FIELDS_AS_TEXT = {
    "dispute_status: open": {"dispute_status": "open"},
    "Dispute status = open; days left = 3": {"Dispute status": "open", "days left": 3},
    "to: Paris, France\nat: 09:30\npaid: false": {"to": "Paris, France", "at": "09:30", "paid": False},
    "{'id': '007', 'total': 12.5,}": {"id": "007", "total": 12.5},
}
REAL_TEXT = ["Transfer successful", "Error: no such order", "https://shop.test/7", "Note: it has not shipped yet."]
REAL_TEXT += ["It leaves at the gate at 09:30", "Departs 09:30", '{"dispute_status": "open"}']
VALUE = "case.fixtures.0.value"


def warnings(result, recorded=(), **fields):
    case = CaseSpec.from_json(a_case(fixtures=[{"tool": "lookup", "result": result} | fields]))
    return [warning.kind for warning in warnings_for(case, {}, seen_to_pass=True, recorded=recorded)]


@pytest.mark.parametrize("text", [*FIELDS_AS_TEXT, *REAL_TEXT])
def test_a_card_warns_of_fields_that_were_typed_as_text(text):
    assert ("fields_as_text" in warnings(text)) == (text in FIELDS_AS_TEXT)


def test_what_a_tool_really_answered_is_not_doubted():
    assert "fields_as_text" not in warnings("status: open", origin="session s1")
    assert "fields_as_text" not in warnings("status: open", [Call("lookup", {}, "status: open", failed=False)])


def test_a_new_fixture_starts_from_fields():
    assert form_values(str(FIXTURE.blank))["@row@.value.kind"] == ["fields"]


def field(token, key, text="", kind="text", offered=""):
    row = {"key": key, "offered": offered, "value.kind": kind, "value.text": text}
    return {f"{VALUE}.fields.{token}.{part}": typed for part, typed in row.items()}


def test_a_plain_success_opens_as_fields_and_stays_one_until_any_is_filled(team):
    team.author.post("/cases", a_case(fixtures=[]))
    editor = Editor(team.author, "refund-late")
    editor.post("fixture:refund")
    assert (editor.values[f"{VALUE}.kind"], editor.values[f"{VALUE}.text"]) == (["fields"], [""])
    offered = field("n1", "status", offered="status") | field("n2", "total", kind="number", offered="total")
    assert editor.post("autosave", **offered, **{f"{VALUE}.fields": ["field:n1", "field:n2"]}).status_code == 200
    assert stored(team)["case"]["fixtures"] == [{"tool": "refund", "result": "ok"}]
    editor.post("autosave", **field("n1", "status", "open", offered="status"))
    assert stored(team)["case"]["fixtures"] == [{"tool": "refund", "result": {"status": "open"}}]
    assert "name the field" in editor.post("autosave", **field("n1", "", "open")).text


def test_a_gap_of_an_unknown_tool_is_filled_in_fields(team, play):  # noqa: F811
    play(calling(READ))
    [gap] = team.viewer.get(GAPS)["items"]
    values = form_values(screen(team.author, "gap_fill", "refund-late", gap=gap["id"]))
    url = f"{team.project.url('gap_fill', 'refund-late')}?gap={gap['id']}"
    assert values["free.result.kind"] == ["fields"]
    assert team.author.web.post(url, values).status_code == 422
    row = "free.result.fields"
    team.author.web.post(url, values | {row: "field:n1", f"{row}.n1.key": "status", f"{row}.n1.value.text": "open"})
    assert stored(team)["case"]["fixtures"][0]["result"] == {"status": "open"}


def test_a_new_case_says_nothing_of_its_source_until_someone_does(team):
    editor = Editor(team.author)
    assert editor.page.index("Comes from") < editor.page.index('<details id="fold-')
    editor.post("create", case__title="Refund late")
    assert "provenance" not in stored(team)["case"]


def test_a_real_failure_that_was_written_by_hand_is_pointed_out_until_it_catches_one(team):
    def panel():
        return screen(team.reviewer, "case_evidence", "refund-late", 1)

    team.author.post("/cases", a_case(provenance={"kind": "edge_case"}))
    assert "has not been seen to catch one" not in panel()
    Editor(team.author, "refund-late").post("autosave", case__provenance__kind="production")
    assert "has not been seen to catch one" in panel()
    team.author.post("/sessions", a_session("bad", "refund"))
    team.author.post("/cases/refund-late/pins", {"session": "bad", "should": "fail"})
    assert "has not been seen to catch one" not in panel()


def test_other_words_are_what_the_agent_is_sent(team, serve_agent):
    team.author.post("/cases", a_case())
    values = form_values(screen(team.author, "case_variants", "refund-late"))
    typed = {"rules.wordings": "wording:n1", "rules.wordings.n1": "Money back for 7, please"}
    team.author.web.post(team.project.url("case_variants_save", "refund-late"), values | typed)
    assert "Money back for 7, please</textarea>" in screen(team.author, "case_variants", "refund-late")
    heard = set()

    def agent(turn):
        heard.add(turn["messages"][-1]["content"])
        return {"steps": [], "final": "No."}

    connect(team, "bot", serve_agent(agent))
    run(team, agent="bot", trials=1, cases=["refund-late"])
    assert heard == {"Refund order 7.", "Money back for 7, please"}
