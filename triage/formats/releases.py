"""The files of a release. The same cases give the same bytes, on any database."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from triage.core.case import Case
from triage.core.catalogue import Catalogue
from triage.core.errors import Conflict, InvalidInput
from triage.core.text import counted
from triage.core.values import JsonObject, dumps
from triage.core.variant_rules import VARIANT_ID
from triage.core.variants import with_variants
from triage.formats.cases import write_cases
from triage.formats.decoding import loads
from triage.formats.tools import write_tools

FORMAT = 1
README = "README.md"


@dataclass(frozen=True)
class Entry:
    """A case, and the manifest's record of who approved or retired it and why."""

    case: Case
    record: JsonObject


@dataclass(frozen=True)
class Contents:
    project: str
    policy: JsonObject
    cases: Sequence[Entry]
    retired: Sequence[Entry]
    catalogue: Catalogue


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def release_hash(cases_file: str) -> str:
    return sha256(cases_file.encode())[:12]


def manifest_name(release: str) -> str:
    return f"{release}.manifest.json"


def _by_id(entries: Sequence[Entry]) -> list[Entry]:
    return sorted(entries, key=lambda entry: entry.case.id)


def data_files(name: str, contents: Contents) -> dict[str, str]:
    """The files that the manifest vouches for."""
    cases = _without_false_parents([entry.case for entry in _by_id(contents.cases)])
    return {
        f"{name}.jsonl": write_cases(cases),
        f"{name}_synth.jsonl": write_cases(_variants_of(cases)),
        f"{name}_deprecated.jsonl": write_cases(entry.case for entry in _by_id(contents.retired)),
        f"{name}.tools.json": write_tools(contents.catalogue),
    }


def _without_false_parents(cases: list[Case]) -> list[Case]:
    """A case written as the variant of one that is missing, or is a variant too, stands and is scored by itself."""
    originals = {case.id for case in cases if not case.parent}
    return [case if case.parent in originals or _is_made(case) else case.replace(parent="") for case in cases]


def _is_made(case: Case) -> bool:
    return VARIANT_ID.fullmatch(case.id) is not None


def _variants_of(cases: list[Case]) -> list[Case]:
    variants = [variant for case in cases for variant in with_variants(case)[1:]]
    if taken := {case.id for case in cases} & {variant.id for variant in variants}:
        raise Conflict(f'The case "{min(taken)}" has the id of a variant that its parent makes. Retire that copy.')
    return sorted(variants, key=lambda variant: variant.id)


def release_files(name: str, contents: Contents) -> dict[str, str]:
    """Every file by name. The README is not hashed: each release in a folder writes over it."""
    files = data_files(name, contents)
    manifest = {
        "format": FORMAT,
        "name": name,
        "project": contents.project,
        "hash": release_hash(files[f"{name}.jsonl"]),
        "review_policy": contents.policy,
        "files": {file: sha256(text.encode()) for file, text in files.items()},
        "cases": _records(contents.cases),
        "retired": _records(contents.retired),
    }
    return files | {manifest_name(name): dumps(manifest, indent=2) + "\n", README: _readme(name, contents)}


def _records(entries: Sequence[Entry]) -> list[JsonObject]:
    return [{"id": entry.case.id, "version": entry.case.version, **entry.record} for entry in _by_id(entries)]


def read_manifest(data: bytes) -> dict[str, str]:
    """Each file's SHA-256, by name."""
    manifest = loads(data, strict=True)
    if not isinstance(manifest, dict) or not isinstance(manifest.get("files"), dict):
        raise InvalidInput('this is not a release manifest: it lists no "files"')
    if manifest.get("format") != FORMAT:
        raise InvalidInput(f"it is in format {manifest.get('format')}, and this Golden reads {FORMAT}; upgrade Golden")
    if odd := [file for file in manifest["files"] if "/" in file or "\\" in file or file.startswith(".")]:
        raise InvalidInput(f'"{odd[0]}" is not the name of a file in this folder')
    return dict(manifest["files"])


def _readme(name: str, contents: Contents) -> str:
    severities = Counter(entry.case.severity for entry in contents.cases)
    mix = ", ".join(
        f"{severities[level]} {level}" for level in ("critical", "high", "medium", "low") if severities[level]
    )
    return f"""# Golden set: {contents.project}

Release {name} has {counted(len(contents.cases), "case")} ({mix}). Golden writes these files: do not edit them by hand.

| file | holds |
|---|---|
| `{name}.jsonl` | the approved cases |
| `{name}_synth.jsonl` | their variants |
| `{name}_deprecated.jsonl` | retired cases, which are not run |
| `{name}.tools.json` | the agent's tool catalogue |
| `{manifest_name(name)}` | each file's hash, and who approved each case |

## Run it

From this folder:

    goldenapp run . --agent http://localhost:8080/agent

It exits 0 when the gate is green, 1 when red, 2 on bad input and 3 when undecided.
`goldenapp verify .` checks the files against their manifests.

## Add a case

Write it in Golden, where it is reviewed and joins the next release. To run it at once, beside a fix,
put it in a `.jsonl` file under `drafts/`; it blocks like any other case. When your change fixes a case
that is marked known-failing, add its id to `enforce.txt`, so that it blocks from now on.
"""
