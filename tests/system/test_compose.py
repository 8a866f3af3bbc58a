"""docker-compose.yml's own commands and health checks, run as processes on loopback."""

import re
import secrets
import subprocess

import psycopg
import pytest
from ruamel.yaml import YAML

from goldenapp.environment import port_range
from tests.support.agents import careless
from tests.support.people import a_case
from tests.support.processes import GOLDENAPP, goldenapp, wait_for
from tests.support.shared import ROOT

SERVICES = YAML(typ="safe").load(ROOT / "docker-compose.yml")["services"]


def filled(value, given):
    return re.sub(r"\$\{(\w+):([?-])([^}]*)}", lambda m: given[m[1]] if m[2] == "?" else m[3], str(value))


@pytest.mark.standalone
def test_no_secret_has_a_default_and_nothing_runs_as_root():
    text = (ROOT / "docker-compose.yml").read_text()
    assert set(re.findall(r"\$\{(?:GOLDEN_SECRET_KEY|POSTGRES_PASSWORD)(..)", text)) == {":?"}
    assert not any("ports" in SERVICES[name] for name in ("db", "redis"))
    assert re.findall(r"^USER (\w+)", (ROOT / "Dockerfile").read_text(), re.MULTILINE) == ["golden"]


@pytest.mark.standalone
def test_every_process_reads_the_env_file_and_the_adapters_port_is_left_free():
    for name in ("migrate", "web", "worker", "beat"):
        assert [entry["path"] for entry in SERVICES[name]["env_file"]] == [".env"]
    [published] = SERVICES["worker"]["ports"]
    _, outside, inside = filled(published, {}).split(":")
    assert outside == inside == filled(SERVICES["worker"]["environment"]["GOLDEN_TOOLS_PORTS"], {})
    assert 8100 not in port_range(outside)


def test_the_services_start_become_healthy_run_a_case_and_stop_cleanly(site, serve_agent):
    if not site.env.get("REDIS_URL"):
        pytest.skip("the compose file is for PostgreSQL and Redis: set DATABASE_URL and REDIS_URL")
    given = {"GOLDEN_SECRET_KEY": secrets.token_hex(32), "POSTGRES_PASSWORD": "unused"}
    here = {name: site.env[name] for name in ("DATABASE_URL", "REDIS_URL", "GOLDEN_DATA_DIR")}
    here |= {"GOLDEN_PORT": str(site.port), "GOLDEN_HOST": "127.0.0.1", "GOLDEN_TOOLS_HOST": "127.0.0.1"}
    site.env |= {name: filled(value, given) for name, value in SERVICES["web"]["environment"].items()} | here

    def is_healthy(name):
        return subprocess.run([*GOLDENAPP, *SERVICES[name]["healthcheck"]["test"][2:]], env=site.env).returncode == 0

    assert goldenapp(*SERVICES["migrate"]["command"][1:], env=site.env).returncode == 0
    assert not is_healthy("worker")
    processes = {name: site.spawn(*SERVICES[name]["command"][1:]) for name in ("web", "worker", "beat")}
    for name in processes:
        wait_for(lambda name=name: is_healthy(name))

    token = site.token("admin", "admin")
    site.api(token, "POST", "/cases", a_case())
    site.api(token, "POST", "/agents", {"name": "agent", "url": serve_agent(careless)})
    run_id = site.api(token, "POST", "/runs", {"agent": "agent", "cases": ["refund-late"]})["id"]
    assert wait_for(lambda: site.api(token, "GET", f"/runs/{run_id}").get("gate")) == "red"
    for process in processes.values():
        process.terminate()
    assert [process.wait(30) for process in processes.values()] == [0, 0, 0]
    with psycopg.connect(site.env["DATABASE_URL"]) as database:  # so nobody is told that a worker stopped answering
        assert database.execute("SELECT 1 FROM triage_heartbeat WHERE kind = 'worker'").fetchall() == []
