"""Every page and list at 100,000 sessions, 5,000 cases and 1,000,000 trials, and at a tenth of that.

    DATABASE_URL=postgres://postgres@127.0.0.1/postgres python benchmarks/scale.py

It makes a database of its own beside that one, and drops it. Each address gets 20 requests in turn, through the
whole of Django but not a socket; the figure is their 95th percentile, or the first one's time if that is over 1.5 s.
"""

import os
import sys
import tempfile
import threading
import time
from collections.abc import Callable

import django
import psycopg
from django.core.management import call_command
from servers import ROOT

SIZES = {"a tenth": (10_000, 500, 100_000), "full": (100_000, 5_000, 1_000_000)}
SEARCHES = [
    "/p/demo/sessions/?q=refund+colour",
    "/api/v1/projects/demo/sessions?q=refund+colour",
    "/p/demo/cases/?q=dispute",
]


def percentile_95(request: Callable[[], object]) -> float:
    def milliseconds() -> float:
        began = time.perf_counter()
        request()
        return (time.perf_counter() - began) * 1000

    if (warming := milliseconds()) > 1500:  # twenty more would say nothing new
        return warming
    return sorted(milliseconds() for _ in range(20))[18]


def measure() -> dict[str, dict[str, float]]:
    from seed import Seed

    from goldenapp.demo import agent, story
    from tests.support.crawl import lists_of, screens_of
    from tests.support.people import Person

    server = agent.Server(("127.0.0.1", 0), agent.Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    seed = Seed(story.tell(f"http://127.0.0.1:{server.server_port}"))
    person, times = Person("demo-engineer-b", "admin", slug="demo"), dict[str, dict[str, float]]()
    headers = {"Authorization": f"Bearer {person.token}"}
    for size, counts in SIZES.items():
        seed.grow_to(*counts)
        for name, address in (screens_of(person) | lists_of(person) | {one: one for one in SEARCHES}).items():
            times.setdefault(name, {})[size] = percentile_95(lambda to=address: person.web.get(to, headers=headers))
    return times


def main() -> None:
    sys.path.insert(0, str(ROOT))
    admin = psycopg.connect(os.environ["DATABASE_URL"], autocommit=True)
    name = f"golden_scale_{os.getpid()}"
    admin.execute(f"CREATE DATABASE {name}")
    os.environ["DATABASE_URL"] = f"{os.environ['DATABASE_URL'].rpartition('/')[0]}/{name}"
    os.environ.update(DJANGO_SETTINGS_MODULE="goldenapp.settings", GOLDEN_ALLOWED_HOSTS="testserver", REDIS_URL="")
    try:
        with tempfile.TemporaryDirectory() as os.environ["GOLDEN_DATA_DIR"]:
            django.setup()
            call_command("migrate", verbosity=0)
            times = measure()
    finally:
        admin.execute(f"DROP DATABASE {name} WITH (FORCE)")
    print(f"{'95th percentile, ms':70} a tenth    full")
    for route, at in sorted(times.items(), key=lambda item: -item[1].get("full", 0)):
        small, full = at.get("a tenth", 0), at.get("full", 0)
        misses = ["slow"] * (full > (300 if route in SEARCHES else 100)) + ["grows"] * (full > 2 * small > 0)
        print(f"{route:70} {small:7.0f} {full:7.0f}  {' '.join(misses)}")


if __name__ == "__main__":
    main()
