"""The options of the commands that talk to a Golden server."""

import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

import click

from triage.core.errors import InvalidInput

if TYPE_CHECKING:
    from triage.clients.server import ServerClient

F = TypeVar("F", bound=Callable[..., Any])

DEFAULT_SERVER = "http://127.0.0.1:8000"


def server_options(command: F) -> F:
    project = click.option("--project", envvar="GOLDEN_PROJECT", show_envvar=True, metavar="SLUG")
    server = click.option("--server", default=DEFAULT_SERVER, envvar="GOLDEN_SERVER", show_envvar=True, metavar="URL")
    return project(server(command))


def server_at(url: str, project: str | None) -> "ServerClient":
    from triage.clients.server import ServerClient

    if not project:
        raise InvalidInput("name the project, with --project or GOLDEN_PROJECT")
    if not (token := os.environ.get("GOLDEN_TOKEN", "").strip()):
        raise InvalidInput("set GOLDEN_TOKEN to an API token; you can make one under Settings in Golden")
    if not (token.isascii() and token.isprintable()):
        raise InvalidInput("GOLDEN_TOKEN holds a character that no token has")
    if not url.lower().startswith(("http://", "https://")):
        raise InvalidInput("--server should be a URL that starts with https:// or http://")
    return ServerClient(url, project=project, token=token)
