"""With one part frozen, stopped or full, the rest answers and says what is wrong, and nothing is lost."""

import http.client
import json
import re
import resource
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack, closing

import psycopg
import pytest
import requests

from goldenapp.web_server import CONNECTIONS, THREADS
from tests.support.own_servers import frozen, postgres_server, redis_server
from tests.support.processes import Site, environment, free_port, goldenapp, wait_for
from tests.support.spans import a_turn, otlp_json

pytestmark = pytest.mark.standalone

API = "/api/v1/projects/shop"


class Visitor:
    """An admin with a browser and a token. A request that hangs fails the test."""

    def __init__(self, site):
        self.site, self.client = site, requests.Session()
        self.client.trust_env = False
        said = goldenapp("adduser", "admin", "--project", "shop", "--role", "admin", "--token", env=site.env).stdout
        self.client.headers["Authorization"] = f"Bearer {said.split()[-1]}"
        link = re.search(r"/password/\S+", said)[0]
        self.get(link)
        self.post(link, data={"password": "a long phrase", "csrfmiddlewaretoken": self.client.cookies["golden_csrf"]})

    def get(self, path):
        return self.client.get(self.site.url + path, timeout=30)

    def post(self, path, **body):
        return self.client.post(self.site.url + path, timeout=30, **body)

    def send_spans(self, conversation):
        spans = otlp_json(a_turn("Where?", "Friday.", conversation=conversation))
        return self.post("/v1/traces", data=spans, headers={"Content-Type": "application/json"})

    def has_session(self, key):
        return self.get(f"{API}/sessions/{key}").ok

    def all_is_well(self):
        return self.get("/healthz/all").ok


@pytest.fixture(scope="module")
def several(tmp_path_factory):
    """Web, a worker and beat, on a PostgreSQL and a Redis of their own."""
    with ExitStack() as stack:
        port, postgres = free_port(), stack.enter_context(postgres_server())
        redis = stack.enter_context(redis_server("--port", port))
        site = Site(tmp_path_factory.mktemp("several"), stack)
        site.postgres, site.redis = postgres, redis
        site.env |= {"DATABASE_URL": postgres.url, "REDIS_URL": f"redis://127.0.0.1:{port}/0"}
        site.env["GOLDEN_DATABASE_TIMEOUT"] = "8"
        site.visitor = Visitor(site.start())
        wait_for(site.visitor.all_is_well)
        yield site


def test_with_redis_frozen_pages_and_health_say_so_and_work_waits_for_it(several):
    visitor = several.visitor
    with frozen(several.redis):
        assert visitor.send_spans("live").status_code == 200
        assert visitor.post(f"{API}/imports", json={"id": "filed", "final": "Hi"}).status_code == 202
        assert "Redis is not answering" in visitor.get("/p/shop/").text
        health = visitor.get("/healthz")
        assert (health.status_code, health.json()["broker"]) == (200, "down")
        assert health.json()["oldest_waiting_job"]
        assert not visitor.all_is_well()
    wait_for(lambda: visitor.has_session("live") and visitor.has_session("filed"))
    wait_for(visitor.all_is_well)
    assert "Redis" not in visitor.get("/p/shop/").text


def test_a_worker_frozen_inside_a_transaction_loses_its_locks_and_its_job(several):
    visitor, rows, [first] = several.visitor, several.postgres.rows, several.workers
    with ExitStack() as stack:
        with frozen(first):
            upload = visitor.post(f"{API}/imports", json={"id": "taken-over", "final": "Hi"}).json()["id"]
            gate = stack.enter_context(psycopg.connect(several.postgres.url))
            gate.execute("LOCK triage_session")
        # The worker has locked its job and the project, and waits here to store the session.
        wait_for(lambda: rows("SELECT 1 FROM pg_locks WHERE NOT granted AND relation = 'triage_session'::regclass"))
        stack.enter_context(frozen(first))
        gate.rollback()
        several.spawn("worker", "--concurrency=1")

        pool, session = stack.enter_context(ThreadPoolExecutor(THREADS)), {"id": "meanwhile", "final": "Hi"}
        writes = [pool.submit(visitor.post, f"{API}/sessions", json=session) for _ in range(THREADS)]
        wait_for(lambda: len(rows("SELECT 1 FROM pg_locks WHERE NOT granted")) >= THREADS)
        assert visitor.get("/healthz").status_code == 200
        assert not any(write.done() for write in writes)
        assert visitor.get("/p/shop/").status_code == 200
        refused = next(as_completed(writes)).result()
        assert (refused.status_code, "held this data" in refused.json()["detail"]) == (503, True)
        # To spare the wait, its lease and its heartbeat are aged. The first has to wait for the frozen lock.
        rows("UPDATE triage_job SET lease_until = now() WHERE name = 'import_sessions' RETURNING 1")
        rows(f"UPDATE triage_heartbeat SET seen_at = seen_at - interval '1m' WHERE process = {first.pid} RETURNING 1")
        wait_for(lambda: visitor.get(f"{API}/imports/{upload}").json()["status"] == "finished")
        assert "1 worker stopped answering" in visitor.get("/healthz").json()["problems"][0]
        assert "1 worker stopped answering" in visitor.get("/p/shop/").text
    wait_for(lambda: "failed on attempt" in several.log.read_text())
    assert visitor.get(f"{API}/imports/{upload}").json()["created"] == 1
    assert visitor.post(f"{API}/sessions", json=session).status_code == 200


def test_with_the_database_down_each_client_is_told_in_its_own_form(several):
    visitor = several.visitor
    several.postgres.stop()
    try:
        api, page, health = (visitor.get(path) for path in (f"{API}/cases", "/p/shop/", "/healthz"))
        spans = visitor.send_spans("later")
    finally:
        several.postgres.start()
    assert [answer.status_code for answer in (api, page, health, spans)] == [503] * 4
    assert "database is not answering" in api.json()["detail"]
    assert api.headers["Retry-After"]
    assert "<p>The database is not answering" in page.text
    assert health.json()["database"] == "down"
    assert visitor.get(f"{API}/cases").status_code == 200


@pytest.fixture(scope="module")
def alone(tmp_path_factory):
    with ExitStack() as stack:
        site = Site(tmp_path_factory.mktemp("alone"), stack)
        site.env |= {"DATABASE_URL": "", "REDIS_URL": ""}
        site.visitor = Visitor(site.start())
        yield site


def test_idle_clients_make_room_for_new_ones(alone):
    with ExitStack() as stack:
        for _ in range(CONNECTIONS + 100):
            client = stack.enter_context(closing(http.client.HTTPConnection("127.0.0.1", alone.port, timeout=30)))
            client.request("GET", "/static/logo.svg")
            answer = client.getresponse()
            assert (answer.status, bool(answer.read())) == (200, True)


@pytest.mark.skipif(sys.platform != "linux", reason="it limits the size of another process's files")
def test_with_no_room_on_disk_writes_are_refused_in_words_and_reading_goes_on(alone):
    visitor, unlimited = alone.visitor, resource.RLIM_INFINITY
    resource.prlimit(alone.server.pid, resource.RLIMIT_FSIZE, (4096, unlimited))
    small = visitor.post(f"{API}/sessions", json={"id": "s1", "final": "Hi"})
    large = visitor.post(f"{API}/imports", data=b" " * (4 * 2**20 + 1))  # which the web server keeps on disk
    for answer in (small, large):
        assert (answer.status_code, "disk is full" in answer.json()["detail"]) == (503, True)
    assert visitor.send_spans("later").status_code == 503
    assert (visitor.get("/healthz").json()["database"], visitor.all_is_well()) == ("full", False)
    page = visitor.get("/p/shop/")
    assert (page.status_code, "disk is full" in page.text) == (200, True)
    resource.prlimit(alone.server.pid, resource.RLIMIT_FSIZE, (unlimited, unlimited))
    assert visitor.post(f"{API}/sessions", json={"id": "s1", "final": "Hi"}).json()["created"] == 1


REACH_REDIS = """
import json
from goldenapp.cli.startup import start_django
start_django(migrate=False)
from triage.actions.jobs import _wake
from triage.queries.outages import redis_failed
from triage.views.limits import within
woken = _wake(1, "store_spans")
redis_failed.forget()
within("1/hour", "someone")
print(json.dumps([woken, not redis_failed]))
"""


def test_redis_over_tls_must_have_a_trusted_certificate_for_its_name(tmp_path):
    certificate, key, port = tmp_path / "redis.pem", tmp_path / "redis.key", free_port()
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(["openssl", *request.split(), "-out", certificate, "-keyout", key], check=True, capture_output=True)

    def reaches(host, ca_file):
        """As the broker, and as the rate limit's store."""
        env = environment(REDIS_URL=f"rediss://{host}:{port}/0", GOLDEN_CA_FILE=str(ca_file))
        return json.loads(subprocess.check_output([sys.executable, "-c", REACH_REDIS], env=env))

    tls = ("--tls-port", port, "--tls-cert-file", certificate, "--tls-key-file", key, "--tls-auth-clients", "no")
    with redis_server("--port", 0, *tls):
        assert reaches("127.0.0.1", certificate) == [True, True]
        assert reaches("127.0.0.1", "") == [False, False]
        assert reaches("localhost", certificate) == [False, False]
