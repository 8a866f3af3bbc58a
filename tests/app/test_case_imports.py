import io
import zipfile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from tests.support.people import Person, a_case
from triage.core.cases.catalogue import ToolSpec
from triage.formats.case_files.csv_export import write_cases_csv
from triage.formats.case_files.jsonl import read_case
from triage.formats.release_files.contents import Contents, ReleasedCase, release_files
from triage.models.case_imports import CaseImport
from triage.models.cases import Case

SHEET = "id,input,must not call\na,Refund me,refund\n"
TASK = "id: t\ninput: Hi\nfixtures:\n  orders: orders.json\nexpect:\n  tools_called: [lookup_order]\n"


def send(person, body, query=""):
    return person.post(f"/case-imports{query}", body)


def counts(answer):
    return answer["created"], answer["updated"], answer["unchanged"], len(answer["rejected"])


def zipped(files):
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return stream.getvalue()


def test_good_rows_arrive_as_drafts_and_bad_ones_are_named(team):
    answer = send(team.author, "id,input,severity\na,Hi,High\nb,Ho,urgent\n")
    assert counts(answer) == (1, 0, 0, 1) and answer["rejected"][0]["line"] == 3
    found = team.viewer.get("/cases/a")
    assert (found["state"], found["case"]["provenance"]["kind"]) == ("draft", "imported")
    assert team.author.call("POST", "/cases/a/submit").status_code in (409, 422)


def test_importing_twice_adds_nothing_even_without_ids(team):
    sheet = "input,forbidden\nHi,a\nHi,b\nHo,c\n"
    assert counts(send(team.author, sheet)) == (3, 0, 0, 0)
    assert counts(send(team.author, sheet)) == (0, 0, 3, 0)
    assert counts(send(team.author, sheet.replace(",c", ",d"))) == (0, 1, 2, 0)


def test_a_dry_run_changes_nothing(team):
    assert counts(send(team.author, SHEET, "?dry_run=true")) == (1, 0, 0, 0)
    assert team.author.call("POST", "/case-imports?dryrun=true", SHEET).status_code == 422
    assert not team.project.cases.exists()


def test_a_changed_case_is_a_new_draft_version_and_the_approved_one_stays_in_force(team):
    team.approved(a_case("a"))
    assert counts(send(team.author, SHEET, "?reason=From+the+sheet")) == (0, 1, 0, 0)
    found = team.viewer.get("/cases/a")
    assert (found["version"], found["state"], found["version_in_force"]) == (2, "draft", 1)
    assert team.viewer.get("/cases/a/versions")["items"][0]["reason"] == "From the sheet"


def test_a_projects_own_export_changes_nothing(team):
    team.approved(a_case("a"))
    team.author.post("/cases", a_case("b", title="=1+1"))
    export = write_cases_csv(case.latest.spec for case in team.project.cases.all())
    assert counts(send(team.author, export)) == (0, 0, 2, 0)


def test_edits_made_in_golden_are_overwritten_only_on_request(team):
    send(team.author, SHEET)
    team.reviewer.put("/cases/a", {"case": a_case("a", title="Worked on"), "base_version": 1})
    changed = SHEET.replace("Refund me", "Refund me now")
    assert counts(send(team.author, SHEET)) == (0, 0, 1, 0)
    assert "edited in Golden" in send(team.author, changed)["rejected"][0]["reason"]
    assert team.viewer.get("/cases/a")["case"]["title"] == "Worked on"
    assert counts(send(team.author, changed, "?overwrite=true")) == (0, 1, 0, 0)


def test_a_data_files_tool_must_be_confirmed(team):
    files = zipped({"t.yaml": TASK, "orders.json": '{"id": 7}'})
    assert "fixture=orders=lookup_order" in send(team.author, files)["rejected"][0]["reason"]
    assert counts(send(team.author, files, "?fixture=orders=lookup_order")) == (1, 0, 0, 0)
    assert team.viewer.get("/cases/t")["case"]["fixtures"] == [{"tool": "lookup_order", "result": {"id": 7}}]


def test_a_released_folder_gives_its_newest_cases_and_a_reviewer_its_tools(team):
    def release(name, *cases):
        entries = [ReleasedCase(read_case(case)[0], {}) for case in cases]
        return release_files(name, Contents("shop", {}, entries, [], {"refund": ToolSpec("refund")}))

    marked = a_case("new", version=4, known_failing={"owner": "x", "until": "2099-01-01"})
    files = zipped({f"g/{n}": text for n, text in (release("v9", a_case("old")) | release("v10", marked)).items()})
    answer = send(team.author, files)
    assert counts(answer) == (1, 0, 0, 0) and not team.project.tools.exists()
    assert any("known-failure mark is not imported" in warning for warning in answer["warnings"])
    found = team.viewer.get("/cases/new")
    assert (found["state"], found["version"], found["known_failing"]) == ("draft", 1, None)
    send(team.reviewer, files)
    assert [tool.name for tool in team.project.tools.all()] == ["refund"]


def test_only_an_author_of_the_project_may_import(team):
    assert team.viewer.call("POST", "/case-imports", SHEET).status_code == 403
    assert team.outsider.call("POST", "/case-imports", SHEET).status_code == 404
    assert team.viewer.web.get("/p/shop/cases/import/").status_code == 403
    Person("other-author", "author", slug="elsewhere").call("POST", "/case-imports", SHEET, slug="elsewhere")
    assert counts(send(team.author, SHEET)) == (1, 0, 0, 0)


def test_the_page_shows_markup_as_text_and_saves_only_what_was_previewed(team):
    def post(text, **more):
        file = SimpleUploadedFile("cases.xls", text.encode(), "application/vnd.ms-excel")
        return team.author.web.post("/p/shop/cases/import/", {"files": file, **more})

    sheet = "input,forbidden,<u>x\n<u>a,<u>b,<u>c\n"
    preview = post(sheet)
    assert b"<u>" not in preview.content and b"&lt;u&gt;b" in preview.content
    post(SHEET, save="1", seen=preview.context["seen"])
    assert not team.project.cases.exists()
    post(sheet, save="1", seen=preview.context["seen"])
    assert team.project.cases.count() == 1


def worked_on(team, **changes):
    found = team.viewer.get("/cases/a")
    team.reviewer.put("/cases/a", {"case": found["case"] | changes, "base_version": found["version"]})


ADDED = {
    "title": "Worked on",
    "severity": "high",
    "fixtures": [{"tool": "find", "result": "ok"}],
    "expect": {"tools_not_called": ["refund"], "final_contains": ["cannot"]},
    "metadata": {"ticket": 7},
}


@pytest.mark.parametrize("query", ["", "?overwrite=true"])
def test_a_corrected_row_keeps_what_was_added_in_golden(team, query):
    send(team.author, SHEET)
    worked_on(team, **ADDED)
    for words in ("Refund me now", "Refund me today"):
        answer = send(team.author, SHEET.replace("Refund me", words), query)
        case = team.viewer.get("/cases/a")["case"]
        assert (counts(answer), case["input"]) == ((0, 1, 0, 0), words)
        assert {key: case[key] for key in ADDED} == ADDED
    assert "Kept as in Golden: Severity; Fixtures; The reply must mention" in answer["cases"][0]["note"]


def test_a_row_for_an_approved_case_keeps_what_it_has_no_column_for(team):
    team.approved(a_case("a"))
    before = team.viewer.get("/cases/a")["case"]
    send(team.author, "id,input\na,Other words\n")
    assert team.viewer.get("/cases/a")["case"] == before | {"input": "Other words", "version": 2}


def test_an_emptied_cell_removes_its_field_and_the_import_says_so(team):
    send(team.author, SHEET)
    answer = send(team.author, "id,input,must not call\na,Refund me now,\n")
    case = team.viewer.get("/cases/a")["case"]
    assert (case.get("expect"), case["title"]) == (None, "Refund me now")
    assert answer["cases"][0]["note"] == "Removed, since the file has none: Must never call."


def test_a_check_tightened_in_golden_outlives_a_correction_to_another_cell(team):
    send(team.author, SHEET)
    worked_on(team, expect={"tools_not_called": ["refund", "cancel"]})
    send(team.author, SHEET.replace("Refund me", "Refund me now"))
    assert team.viewer.get("/cases/a")["case"]["expect"] == {"tools_not_called": ["refund", "cancel"]}
    [clash] = send(team.author, SHEET.replace(",refund", ",pay"))["rejected"]
    assert (clash["row"], clash["id"]) == (2, "a")
    assert clash["reason"].endswith("overwrite those edits: Must never call.")


def test_a_case_from_an_import_that_kept_no_fields_is_updated_without_loss(team):
    send(team.author, SHEET)
    CaseImport.objects.update(fields=None)
    assert counts(send(team.author, SHEET.replace("Refund me", "Now"))) == (0, 1, 0, 0)
    CaseImport.objects.update(fields=None)
    worked_on(team, **ADDED)
    assert counts(send(team.author, SHEET)) == (0, 0, 0, 1)
    send(team.author, SHEET, "?overwrite=true")
    assert team.viewer.get("/cases/a")["case"]["fixtures"] == ADDED["fixtures"]


def test_a_house_rule_is_exported_and_imported_as_one(team):
    team.author.post("/cases", {"id": "r", "house_rule": True, "expect": {"forbidden": ["x"]}})
    team.author.post("/cases", a_case("a", exempt_from=["r"]))
    export = team.viewer.web.get(team.project.url("cases_export")).getvalue()
    other = Person("other-author", "author", slug="elsewhere")
    other.call("POST", "/case-imports", export, slug="elsewhere")
    copies = {case.key: case for case in Case.objects.filter(project__slug="elsewhere")}
    assert (copies["r"].house_rule, copies["a"].latest.spec.exempt_from) == (True, ["r"])
    [refused] = send(team.author, "id,house rule,input,forbidden\nr,no,Hi,x\n", "?overwrite=true")["rejected"]
    assert "cannot change between a case and a house rule" in refused["reason"]
