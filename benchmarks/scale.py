"""Every page and list at 100,000 sessions, 5,000 cases and 1,000,000 trials, and at a tenth of that.

    DATABASE_URL=postgres://postgres@127.0.0.1/postgres REDIS_URL=redis://127.0.0.1 python benchmarks/scale.py

It makes two databases beside that one, serves each with `goldenapp serve`, and drops them afterwards. Each address is
asked of the two servers by turns, over HTTP.
"""

import os
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

import django
import psycopg
from django.core.management import call_command
from django.db import connection
from servers import ROOT, Server, serving

FULL = {"sessions": 100_000, "cases": 5_000, "trials": 1_000_000}
REQUESTS = 40
PAGE, API = "/p/demo", "/api/v1/projects/demo"
#: Words in most sessions, in a tenth of them, in few, and two common ones that are never together.
WORDS = ("order", "refund+colour", "thermostat+gift", "colour+exchange")
SEARCHES = [f"{path}?q={words}" for path in (f"{PAGE}/sessions/", f"{API}/sessions") for words in WORDS]
SEARCHES += [f"{PAGE}/cases/?q=dispute"]
FILTERED = [
    f"{PAGE}/sessions/?flagged=true",
    f"{PAGE}/sessions/?flag=complaint&tool=issue_refund",
    f"{PAGE}/sessions/?page=200",
    f"{API}/sessions?flagged=true",
    f"{PAGE}/cases/?severity=high&result=pass",
    f"{PAGE}/cases/?page=15",
    f"{PAGE}/settings/audit/?action=approved",
]


@dataclass
class Size:
    database: str
    #: By route, so that the two sizes can be set side by side.
    addresses: dict[str, str]
    headers: dict[str, str]


def url_of(database: str) -> str:
    return f"{os.environ['DATABASE_URL'].rpartition('/')[0]}/{database}"


def seed(admin: psycopg.Connection, tenth: str, full: str) -> list[Size]:
    from seed import Seed

    from goldenapp.demo import agent, story
    from tests.support.crawl import lists_of, screens_of
    from tests.support.people import Person

    call_command("migrate", verbosity=0)
    scripted = agent.Server(("127.0.0.1", 0), agent.Handler)
    threading.Thread(target=scripted.serve_forever, daemon=True).start()
    project = Seed(story.tell(f"http://127.0.0.1:{scripted.server_port}"))
    person = Person("admin", "admin", slug="demo")  # who has reviewed nothing, and so has the fullest inbox
    cookie = person.web.cookies.output(attrs=[], header="")
    headers, sizes = {"Authorization": f"Bearer {person.token}", "Cookie": cookie.strip()}, []
    for database, share in ((tenth, 10), (full, 1)):
        project.grow_to(**{name: count // share for name, count in FULL.items()})
        addresses = screens_of(person) | lists_of(person) | {one: one for one in (*SEARCHES, *FILTERED)}
        sizes.append(Size(database, addresses | project.largest(), headers))
        print(f"{database}: {project.census()}", flush=True)
        if database != full:
            connection.close()
            admin.execute("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = %s", [full])
            admin.execute(f"CREATE DATABASE {database} TEMPLATE {full}")
    return sizes


def milliseconds(server: Server, size: Size, route: str) -> float:
    began = time.perf_counter()
    server.send(size.addresses[route], headers=size.headers)
    return (time.perf_counter() - began) * 1000


def measure(sizes: list[Size]) -> None:
    print(f"{'95th percentile, ms':64}a tenth   full  ratio")
    with ExitStack() as stack:
        servers = [(stack.enter_context(serving(DATABASE_URL=url_of(size.database))), size) for size in sizes]
        routes = [route for route in sizes[1].addresses if route and route in sizes[0].addresses]
        # Route by route within each pass, so that no answer profits from the same request just before it.
        passes = [[[milliseconds(*one, route) for one in servers] for route in routes] for _ in range(REQUESTS + 1)]
    for at, route in enumerate(routes):
        small, large = (sorted(one[at][side] for one in passes[1:])[REQUESTS * 95 // 100 - 1] for side in (0, 1))
        misses = ["slow"] * (large >= (300 if route in SEARCHES else 150)) + ["grows"] * (large > 2 * small)
        print(f"{route:64}{small:7.0f}{large:7.0f}{large / small:7.2f}  {' '.join(misses)}")


@contextmanager
def databases(admin: psycopg.Connection) -> Iterator[tuple[str, str]]:
    tenth, full = (f"golden_scale_{os.getpid()}_{size}" for size in ("tenth", "full"))
    admin.execute(f"CREATE DATABASE {full}")
    try:
        yield tenth, full
    finally:
        for name in (tenth, full):
            admin.execute(f"DROP DATABASE IF EXISTS {name} WITH (FORCE)")


def main() -> None:
    sys.path.insert(0, str(ROOT))
    admin = psycopg.connect(os.environ["DATABASE_URL"], autocommit=True)
    with databases(admin) as (tenth, full), tempfile.TemporaryDirectory() as folder:
        os.environ.update(DATABASE_URL=url_of(full), GOLDEN_DATA_DIR=folder, GOLDEN_REDIS_PREFIX=f"{full}:")
        os.environ.update(DJANGO_SETTINGS_MODULE="goldenapp.settings", GOLDEN_ALLOWED_HOSTS="testserver")
        django.setup()
        measure(seed(admin, tenth, full))


if __name__ == "__main__":
    main()
