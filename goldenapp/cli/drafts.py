"""`goldenapp send-drafts`: the cases in `drafts/`, sent up for review."""

from pathlib import Path

import click

from goldenapp.cli import terminal
from goldenapp.cli.server_options import server_at, server_options
from triage.formats.release_files.golden_folder import load_drafts
from triage.formats.release_files.layout import is_drafts_folder
from triage.formats.reports.explanations import printable

_BATCH = 100


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(exists=True, file_okay=False, path_type=Path))
@server_options
def send_drafts(folder: Path, project: str | None, server: str) -> None:
    """Submit a golden folder's drafts for review. The API token comes from GOLDEN_TOKEN.

    Sending the same drafts again changes nothing. Exits 1 if the server refused one.
    """
    client = server_at(server, project)
    drafts = load_drafts(folder.resolve().parent if is_drafts_folder(folder.resolve()) else folder)
    terminal.warn(drafts.warnings)
    if not drafts.cases:
        click.echo(f"{folder} has no drafts to send.")
    refused = False
    for start in range(0, len(drafts.cases), _BATCH):
        body = {"cases": [case.to_json() for case in drafts.cases[start : start + _BATCH]]}
        for sent in client.request("POST", "/drafts", body)["items"]:
            click.echo(printable(f"{sent['id']}: {sent['detail']} {client.link(sent['path'])}".rstrip()))
            refused |= sent["outcome"] == "refused"
    raise SystemExit(1 if refused else 0)
