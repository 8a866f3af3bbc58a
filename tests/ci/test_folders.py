"""What engineers write beside a release can only tighten its gate."""

import json
from http.server import BaseHTTPRequestHandler

import pytest

from tests.support.folders import a_repo, known
from tests.support.people import a_case
from triage.formats.release_files.readme import SIGNATURE

pytestmark = pytest.mark.standalone

RUN = ("run", "tests/golden", "--agent", "agent:answer", "--trials", 1)
GOOD, KNOWN, LOW = a_case("good"), a_case("bad", known_failing=known()), a_case("bad-low", severity="low")
VARIED = KNOWN | {"variants": {"prefixes": ["Hello."]}}


@pytest.mark.parametrize(
    ("repo", "flags", "code", "said"),
    [
        ({"released": [GOOD, KNOWN]}, [], 0, "known failure until"),
        ({"released": [GOOD, KNOWN], "enforce": "\ufeffbad  # fixed\r\n"}, [], 1, "failed: bad."),
        ({"released": [GOOD, KNOWN | {"known_failing": known(-1)}]}, [], 1, "mark ended on"),
        ({"released": [GOOD], "drafts": [KNOWN | {"parent": "good"}]}, [], 1, "are ignored"),
        ({"released": [GOOD], "drafts": [VARIED]}, [], 1, "1 blocking case failed"),
        ({"released": [KNOWN], "drafts": [GOOD]}, [], 3, "No case passed"),
        ({"released": [GOOD, LOW], "drafts": [a_case("x", severity="critical")]}, ["--min-score", 0.8], 1, "0.667"),
        ({"released": [GOOD], "drafts": [LOW]}, ["--min-score", 0.8], 1, "0.667"),
        ({"released": [a_case("bad")], "drafts": [GOOD]}, ["--only-drafts"], 0, "1 passed"),
        ({"drafts": [GOOD]}, [], 0, "1 passed"),
        ({"released": [GOOD], "drafts": [GOOD]}, [], 0, "delete the draft"),
        ({"released": [a_case("bad")], "drafts": [a_case("bad", severity="low")]}, [], 2, "duplicate id"),
        ({"released": [GOOD], "enforce": "god"}, [], 2, 'no case "god"'),
        ({"released": [GOOD], "retired": [KNOWN], "enforce": "bad"}, [], 0, "is retired"),
        ({"released": [GOOD, VARIED]}, ["--id", "good", "--id", "bad--*"], 0, "known failure until"),
        ({"released": [GOOD, VARIED], "enforce": "bad"}, ["--id", "good", "--id", "bad--*"], 1, "failed: bad--prefix"),
        ({"released": [GOOD, VARIED], "enforce": "bad"}, ["--no-variants"], 1, "1 blocking case failed"),
        ({"released": [GOOD, a_case("bad")]}, ["--id", "good", "--id", "bda"], 2, "--id bda fits no case"),
    ],
)
def test_the_gate_of_a_folder(goldenapp, tmp_path, repo, flags, code, said):
    a_repo(tmp_path, **repo)
    result = goldenapp(*RUN, *flags)
    assert (result.exit_code, said in result.output) == (code, True), result.output


@pytest.mark.parametrize("name", ["v1.jsonl", "v1_synth.jsonl", "v1_deprecated.jsonl", "v1.tools.json"])
def test_one_changed_byte_is_refused_by_verify_and_by_run(goldenapp, tmp_path, name):
    folder = a_repo(tmp_path, [GOOD])
    assert goldenapp("verify", folder).exit_code == 0
    (folder / name).write_bytes((folder / name).read_bytes() + b" ")
    assert goldenapp("verify", folder).exit_code == 1
    for cases in (folder, folder / "v1.jsonl"):
        result = goldenapp("run", cases, *RUN[2:])
        assert (result.exit_code, f"{name} differs" in result.stderr) == (2, True)


def test_cases_left_beside_a_release_are_warned_of(goldenapp, tmp_path):
    (a_repo(tmp_path, [GOOD]) / "mine.jsonl").write_text(json.dumps(a_case("bad")))
    result = goldenapp(*RUN)
    assert (result.exit_code, result.output.count("is no part of a release")) == (0, 1)


def test_a_plain_file_runs_with_its_variants(goldenapp, tmp_path):
    result = goldenapp("run", a_repo(tmp_path, drafts=[VARIED]) / "drafts/new.jsonl", *RUN[2:], "--report", "r.json")
    ids = [case["id"][:11] for case in json.loads((tmp_path / "r.json").read_text())["cases"]]
    assert (result.exit_code, ids) == (3, ["bad", "bad--prefix"])


def test_export_writes_over_no_readme_but_its_own(goldenapp, serve_handler, tmp_path):
    files = {file.name: file.read_text() for file in a_repo(tmp_path, [GOOD]).glob("*.*")}
    body = json.dumps({"name": "v1", "hash": "abc", "files": files}).encode()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(body)

    export = ("export", ".", "--project", "shop", "--server", serve_handler(Handler))
    for before, after in (("Ours", "Ours"), (f"Stale. {SIGNATURE}", files["README.md"])):
        (tmp_path / "README.md").write_text(before)
        result = goldenapp(*export, GOLDEN_TOKEN="token")
        assert (result.exit_code, (tmp_path / "README.md").read_text()) == (0, after)
        assert ("left as it is" in result.stderr) == (before == after)


@pytest.mark.parametrize(
    ("place", "code"), [("draft/x.jsonl", 1), ("Drafts/x.jsonl", 1), ("x.json", 0), ("more/x.jsonl", 0)]
)
def test_a_failing_case_is_run_or_said_to_be_left_out(goldenapp, tmp_path, place, code):
    file = a_repo(tmp_path, [GOOD]) / place
    file.parent.mkdir(exist_ok=True)
    file.write_text(json.dumps(a_case("bad")))
    result = goldenapp(*RUN)
    assert (result.exit_code, "is not run" in result.stderr) == (code, code == 0)


def test_drafts_behind_a_link_are_run_once(goldenapp, tmp_path):
    (elsewhere := tmp_path / "elsewhere").mkdir()
    (elsewhere / "x.jsonl").write_text(json.dumps(a_case("bad")))
    (elsewhere / "loop").symlink_to(elsewhere)
    (a_repo(tmp_path, [GOOD]) / "drafts/linked").symlink_to(elsewhere)
    assert goldenapp(*RUN).exit_code == 1


def test_a_release_named_by_its_file_is_enforced(goldenapp, tmp_path):
    folder = a_repo(tmp_path, [GOOD, KNOWN], drafts=[a_case("new")], enforce="bad")
    result = goldenapp("run", folder / "v1.jsonl", *RUN[2:])
    assert (result.exit_code, "drafts are not run (new)" in result.stderr) == (1, True)


@pytest.mark.parametrize(("deleted", "cases"), [("v1*", ""), ("v1.manifest.json", "v1.jsonl")])
def test_a_release_with_files_deleted_is_refused(goldenapp, tmp_path, deleted, cases):
    folder = a_repo(tmp_path, [GOOD], drafts=[a_case("new")])
    for file in folder.glob(deleted):
        file.unlink()
    assert goldenapp("run", folder / cases, *RUN[2:]).exit_code == 2
    assert goldenapp("prove", folder / cases).exit_code == 2
    assert goldenapp("verify", folder).exit_code == 1


@pytest.mark.parametrize("name", ["README.md", "NOTES.md", "CODEOWNERS", "drafts/notes.txt"])
def test_a_teams_own_prose_changes_nothing_whatever_its_encoding(goldenapp, tmp_path, name):
    (a_repo(tmp_path, [GOOD]) / name).write_bytes("Кейсы для агента поддержки".encode("cp1251"))
    result = goldenapp(*RUN)
    assert (result.exit_code, name in result.output) == (0, False)


@pytest.mark.parametrize("name", ["readme.jsonl", ".drafts/new.jsonl"])
def test_cases_under_a_harmless_name_are_warned_of(goldenapp, tmp_path, name):
    path = a_repo(tmp_path, [GOOD]) / name
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(a_case("bad")))
    assert "is not run" in goldenapp(*RUN).output


def test_a_drafts_folder_that_links_to_nothing_is_refused(goldenapp, tmp_path):
    (a_repo(tmp_path, [GOOD]) / "draft").symlink_to("gone")
    result = goldenapp(*RUN)
    assert (result.exit_code, "link to nothing" in result.output) == (2, True)
