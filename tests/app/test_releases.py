import hashlib
import json
from datetime import timedelta

from django.utils import timezone

from tests.support.people import a_case
from tests.support.processes import environment, goldenapp
from triage.actions.runs import plan_release
from triage.formats.case_files.jsonl import read_cases
from triage.queries.release_changes import changes_between
from triage.queries.release_summaries import preview_summary, summary_between
from triage.queries.releases import get_release

ODD = {"z": 107505301260286111, "long key": 1e16, "a": -0.0, "text": "退款 ₹2,499 🙂"}


def released(team, name="v1"):
    return team.viewer.call("GET", f"/releases/{name}.jsonl").content


def test_a_release_has_the_same_bytes_on_any_database(team):
    team.approved({"expect": {"forbidden": ["x"]}, "entry_state": ODD, "input": "Hi", "id": "a"})
    team.approved({"id": "B", "input": "Hi", "expect": {"max_turns": 1}})
    team.submitted(a_case("unapproved"))
    made = team.author.post("/releases")
    assert released(team).decode() == (
        '{"id": "B", "version": 1, "severity": "medium", "input": "Hi", "expect": {"max_turns": 1}}\n'
        '{"id": "a", "version": 1, "severity": "medium", "input": "Hi", "entry_state": {"z": 107505301260286111, '
        '"long key": 1e+16, "a": -0.0, "text": "退款 ₹2,499 🙂"}, "expect": {"forbidden": ["x"]}}\n'
    )
    assert (made["name"], made["hash"]) == ("v1", hashlib.sha256(released(team)).hexdigest()[:12])


def test_an_edit_leaves_the_released_bytes_unchanged(team):
    team.approved(a_case())
    team.author.post("/releases")
    before = team.viewer.get("/releases/v1")["files"]
    team.author.put("/cases/refund-late", {"case": a_case(input="Changed."), "base_version": 1, "reason": "Clearer."})
    assert team.author.post("/releases")["name"] == "v1"
    team.author.post("/cases/refund-late/submit")
    team.approve("refund-late", 2)
    assert team.author.post("/releases")["name"] == "v2"
    assert team.viewer.get("/releases/v1")["files"] == before
    assert b"Changed." in released(team, "v2")


def test_the_manifest_names_approvers_reasons_and_the_policy(team):
    team.approved(a_case())
    team.approved(a_case("old"))
    team.author.post("/cases/old/retirement", {"reason": "Feature removed.", "successor": "refund-late"})
    team.approve("old", subject="retirement")
    team.author.post("/releases")
    files = team.viewer.get("/releases/v1")["files"]
    manifest = json.loads(files["v1.manifest.json"])
    assert (manifest["format"], manifest["review_policy"]["team_size"]) == (1, "team")
    assert [(c["id"], c["approvers"]) for c in manifest["cases"]] == [("refund-late", ["other", "reviewer"])]
    assert [(c["id"], c["reason"], c["successor"]) for c in manifest["retired"]] == [
        ("old", "Feature removed.", "refund-late")
    ]
    assert json.loads(files["v1_deprecated.jsonl"])["id"] == "old"
    assert all(hashlib.sha256(files[name].encode()).hexdigest() == hashed for name, hashed in manifest["files"].items())


def test_there_is_no_release_of_nothing(team):
    team.submitted(a_case())
    assert team.author.call("POST", "/releases").status_code == 409
    assert team.viewer.call("GET", "/releases/v1.jsonl").status_code == 404


def test_export_writes_the_newest_release_and_verify_notices_a_changed_byte(live_server, team, tmp_path):
    team.approved(a_case())
    team.author.post("/releases")
    command = ("export", tmp_path, "--project", "shop", "--server", live_server.url)
    assert "401" in goldenapp(*command, env=environment(GOLDEN_TOKEN="wrong")).stderr
    assert goldenapp(*command, env=environment(GOLDEN_TOKEN=team.viewer.token)).returncode == 0
    assert (tmp_path / "v1.jsonl").read_bytes() == released(team)
    assert goldenapp("verify", tmp_path).returncode == 0
    (tmp_path / "v1.jsonl").write_bytes(released(team).replace(b"7", b"8"))
    assert goldenapp("verify", tmp_path).returncode == 1


def revised(team, case, version=2):
    team.author.put(f"/cases/{case['id']}", {"case": case, "base_version": version - 1, "reason": "Too strict."})
    team.author.post(f"/cases/{case['id']}/submit")


def retired(team, case_id):
    team.author.post(f"/cases/{case_id}/retirement", {"reason": "Feature removed."})
    team.approve(case_id, subject="retirement")


def ids(text):
    return [json.loads(line)["id"] for line in text.splitlines()]


def marked(team, case_id, days):
    until = (timezone.now() + timedelta(days)).date().isoformat()
    team.author.post(f"/cases/{case_id}/known-failure", {"reason": "Soon.", "until": until})
    team.approve(case_id, subject="known_failure")


def unsigned(preview):
    told = ("id", "version", "title", "reason", "changes")
    return preview | {
        kind: [[one.get(name) for name in told] for one in preview[kind]] for kind in ("added", "changed", "retired")
    }


def test_a_screen_s_summary_says_what_the_files_say_and_counts_what_it_leaves_out(team, monkeypatch):
    for key in ("loose", "old", "marked", "renewed", "lifted", "still-marked", "contested"):
        team.approved(a_case(key))
    for key in ("renewed", "lifted", "still-marked"):
        marked(team, key, 3)
    team.author.post("/releases")
    revised(team, a_case("loose", expect={"max_turns": 9}))
    team.approve("loose", 2)
    retired(team, "old")
    marked(team, "marked", 3)
    marked(team, "renewed", 9)
    team.author.ok("DELETE", "/cases/lifted/known-failure")
    team.admin.review("contested", "dispute", comment="No.")
    team.admin.post("/tools", [{"name": "lookup", "input_schema": {"type": "object"}}])
    for key in ("new-a", "new-b", "new-c"):
        team.approved(a_case(key))
    team.submitted(a_case("waiting"))

    preview = preview_summary(team.viewer.member).to_json()
    assert unsigned(preview) == unsigned(team.viewer.get("/release-preview"))
    assert [one["id"] for one in preview["changed"]] == ["loose", "marked", "renewed", "lifted"]
    assert (preview["disputed"], len(preview["others"])) == (["contested"], 1)
    team.author.post("/releases")
    marked(team, "marked", 30)
    first, second = (get_release(team.project, name) for name in ("v1", "v2"))
    for pair in ((None, first), (first, second), (second, first)):
        assert summary_between(*pair).to_json() == changes_between(*pair).to_json()

    monkeypatch.setattr("triage.queries.release_summaries.SHOWN", 1)
    short, whole = (team.viewer.web.get(f"/p/shop/releases/v2/changes/{query}").text for query in ("", "?all=1"))
    assert ("And 2 more." in short, "new-c" in short, "new-c" in whole) == (True, False, True)


def test_the_preview_tells_what_the_next_release_changes_and_a_comparison_agrees(team):
    for key in ("loose", "renamed", "old", "waiting"):
        team.approved(a_case(key))
    team.author.post("/releases")
    assert not team.viewer.get("/release-preview")["is_new"]
    assert "Nothing has changed since v1" in team.viewer.web.get("/p/shop/releases/preview/").content.decode()
    for case in (a_case("loose", expect={"max_turns": 9}), a_case("renamed", title="<b>")):
        revised(team, case)
        team.approve(case["id"], 2)
    retired(team, "old")
    team.approved(a_case("new"))
    revised(team, a_case("waiting", title="Not yet"))
    team.submitted(a_case("contested"))
    team.reviewer.review("contested", "dispute", comment="No.")

    preview = team.viewer.get("/release-preview")
    assert [(one["id"], one["loosens"]) for one in preview["changed"]] == [("loose", True), ("renamed", False)]
    assert [[one["id"] for one in preview[kind]] for kind in ("added", "retired", "removed")] == [["new"], ["old"], []]
    assert [(one["id"], one["state"]) for one in preview["held_back"]] == [
        ("waiting", "in_review"),
        ("contested", "disputed"),
    ]
    assert {one["state"] for one in team.other_reviewer.get("/release-preview")["held_back"]} == {"in_review"}
    page = team.viewer.web.get("/p/shop/releases/preview/").content.decode()
    assert "1 changed case could let more through" in page and "&lt;b&gt;" in page and "Held back" in page

    assert team.author.post("/releases")["name"] == preview["name"] == "v2"
    assert team.viewer.get("/releases/v2/changes").items() <= preview.items()
    assert [one["id"] for one in team.viewer.get("/releases/v1/changes?since=v2")["removed"]] == ["new"]
    assert "Feature removed." in team.viewer.web.get("/p/shop/releases/v2/changes/").content.decode()


def test_variants_are_released_under_their_parent_and_retire_with_it(team):
    team.approved(a_case(variants={"prefixes": ["hi,"], "noise": ["uppercase"], "swaps": [{"from": 7, "to": 12}]}))
    team.approved(a_case("other"))
    team.author.post("/releases")
    files = team.viewer.get("/releases/v1")["files"]
    assert ids(files["v1.jsonl"]) == ["other", "refund-late"]
    assert hashlib.sha256(files["v1_synth.jsonl"].encode()).hexdigest()[:12] == "1396817e8842"
    assert [planned.version.case.key for planned in plan_release(get_release(team.project, "v1")).cases[2:]] == [
        "refund-late"
    ] * 3
    retired(team, "refund-late")
    team.author.post("/releases")
    assert team.viewer.get("/releases/v2")["files"]["v2_synth.jsonl"] == ""
    assert team.viewer.get("/releases/v1")["files"] == files


def test_a_case_imported_with_a_parent_is_released_and_stands_alone_if_that_is_no_original(team):
    parents = {"orphan": "missing", "selfish": "selfish", "ping": "pong", "pong": "ping", "child": "root", "root": ""}
    for key, parent in parents.items():
        team.approved(a_case(key, parent=parent))
    team.author.post("/releases")
    cases = [json.loads(line) for line in released(team).splitlines()]
    assert {case["id"]: case.get("parent") for case in cases} == dict.fromkeys(parents) | {"child": "root"}
    assert len(plan_release(get_release(team.project, "v1")).cases) == len(parents)


def test_the_readme_lists_intents_and_rules_and_says_that_a_judge_is_needed(team):
    team.approved(a_case(intent="refund | <late>", variants={"prefixes": ["urgent:"]}))
    team.approved(a_case("judged", expect={"criteria": [{"id": "kind", "text": "It is kind."}]}))
    team.author.post("/releases")
    files = team.viewer.get("/releases/v1")["files"]
    readme = files["README.md"]
    assert r"| refund \| \<late\> | 1 |" in readme and "| Begins with “urgent:” | 1 |" in readme
    [example] = [line for line in readme.splitlines() if line.startswith("    {")]
    assert read_cases(example.encode()).cases
    assert json.loads(files["v1.manifest.json"])["needs_judge"] == ["judged"]
    for text in (readme, team.viewer.web.get("/p/shop/releases/v1/").content.decode()):
        assert "needs a judge for 1 case" in text
