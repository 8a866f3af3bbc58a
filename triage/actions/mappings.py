"""Field mappings, saved for a project's next file."""

from django.db import transaction

from triage.actions.audit import record
from triage.core.errors import InvalidInput
from triage.formats.session_files.mappings import checked
from triage.models.people import Member, Role
from triage.models.session_imports import FieldMapping


@transaction.atomic
def save_mapping(*, by: Member, name: str, paths: dict[str, str]) -> FieldMapping:
    """It replaces one of the same name."""
    by.require(Role.AUTHOR)
    if not 0 < len(name := name.strip()) <= 100:
        raise InvalidInput("Give the mapping a name of up to 100 characters.")
    mapping, _ = by.project.field_mappings.update_or_create(name=name, defaults={"paths": checked(paths)})
    record(by, "mapping.saved", mapping.pk)
    return mapping


@transaction.atomic
def delete_mapping(*, by: Member, mapping: FieldMapping) -> None:
    by.require(Role.AUTHOR)
    record(by, "mapping.deleted", mapping.pk)
    mapping.delete()
