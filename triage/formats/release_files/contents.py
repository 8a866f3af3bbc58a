"""The files of a release. The same cases give the same bytes, on any database."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

from triage.core.cases.case import CaseSpec
from triage.core.cases.catalogue import Catalogue
from triage.core.cases.variants.making import with_variants
from triage.core.cases.variants.rules import VARIANT_ID
from triage.core.errors import Conflict, InvalidInput
from triage.core.values import JsonObject, dumps
from triage.formats.case_files.jsonl import write_cases
from triage.formats.chat.tools import write_tools
from triage.formats.files.decoding import loads
from triage.formats.release_files.readme import write_readme

#: A release says the oldest format that can hold it, so that an old runner refuses only what it would misread.
FORMAT = 1
NEWEST_FORMAT = 3
README = "README.md"
#: How the files that a manifest vouches for end, after the release's name.
DATA_ENDINGS = (".jsonl", "_synth.jsonl", "_deprecated.jsonl", ".tools.json")


@dataclass(frozen=True)
class ReleasedCase:
    """A case, and the manifest's record of who approved or retired it and why."""

    case: CaseSpec
    record: JsonObject


@dataclass(frozen=True)
class Contents:
    project: str
    policy: JsonObject
    cases: Sequence[ReleasedCase]
    retired: Sequence[ReleasedCase]
    catalogue: Catalogue


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def checked_out_hash(data: bytes) -> str:
    """What a manifest has for this file. Git on Windows checks text out with CRLF, which changes no case."""
    return sha256(data.replace(b"\r\n", b"\n"))


def release_hash(cases_file: str) -> str:
    return sha256(cases_file.encode())[:12]


def manifest_name(release: str) -> str:
    return f"{release}.manifest.json"


def _by_id(entries: Sequence[ReleasedCase]) -> list[ReleasedCase]:
    return sorted(entries, key=lambda entry: entry.case.id)


def _without_false_parents(cases: list[CaseSpec]) -> list[CaseSpec]:
    """A case written as the variant of one that is missing, or is a variant too, stands and is scored by itself."""
    originals = {case.id for case in cases if not case.parent}
    # An imported copy of a generated variant has an id that is valid only with a parent.
    return [c if c.parent in originals or VARIANT_ID.fullmatch(c.id) else c.replace(parent="") for c in cases]


def _variants_of(cases: list[CaseSpec]) -> list[CaseSpec]:
    variants = [variant for case in cases for variant in with_variants(case)[1:]]
    if taken := {case.id for case in cases} & {variant.id for variant in variants}:
        raise Conflict(f'The case "{min(taken)}" has the id of a variant that its parent makes. Retire that copy.')
    return sorted(variants, key=lambda variant: variant.id)


def release_files(name: str, contents: Contents) -> dict[str, str]:
    """Every file by name. The README is not hashed: each release in a folder writes over it."""
    cases = _without_false_parents([entry.case for entry in _by_id(contents.cases)])
    variants = _variants_of(cases)
    retired = (entry.case for entry in _by_id(contents.retired))
    texts = (write_cases(cases), write_cases(variants), write_cases(retired), write_tools(contents.catalogue))
    files = {name + ending: text for ending, text in zip(DATA_ENDINGS, texts, strict=True)}
    manifest = _manifest(name, contents, files, [case.id for case in (*cases, *variants) if case.expect.criteria])
    readme = write_readme(name, contents.project, cases, variants)
    return files | {manifest_name(name): dumps(manifest, indent=2) + "\n", README: readme}


def _manifest(name: str, contents: Contents, files: dict[str, str], needing_judge: list[str]) -> JsonObject:
    return {
        "format": max((entry.case.release_format for entry in (*contents.cases, *contents.retired)), default=FORMAT),
        "name": name,
        "project": contents.project,
        "hash": release_hash(files[f"{name}.jsonl"]),
        "review_policy": contents.policy,
        "needs_judge": needing_judge,
        "variants": files[f"{name}_synth.jsonl"].count("\n"),
        "files": {file: sha256(text.encode()) for file, text in files.items()},
        "cases": _records(contents.cases),
        "retired": _records(contents.retired),
    }


def _records(entries: Sequence[ReleasedCase]) -> list[JsonObject]:
    return [{"id": entry.case.id, "version": entry.case.version, **entry.record} for entry in _by_id(entries)]


def read_manifest(data: bytes) -> dict[str, str]:
    """Each file's SHA-256, by name."""
    manifest = loads(data, strict=True)
    if not isinstance(manifest, dict) or not isinstance(manifest.get("files"), dict):
        raise InvalidInput('this is not a release manifest: it lists no "files"')
    if (stated := manifest.get("format")) not in range(FORMAT, NEWEST_FORMAT + 1):
        raise InvalidInput(f"it is in format {stated}, and this Golden reads up to {NEWEST_FORMAT}; upgrade Golden")
    if odd := [file for file in manifest["files"] if "/" in file or "\\" in file or file.startswith(".")]:
        raise InvalidInput(f'"{odd[0]}" is not the name of a file in this folder')
    return dict(manifest["files"])
