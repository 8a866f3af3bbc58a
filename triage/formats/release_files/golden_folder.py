"""A golden folder in a team's repo: its releases, its `drafts/` and its `enforce.txt`."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path

from triage.core.cases.case import CaseSpec
from triage.core.cases.variants.making import with_variants
from triage.core.errors import InvalidInput
from triage.core.results.golden_set import GoldenSet
from triage.core.text import first_few
from triage.formats.case_files.jsonl import CaseFile, jsonl_line, read_cases
from triage.formats.chat.tools import read_tools
from triage.formats.files.charsets import decode
from triage.formats.files.decoding import read_file
from triage.formats.files.disk import read_from, write_file
from triage.formats.files.json_records import records
from triage.formats.release_files.contents import DATA_ENDINGS, checked_out_hash, manifest_name, read_manifest
from triage.formats.release_files.layout import (
    ENFORCE,
    draft_files,
    is_released,
    left_out,
    release_in_readme,
    release_names,
    release_of,
)


def differences(folder: Path, release: str) -> list[str]:
    """How a release's files differ from its manifest."""
    manifest = folder / manifest_name(release)
    if not manifest.is_file():
        named = f", though the README names {release}" if release_in_readme(folder) == release else ""
        return [f"{manifest} is missing{named}"]
    hashes = read_from(manifest, read_manifest)
    present = [name for ending in DATA_ENDINGS if (folder / (name := release + ending)).exists() or ending == ".jsonl"]
    unlisted = [f"{folder / name} is not in its manifest" for name in present if name not in hashes]
    return unlisted + [fault for name, hash_ in hashes.items() if (fault := _difference(folder / name, hash_))]


def _difference(path: Path, expected: str) -> str | None:
    if not path.is_file():
        return f"{path} is missing"
    if checked_out_hash(read_file(path)) != expected:
        return f"{path} differs from its manifest"
    return None


def load_set(path: Path) -> GoldenSet:
    """A file of cases, or a folder's newest release and its drafts."""
    if path.is_dir():
        return _whole_folder(path)
    for file in (path, path.resolve()):
        if is_released(file):
            return _released_file(file)
    return _lone_file(path)


def _whole_folder(folder: Path) -> GoldenSet:
    found = _enforced(_with_drafts(_newest_release(folder), folder), folder)
    return replace(found, warnings=found.warnings + left_out(folder))


def _released_file(path: Path) -> GoldenSet:
    """A release that is named by its file is checked and enforced as in its folder, but runs without the drafts."""
    folder, release = path.parent, release_of(path) or ""
    newest = release_names(folder)[-1]
    _refuse_edits(folder, newest)
    if path.stem != release:
        _refuse_edits(folder, release)
        found = _lone_file(path, _as_released)
        note = f"{path} is only a part of {release}; run {folder} for the whole set"
    elif release != newest:
        found = _release(folder, release)
        note = f"{release} is not the newest release; run {folder} for {newest} and the drafts"
    else:
        return _without_drafts(_whole_folder(folder), folder)
    return replace(found, cases=_lifted(found.cases, _enforced_ids(folder)), warnings=[*found.warnings, note])


def _without_drafts(found: GoldenSet, folder: Path) -> GoldenSet:
    if not found.drafts:
        return found
    cases = [case for case in found.cases if case.id not in found.drafts]
    note = f"the drafts are not run ({first_few(sorted(found.drafts), 5)}); run {folder} to include them"
    return replace(found, cases=cases, warnings=[*found.warnings, note], drafts=frozenset())


def _as_released(data: bytes) -> CaseFile:
    return read_cases(data, stored=True)


def _without_rules(data: bytes) -> CaseFile:
    """A release holds its variants ready made, and trying each rule again would be most of a run's start."""
    found = list(records(data, strict=True))
    if not all(isinstance(record.value, dict) for record in found):
        return _as_released(data)
    return _as_released("".join(jsonl_line(record.value | {"variants": None}) for record in found).encode())


def _read_cases(path: Path, reader: Callable[[bytes], CaseFile] = read_cases) -> CaseFile:
    found = read_from(path, reader)
    return CaseFile(found.cases, [f"{path}: {warning}" for warning in found.warnings])


def _lone_file(path: Path, reader: Callable[[bytes], CaseFile] = read_cases) -> GoldenSet:
    found = _read_cases(path, reader)
    written = {case.id for case in found.cases}
    made = [variant for case in found.cases for variant in with_variants(case)[1:] if variant.id not in written]
    return GoldenSet(found.cases + made, warnings=found.warnings)


def _refuse_edits(folder: Path, release: str) -> None:
    if faults := differences(folder, release):
        raise InvalidInput(*faults, "Released cases are changed in Golden, not by hand. Export the release again.")


def _newest_release(folder: Path) -> GoldenSet:
    if not (names := release_names(folder)):
        return GoldenSet([])
    return _release(folder, names[-1])


def _release(folder: Path, release: str) -> GoldenSet:
    _refuse_edits(folder, release)
    found = _read_cases(folder / f"{release}.jsonl", _without_rules)
    variants = _read_cases(path, _as_released).cases if (path := folder / f"{release}_synth.jsonl").exists() else []
    if twice := {case.id for case in found.cases} & {variant.id for variant in variants}:
        raise InvalidInput(f'{path}: duplicate id "{min(twice)}"')
    catalogue = read_from(path, read_tools) if (path := folder / f"{release}.tools.json").exists() else {}
    return GoldenSet(found.cases + variants, catalogue, found.warnings, release)


def read_drafts(folder: Path, released: GoldenSet) -> CaseFile:
    """A draft may only tighten the gate, so it cannot excuse itself, hide behind a parent or replace a case."""
    drafts, places = CaseFile(), dict[str, Path]()
    for path in draft_files(folder):
        found = _read_cases(path)
        drafts.warnings += found.warnings
        for case in found.cases:
            if (first := places.setdefault(case.id, path)) != path:
                raise InvalidInput(f'{path}: duplicate id "{case.id}", first used in {first}')
            if case.id in released.by_id:
                drafts.warnings.append(_already_released(path, case, released))
                continue
            if case.known_failing or case.parent:
                drafts.warnings.append(f'{path}: "{case.id}" is a draft, so its known_failing and parent are ignored')
            drafts.cases.append(case.replace(known_failing=None, parent=""))
    return drafts


def _already_released(path: Path, draft: CaseSpec, released: GoldenSet) -> str:
    """The release that takes a draft in must not break the build, so a true copy is only warned of."""
    case = released.by_id[draft.id]
    if (case.fingerprint, case.severity, case.safety) != (draft.fingerprint, draft.severity, draft.safety):
        raise InvalidInput(
            f'{path}: duplicate id "{draft.id}", which {released.release} holds in another form. '
            "A released case is changed in Golden: delete the draft, or give it an id of its own."
        )
    return f'{path}: "{draft.id}" is now in {released.release}; delete the draft'


def load_drafts(folder: Path) -> CaseFile:
    """The drafts that the folder's newest release does not hold."""
    drafts = read_drafts(folder, _newest_release(folder))
    return CaseFile(drafts.cases, drafts.warnings + left_out(folder))


def _with_drafts(found: GoldenSet, folder: Path) -> GoldenSet:
    drafts = read_drafts(folder, found)
    cases = [case for draft in drafts.cases for case in with_variants(draft)]
    ids = frozenset(case.id for case in cases)
    return replace(found, cases=found.cases + cases, warnings=found.warnings + drafts.warnings, drafts=ids)


def _enforced_ids(folder: Path) -> set[str]:
    path = folder / ENFORCE
    if not path.exists() and not path.is_symlink():
        return set()
    lines = read_from(path, decode).split("\n")
    return {word for line in lines for word in line.partition("#")[0].replace(",", " ").split()}


def _lifted(cases: list[CaseSpec], ids: set[str]) -> list[CaseSpec]:
    return [case.replace(known_failing=None) if case.id in ids else case for case in cases]


def _enforced(found: GoldenSet, folder: Path) -> GoldenSet:
    path, ids = folder / ENFORCE, _enforced_ids(folder)
    spent = [f'{path}: "{one}" {why}; its line can go' for one in sorted(ids) if (why := _spent(one, found, path))]
    return replace(found, cases=_lifted(found.cases, ids), warnings=found.warnings + spent)


def _spent(case_id: str, found: GoldenSet, path: Path) -> str | None:
    """Why an id in enforce.txt has no more to do. One that could never have worked is an error."""
    if case := found.by_id.get(case_id):
        if case.parent in found.by_id:
            raise InvalidInput(f'{path}: "{case_id}" is a variant, which blocks as its parent does: "{case.parent}"')
        return None if case.known_failing else "is not marked known-failing"
    retired = path.with_name(f"{found.release}_deprecated.jsonl")
    if retired.is_file():
        cases = read_cases(read_file(retired), drafts=True, stored=True).cases
        if case_id in {case.id for case in cases}:
            return "is retired"
    raise InvalidInput(f'{path}: there is no case "{case_id}"; correct the id or remove it')


def write_files(folder: Path, files: Mapping[str, str]) -> None:
    """Write a release's files into a folder, touching nothing else."""
    if odd := [name for name in files if Path(name).name != name or name.startswith(".")]:
        raise InvalidInput(f'"{odd[0]}" is not a plain file name')
    for name, text in files.items():
        write_file(folder / name, text)
