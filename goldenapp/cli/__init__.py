"""The `goldenapp` command. Each subcommand is imported when it is asked for, so `run` never loads Django."""

import importlib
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
    "convert": "convert",
    "import-sessions": "import_sessions",
    "export": "releases",
    "verify": "releases",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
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
