"""Looking for a text in a project's rows. The tables come from the models, so a new feature's are read too."""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any

from django.apps import apps
from django.db.models import CharField, Model, Q, QuerySet, TextField
from django.db.models.functions import Cast

from triage.core.redaction.selection import Hiding, remember
from triage.core.redaction.stand_ins import StandIns
from triage.core.values import dumps
from triage.models.projects import Project

#: Shorter columns hold codes and hashes.
_SHORTEST_COLUMN = 100
_FEWEST_TO_SIFT_BY = 3


class Needle:
    """A text to look for just as hand redaction would: as whole words, in any case of letters."""

    def __init__(self, text: str, stand_ins: StandIns) -> None:
        remember(text, stand_ins)  # refuses one that is too short or too long
        self.text = text
        # Columns are read as they are stored, where JSON has escaped any quote or line break.
        self._hidings = [Hiding(spelling, stand_ins) for spelling in {text, dumps(text)[1:-1]}]

    def is_in(self, stored: str | None) -> bool:
        return stored is not None and any(hiding.text(stored) != stored for hiding in self._hidings)

    def sift(self, column: str) -> Q:
        """Lets through every row that may hold it. The databases agree on the case of ASCII letters only."""
        plain = max(re.findall(r"[a-zA-Z0-9]+", self.text), key=len, default="")
        if len(plain) >= _FEWEST_TO_SIFT_BY:
            return Q(**{f"{column}__icontains": plain})
        word = max(re.findall(r"[^\W_]+", self.text), key=len)
        condition = Q()
        for spelling in {word, word.lower(), word.upper(), word.capitalize()}:
            condition |= Q(**{f"{column}__contains": spelling})
        return condition


def text_columns(model: type[Model]) -> list[str]:
    """Not those that are encrypted."""
    columns = []
    for field in model._meta.concrete_fields:
        is_name = isinstance(field, CharField) and (field.max_length or 0) >= _SHORTEST_COLUMN
        if (is_name or field.get_internal_type() == "TextField") and not field.name.startswith("sealed"):
            columns.append(field.name)
    return columns


def path_to(model: type[Model], owner: type[Model]) -> str | None:
    """The look-up that leads from a row to the `owner` that it cannot be without, if there is one."""
    waiting, seen = deque([(model, "")]), {model}
    while waiting:
        here, path = waiting.popleft()
        if here is owner:
            return f"{path}pk"
        for field in here._meta.concrete_fields:
            parent = field.related_model
            if isinstance(parent, type) and not field.null and parent not in seen:
                seen.add(parent)
                waiting.append((parent, f"{path}{field.name}__"))
    return None


def tables_of(project: Project) -> Iterator[QuerySet[Any]]:
    """The project's rows in each table that can hold text."""
    for model in apps.get_app_config("triage").get_models():
        if text_columns(model) and (path := path_to(model, Project)):
            yield model._base_manager.filter(**{path: project.pk})


def holding(rows: QuerySet[Any], needle: Needle, give: str = "pk", columns: Sequence[str] = ()) -> Iterator[Any]:
    """The `give` of the rows that hold it, each once, the newest row first. By default every column is read."""
    stored = {f"stored_{name}": Cast(name, TextField()) for name in columns or text_columns(rows.model)}
    condition = Q()
    for name in stored:
        condition |= needle.sift(name)
    given = set()
    sifted = rows.annotate(**stored).filter(condition).order_by("-pk")
    for value, *texts in sifted.values_list(give, *stored).iterator(100):
        if value not in given and any(map(needle.is_in, texts)):
            given.add(value)
            yield value
