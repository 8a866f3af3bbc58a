"""The datasets of LangSmith, Langfuse and Braintrust. Each is a table of inputs and expected outputs."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from triage.core.text import counted
from triage.formats.case_files.cells import key_of
from triage.formats.case_imports.columns import KEEP, SKIP
from triage.formats.files.tables import Table


@dataclass(frozen=True)
class Dataset:
    origin: str
    #: A table with all the keys of any one of these is such a dataset.
    marks: tuple[str, ...]
    #: The tool's own records, which would make each new export look like a change.
    bookkeeping: str
    #: What has a name like one of our fields, and another meaning.
    kept: str = ""
    #: The "status" of an item that the tool itself no longer runs.
    retired: str = ""

    def targets(self, table: Table) -> dict[str, str]:
        by_key = dict.fromkeys(_squashed(self.bookkeeping), SKIP) | dict.fromkeys(_squashed(self.kept), KEEP)
        return {header: by_key[_letters(header)] for header in table.headers if _letters(header) in by_key}

    def in_use(self, table: Table) -> Table:
        """Without the retired items."""
        status = next((header for header in table.headers if key_of(header) == "status"), None)
        if not status or not self.retired:
            return table
        rows = [row for row in table.rows if row.cells[status].upper() != self.retired]
        if len(rows) == len(table.rows):
            return table
        note = f"not imported: {counted(len(table.rows) - len(rows), 'item')} with the status {self.retired}"
        return replace(table, rows=rows, notes=[*table.notes, note])


DATASETS = (
    Dataset(
        "LangSmith",
        marks=("inputs outputs", "inputs dataset_id", "inputs reference_outputs"),
        bookkeeping="dataset_id created_at modified_at",
        kept="attachments attachment_urls",
    ),
    Dataset(
        "Braintrust",
        marks=("input xact_id", "input root_span_id"),
        bookkeeping="xact_id pagination_key created project_id dataset_id span_id root_span_id is_root",
    ),
    Dataset(
        "Langfuse",
        marks=("input expected_output status", "input dataset_id", "input dataset_name", "input source_trace_id"),
        bookkeeping="dataset_id project_id created_at updated_at html_source_path",
        retired="ARCHIVED",
    ),
)


def _letters(header: str) -> str:
    """The same for "expectedOutput", "EXPECTEDOUTPUT" and "Expected output"."""
    return key_of(header).replace("_", "")


def _squashed(names: str) -> list[str]:
    return names.replace("_", "").split()


def dataset_of(headers: Iterable[str]) -> Dataset | None:
    keys = set(map(_letters, headers))
    for dataset in DATASETS:
        if any(keys.issuperset(_squashed(mark)) for mark in dataset.marks):
            return dataset
    return None
