import hashlib
import json

from tests.support.people import a_case
from tests.support.processes import environment, goldenapp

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
