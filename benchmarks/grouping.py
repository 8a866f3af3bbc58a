"""How long a round of many flagged sessions takes to group, and how long its page takes meanwhile and after.

    python -m benchmarks.grouping SESSIONS.jsonl [COUNT]

The file's sessions are repeated up to COUNT (5,000), each time with a fifth of the user's words left out.
"""

import os
import random
import resource
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

import django

from triage.core.session import FlagData, SessionData
from triage.core.transcript import Message
from triage.formats.session_files.reader import read_sessions


def variants(path: Path, count: int) -> list[SessionData]:
    luck, originals = (
        random.Random(0),
        [one for one in read_sessions(path.read_bytes()) if isinstance(one, SessionData)],
    )

    def thinned(message: Message) -> Message:
        words = (word for word in message.text.split() if luck.random() > 0.2)
        return replace(message, content=" ".join(words)) if message.role == "user" else message

    return [
        SessionData(
            f"s{at}",
            replace(one.transcript, messages=(*map(thinned, one.transcript.messages),)),
            flags=(FlagData("other"),),
        )
        for at, one in enumerate(islice(cycle(originals), count))
    ]


@contextmanager
def timed(what: str) -> Iterator[None]:
    wall, cpu = time.perf_counter(), time.process_time()
    yield
    print(f"{what:<48}{time.perf_counter() - wall:7.2f} s  (CPU {time.process_time() - cpu:.2f} s)")


def golden(sessions: list[SessionData]) -> None:
    from django.core.management import call_command
    from django.test import Client

    from triage.actions.people import enrol
    from triage.actions.rounds import open_round
    from triage.actions.sessions import store_sessions
    from triage.core.redaction import RedactedSession
    from triage.jobs.tasks import work
    from triage.models.jobs import Job
    from triage.models.people import Role

    call_command("migrate", verbosity=0)
    member, browser = enrol(username="bench", slug="bench", role=Role.ADMIN), Client(SERVER_NAME="localhost")
    for start in range(0, len(sessions), 200):  # the data is public, and redaction is not what is timed
        store_sessions(
            by=member, sessions=[RedactedSession(one, origin=one.id) for one in sessions[start : start + 200]]
        )
    browser.force_login(member.user)
    browser.get("/p/bench/triage/")
    with timed("open the round, and show its page"):
        round_ = open_round(by=member)
        assert browser.get("/p/bench/triage/").status_code == 200
    with timed("read, group, match, rank and save"):
        work(Job.objects.get(name="group_round").pk)
    with timed("show the grouped round"):
        assert browser.get("/p/bench/triage/").status_code == 200
    assert round_.entries.count() == len(sessions)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    print(f"{round_.entries.count():,} sessions in {round_.groups.count()} groups; peak memory {peak} MB")


def scikit_learn(sessions: list[SessionData]) -> None:
    from sklearn.cluster import AgglomerativeClustering
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.metrics.pairwise import cosine_distances

    with timed("scikit-learn: TF-IDF and linkage, in memory"):
        texts = [" ".join(m.text for m in one.transcript.messages if m.role == "user") for one in sessions]
        distances = cosine_distances(TfidfVectorizer(sublinear_tf=True, stop_words="english").fit_transform(texts))
        AgglomerativeClustering(None, metric="precomputed", linkage="average", distance_threshold=0.6).fit(distances)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(
            DJANGO_SETTINGS_MODULE="goldenapp.settings", GOLDEN_DATA_DIR=folder, DATABASE_URL="", REDIS_URL=""
        )
        django.setup()
        many = variants(Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 5000)
        golden(many)
        scikit_learn(many)
