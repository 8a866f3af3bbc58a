"""The last step for every format: make each draft a valid case with an id that a second import will find again."""

import re
import unicodedata
from collections import Counter

from triage.core.cases.case import CaseSpec, Provenance
from triage.core.errors import InvalidInput
from triage.core.naming import first_free, suggest_id
from triage.core.text import shorten
from triage.core.values import Json, JsonObject, as_text, digest, storable
from triage.formats.case_files.cells import word
from triage.formats.case_files.jsonl import read_case
from triage.formats.case_imports.reading import Choices, ImportedCase
from triage.formats.files.tables import sheet_place


def check_drafts(drafts: list[ImportedCase], choices: Choices) -> None:
    sharing = Counter(draft.place for draft in drafts)
    for draft in drafts:
        name = draft.data.get("id") if sharing[draft.place] > 1 else None
        if not draft.problems:
            with draft.collecting(f'case "{name}"' if name else ""):
                draft.case = _case(draft, choices)
    seen: dict[str, ImportedCase] = {}
    for draft in sorted(drafts, key=lambda one: not one.data.get("id")):
        _name(draft, seen)


def _case(draft: ImportedCase, choices: Choices) -> CaseSpec:
    draft.data = _tidied(storable(draft.data))
    if not draft.data.keys() & {"input", "expect"} and not (
        draft.data and draft.data.keys() <= set(CaseSpec.key_names())
    ):
        read_case(draft.data)  # a misspelt key, if there is one, is the better message
        raise InvalidInput('this is not a case: it has no "input" and no "expect"')
    _number_version(draft)
    case, warnings = read_case(draft.data)
    if choices.redact:
        case = read_case(choices.redact(case.to_json()))[0]
    draft.notes += warnings + case.replace(id="named").gaps
    if not draft.origin:
        return case
    draft.made_up = frozenset(name for name in ("title", "provenance") if not getattr(case, name))
    return _introduced(case, draft.origin)


def _tidied(data: JsonObject) -> JsonObject:
    """Keys and fixed words in any case. A key given in two spellings stays as it is, and is refused as a slip."""
    known = CaseSpec.key_names()
    data = {(word(k) if word(k) in known and word(k) not in data else k): value for k, value in data.items()}
    if isinstance(data.get("provenance"), dict):
        data["provenance"] = _lowered(data["provenance"], "kind")
    return _lowered(data, "severity", "bucket")


def _lowered(data: JsonObject, *keys: str) -> JsonObject:
    return data | {key: word(data[key]) for key in keys if isinstance(data.get(key), str)}


def _number_version(draft: ImportedCase) -> None:
    """Other tools write "1.0" and "v2"."""
    version: Json = draft.data.get("version")
    if isinstance(version, str | float):
        match = re.fullmatch(r"v?([1-9]\d{0,9})(\.0+)?", as_text(version))
        draft.data["version"] = int(match[1]) if match else None
        draft.keep_unused({} if match else {"version": version})


def _introduced(case: CaseSpec, origin: str) -> CaseSpec:
    title = case.title or shorten(case.messages[-1].text, 100)
    return case.replace(title=title, provenance=case.provenance or Provenance(kind="imported", ref=origin))


def _stable_id(case: CaseSpec) -> str:
    """From what the agent is given and not from the checks, so that a corrected check finds its case again."""
    said = [message.text for message in case.messages if message.role == "user"]
    words = [unicodedata.normalize("NFKC", text).split() for text in (case.title, *said)]
    given = digest([words, case.follow_ups, case.entry_state, case.profile_facts])
    return f"{suggest_id(case.title or said[-1])}-{given[:6]}"


def _first_use(first: ImportedCase) -> str:
    return ", ".join(filter(None, [first.file, sheet_place(first.row, first.line), first.within]))


def _name(draft: ImportedCase, seen: dict[str, ImportedCase]) -> None:
    if not (case := draft.case):
        return
    key = case.id or _stable_id(case)
    if (first := seen.get(key)) and case.id:
        draft.problems.append(f'duplicate id "{key}", first used on {_first_use(first)}')
        draft.case = None
        return
    if first:
        key = first_free(key, seen)
        draft.notes.append("it has no id, and the same input as an earlier case; give each an id to tell them apart")
    draft.case, seen[key] = case.replace(id=key), draft
