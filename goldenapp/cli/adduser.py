"""`goldenapp adduser`: people and projects from the server's own command line."""

import click

from goldenapp.cli.server_options import DEFAULT_SERVER
from goldenapp.cli.startup import start_django


@click.command()
@click.argument("name")
@click.option("--project", required=True, metavar="SLUG", help="Made if it is new.")
@click.option(
    "--role",
    type=click.Choice(["viewer", "author", "reviewer", "admin"]),
    help="By default the role they have, or author.",
)
@click.option("--token", is_flag=True, help="Print a new API token as the last line.")
@click.option("--reset-password", is_flag=True, help="Print a link at which they choose a new password.")
def adduser(name: str, project: str, role: str | None, token: bool, reset_password: bool) -> None:
    """Add a user to a project, or change their role in it."""
    start_django()
    from django.conf import settings

    from triage.actions.people import enrol
    from triage.actions.tokens import create_token
    from triage.queries.people import password_path

    member = enrol(username=name, slug=project, role=role)
    click.echo(f"{member.user.username} is in {project} as {member.role}.")
    if reset_password or not member.user.has_usable_password():
        click.echo(f"They choose a password at {settings.PUBLIC_URL or DEFAULT_SERVER}{password_path(member.user)}")
    if token:
        click.echo(create_token(by=member, name="command line"))
