"""The `goldenapp` command. Each subcommand is imported when it is asked for, so `run` never loads Django."""

import importlib
from importlib.util import find_spec
from typing import Any

import click

from goldenapp import __version__
from triage.core.errors import Refusal

BAD_INPUT = 2

#: Each command, and the module under `goldenapp.cli` that defines it.
COMMANDS = {
    "serve": "serve",
    "worker": "serve",
    "beat": "serve",
    "adduser": "adduser",
    "run": "run",
    "prove": "prove",
    "scan": "scan",
    "convert": "convert",
    "import-sessions": "import_sessions",
    "export": "releases",
    "verify": "releases",
    "send-drafts": "drafts",
    "check-prompts": "prompts",
    "comment": "comment",
    "migrate": "operate",
    "health": "operate",
    "backup": "operate",
    "restore": "operate",
}
#: What the goldenapp-runner distribution can do.
RUNNER_COMMANDS = ("run", "prove", "export", "verify", "send-drafts", "check-prompts", "comment")


def _has_server() -> bool:
    """An agent's environment may well have a Django of its own."""
    return all(find_spec(name) for name in ("goldenapp.settings", "django"))


def _missing(name: str) -> click.Command:
    def refuse() -> None:
        raise Refusal(f"`{name}` needs the full install of Golden, and this is the runner alone. Install goldenapp.")

    takes_anything = {"ignore_unknown_options": True, "allow_extra_args": True}
    return click.Command(name, takes_anything, refuse, short_help="(Needs the full install.)", add_help_option=False)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        if cmd_name not in RUNNER_COMMANDS and not _has_server():
            return _missing(cmd_name)
        module = importlib.import_module(f"goldenapp.cli.{COMMANDS[cmd_name]}")
        command: click.Command = getattr(module, cmd_name.replace("-", "_"))
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except Refusal as refusal:
            for line in str(refusal).splitlines():
                click.echo(f"error: {line}", err=True)
            ctx.exit(BAD_INPUT)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(__version__, prog_name="goldenapp")
def main() -> None:
    """Keep the golden test set for your AI agent."""
