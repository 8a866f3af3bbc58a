"""What an import is asked, and what it found."""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from triage.core.cases.case import CaseSpec
from triage.core.cases.catalogue import Catalogue
from triage.core.errors import InvalidInput
from triage.core.schema import nearest
from triage.core.values import Json, JsonObject

#: In one file.
MAX_CASES = 50_000

#: The bytes of a file that a task names, if it is at hand.
Beside: TypeAlias = Callable[[str], bytes | None]


@dataclass(frozen=True)
class Choices:
    """What the person has decided, where the importer would otherwise propose."""

    #: A header or a card's label, and the field that it fills.
    columns: Mapping[str, str] = field(default_factory=dict)
    #: A data file's name in a YAML task, and the tool that it answers for.
    fixtures: Mapping[str, str] = field(default_factory=dict)
    sheet: str = ""
    #: The project's tools, to propose from.
    catalogue: Catalogue = field(default_factory=dict)
    #: Applied to each case before an id or a title is made from its text.
    redact: Callable[[Json], Json] | None = None


@dataclass
class ImportedCase:
    """One case of a file, on its way from the file's shape to ours."""

    line: int
    data: JsonObject = field(default_factory=dict)
    #: The other tool's format that it was in. A case in our own gets no title or provenance added.
    origin: str = ""
    file: str = ""
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    #: Each data file whose tool was proposed and not chosen, with that tool.
    unconfirmed: dict[str, str] = field(default_factory=dict)
    #: Set once it has been checked, unless it has problems.
    case: CaseSpec | None = None
    #: Its row as a spreadsheet numbers it, or 0 if it is from no sheet.
    row: int = 0
    #: The id that its row gives, even if the row cannot be read.
    given_id: str = ""
    #: Which one it is, where many start on one line: "test 3".
    within: str = ""
    #: The fields that its table has a column for, or None if it is from no table.
    columns: frozenset[str] | None = None
    #: The fields that the file did not give, and the import made up.
    made_up: frozenset[str] = frozenset()

    @property
    def place(self) -> str:
        """A row's line is given only where it is the number that a spreadsheet shows too."""
        parts = [self.file]
        if self.row:
            parts.append(f'row {self.row} (id "{self.given_id}")' if self.given_id else f"row {self.row}")
        if self.line and self.row in (0, self.line):
            parts.append(f"line {self.line}")
        return ", ".join(filter(None, [*parts, self.within]))

    def keep(self, values: JsonObject) -> None:
        """Put in metadata what has no field of its own."""
        metadata = self.data.get("metadata") or {}
        if values and isinstance(metadata, dict):  # metadata of any other kind is refused when the case is read
            self.data["metadata"] = metadata | values

    def keep_unused(self, values: JsonObject) -> None:
        """The same for what another tool would have used, so the person is told."""
        values = {key: value for key, value in values.items() if value not in (None, "", [], {})}
        self.keep(values)
        self.notes += [f'"{key}" is kept in metadata, where it checks nothing' for key in values]

    @contextmanager
    def collecting(self, place: str = "") -> Iterator[None]:
        try:
            yield
        except InvalidInput as error:
            self.problems += (error.at(place) if place else error).problems


class Column(NamedTuple):
    header: str
    #: A field's name, "keep" (in metadata), "skip", or "" while the person must decide.
    target: str
    sample: str
    problem: str = ""


class DataFile(NamedTuple):
    name: str
    path: str
    tool: str


@dataclass
class ImportReading:
    drafts: list[ImportedCase] = field(default_factory=list)
    #: About a whole file.
    notes: list[str] = field(default_factory=list)
    columns: dict[str, Column] = field(default_factory=dict)
    data_files: dict[str, DataFile] = field(default_factory=dict)
    sheet: str = ""
    sheets: list[str] = field(default_factory=list)
    #: A release's tools.
    catalogue: Catalogue = field(default_factory=dict)

    @property
    def cases(self) -> list[CaseSpec]:
        return [draft.case for draft in self.drafts if draft.case]

    @property
    def problems(self) -> list[str]:
        return [f"{d.place}: {problem}" if d.place else problem for d in self.drafts for problem in d.problems]

    @property
    def warnings(self) -> list[str]:
        """Each note once, however many cases it is about."""
        places: dict[str, list[str]] = {}
        for draft in self.drafts:
            for note in dict.fromkeys(() if draft.problems else draft.notes):
                places.setdefault(note, []).append(draft.place)
        more = {note: f" and {len(found) - 1:,} more" if found[1:] else "" for note, found in places.items()}
        return [*dict.fromkeys(self.notes), *(f"{found[0]}{more[note]}: {note}" for note, found in places.items())]

    def refuse_unused(self, choices: Choices) -> None:
        """A choice that was typed and fits nothing is a slip."""
        asked: list[tuple[str, Collection[str], Collection[str]]] = [
            ("column", choices.columns, self.columns),
            ("data file", choices.fixtures, self.data_files),
            ("sheet", [choices.sheet] if choices.sheet else [], self.sheets),
        ]
        for kind, names, known in asked:
            if (name := next((name for name in names if name not in known), None)) is not None:
                hint = f' (did you mean "{nearest(name, known)}"?)' if known else ""
                raise InvalidInput(f'there is no {kind} "{name}"{hint}')


@dataclass(frozen=True)
class Source:
    """What a reader needs beyond the value that it is reading."""

    choices: Choices
    reading: ImportReading
    beside: Beside = lambda path: None


def check_case_count(count: int) -> None:
    if count > MAX_CASES:
        raise InvalidInput(f"it holds more than {MAX_CASES:,} cases; import it in parts")


def pairs(items: list[str], example: str) -> dict[str, str]:
    """Choices as they are typed in a command or a URL."""
    if odd := [item for item in items if "=" not in item]:
        raise InvalidInput(f'"{odd[0]}" should be like {example}')
    return {name.strip(): value.strip() for name, _, value in (item.rpartition("=") for item in items)}
