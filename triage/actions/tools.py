from django.db import transaction

from triage.actions.audit import record
from triage.actions.locks import lock
from triage.core.catalogue import Catalogue
from triage.models.people import Member, Role


@transaction.atomic
def import_tools(*, by: Member, catalogue: Catalogue) -> None:
    """Add these tools to the catalogue, or bring them up to date."""
    by.require(Role.REVIEWER)
    tools = lock(by.project).tools
    for tool in catalogue.values():
        known = {} if tool.writes is None else {"writes": tool.writes}
        tools.update_or_create(
            name=tool.name, defaults={"description": tool.description, "schema": tool.schema} | known
        )
    record(by, "tools.imported", "", count=len(catalogue))
