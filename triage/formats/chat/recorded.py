"""Recorded transcripts: one a line, each naming its case."""

from dataclasses import dataclass, field

from triage.core.errors import InvalidInput
from triage.core.values import JsonObject, as_text
from triage.formats.files.json_records import records


@dataclass
class Recording:
    #: Each case's replies in order, unread: one that cannot be read is that trial's error.
    replies: dict[str, list[JsonObject]] = field(default_factory=dict)
    first_lines: dict[str, int] = field(default_factory=dict)

    def warnings(self, known_ids: set[str]) -> list[str]:
        strangers = {case_id: line for case_id, line in self.first_lines.items() if case_id not in known_ids}
        return [f'line {line}: there is no case "{case_id}"' for case_id, line in strangers.items()]


def read_recording(data: bytes) -> Recording:
    """A line whose case cannot be told stops the run, since it might be the failing trial."""
    recording, problems = Recording(), []
    for record in records(data):
        if record.error:
            problems.append(f"line {record.line}: {record.error}")
        elif not isinstance(record.value, dict) or record.value.get("case_id") is None:
            problems.append(f'line {record.line}: a recorded transcript needs a "case_id"')
        else:
            case_id = as_text(record.value["case_id"])
            recording.replies.setdefault(case_id, []).append(record.value)
            recording.first_lines.setdefault(case_id, record.line)
    if problems:
        raise InvalidInput(*problems)
    return recording
