"""`goldenapp serve`, `worker` and `beat`: the long-running processes."""

import os
import signal
import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

import click

from goldenapp.cli.startup import start_django
from triage.core.errors import Refusal


@click.command()
@click.option("--demo", is_flag=True, help="Add a demo project with a scripted agent, and one-click sign-in.")
@click.option("--host", default="127.0.0.1", envvar="GOLDEN_HOST")
@click.option("--port", type=click.IntRange(0, 65535), default=8000, envvar="GOLDEN_PORT")
def serve(demo: bool, host: str, port: int) -> None:
    """Migrate the database and serve the app. With no REDIS_URL, this process runs the jobs too."""
    _set_environment(demo=demo, host=host)
    start_django()
    from django.conf import settings

    from goldenapp.web_server import web_server
    from goldenapp.wsgi import application

    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with ExitStack() as stack:
        listener = stack.enter_context(_bound(host, port))
        stack.enter_context(_showing_key())
        if demo:
            from goldenapp.demo.start import running_demo

            click.echo("Preparing the demo. The first start plays two months of its past, and takes some seconds.")
            click.echo(f"The demo's agent is at {stack.enter_context(running_demo())}/v1, and its fix at /v2.")
        if not settings.REDIS_URL:
            from goldenapp.embedded import embedded_beat, embedded_worker

            stack.enter_context(embedded_worker())
            stack.enter_context(embedded_beat())
        server = web_server(application, listener)
        _announce(host, listener.getsockname()[1])
        server.run()


@contextmanager
def _showing_key() -> Iterator[None]:
    """The web process's heartbeat, by which workers know that they have its secret key."""
    from django.db import Error

    from triage.actions.heartbeats import show_alive
    from triage.jobs.heartbeats import keep_alive
    from triage.models.heartbeats import Heartbeat

    with suppress(Error):  # a full disk must not keep the server from saying so
        show_alive(Heartbeat.WEB)  # before any job is tried, since the key may have changed
    ended = threading.Event()
    threading.Thread(target=keep_alive, args=(Heartbeat.WEB, ended), daemon=True).start()
    try:
        yield
    finally:
        ended.set()


def _set_environment(*, demo: bool, host: str) -> None:
    """Hand the command's options to the settings, which read the environment when Django starts."""
    os.environ["GOLDEN_DEMO"] = "true" if demo else "false"
    allowed = os.environ.get("GOLDEN_ALLOWED_HOSTS", "")
    os.environ["GOLDEN_ALLOWED_HOSTS"] = f"{allowed} {_host_in_url(host)}".strip()


def _host_in_url(host: str) -> str:
    """The name by which a browser on this machine reaches a server that listens on `host`."""
    if host in ("0.0.0.0", "::"):
        return "127.0.0.1"
    if ":" in host:
        return f"[{host}]"
    return host


def _bound(host: str, port: int) -> socket.socket:
    """Bound at once, so that a taken port is reported before any slow start-up work."""
    listener = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind((host, port))
        listener.listen()  # until then another socket, such as the demo agent's, could still take the port
    except OSError as error:
        listener.close()
        raise Refusal(f"cannot listen on {host}:{port} ({error.strerror}); choose another with --port") from None
    return listener


def _announce(host: str, port: int) -> None:
    from django.conf import settings

    from triage.queries.people import setup_path

    url = settings.PUBLIC_URL or f"http://{_host_in_url(host)}:{port}"
    click.echo(f"Golden is at {url} (data in {settings.DATA_DIR})")
    if settings.DEMO:
        click.echo("Demo mode: anyone who can open that address can sign in to the demo project.")
    elif path := setup_path():
        click.echo(f"Open this one-time link to make the first admin:\n  {url}{path}")


def _celery(*arguments: str) -> None:
    start_django(migrate=False)
    from django.conf import settings

    from goldenapp.celery import app

    if not settings.REDIS_URL:
        raise Refusal("set REDIS_URL; without it, `goldenapp serve` runs the jobs itself")
    app.start(list(arguments))


@click.command()
@click.option("--concurrency", type=click.IntRange(1), default=4, help="Jobs at once, not counting runs.")
@click.option(
    "--queue",
    "queues",
    type=click.Choice(["celery", "runs"]),
    multiple=True,
    help="Take only runs, or only the other jobs (celery). Left out, it takes both.",
)
def worker(concurrency: int, queues: tuple[str, ...] = ()) -> None:
    """Run jobs from Redis. Start as many workers as you need."""
    only = [f"--queues={','.join(queues)}"] if queues else []
    _celery("worker", f"--concurrency={concurrency}", *only, "--without-gossip", "--without-mingle")


@click.command()
def beat() -> None:
    """Keep the clock: start what is due, and re-send lost jobs. Start one."""
    _celery("beat")
