"""A golden folder in a team's repo: its releases, its `drafts/` and its `enforce.txt`."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from triage.core.case import Case
from triage.core.catalogue import Catalogue
from triage.core.errors import InvalidInput
from triage.formats.cases import read_cases
from triage.formats.decoding import decode, read_file
from triage.formats.releases import manifest_name, read_manifest, sha256
from triage.formats.tools import read_tools

T = TypeVar("T")

_RELEASE_FILE = re.compile(r"v(\d+)(\.jsonl|\.manifest\.json)")


@dataclass
class GoldenSet:
    cases: list[Case] = field(default_factory=list)
    catalogue: Catalogue = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)

    def add_file(self, path: Path, *, draft: bool = False) -> None:
        found = read_from(path, read_cases)
        self.warnings += [f"{path}: {warning}" for warning in found.warnings]
        taken = {case.id for case in self.cases}
        for case in found.cases:
            if case.id in taken:
                raise InvalidInput(f'{path}: duplicate id "{case.id}"; a released case is changed in Golden')
            # A draft may only tighten the gate, so it cannot excuse itself or hide behind a parent.
            self.cases.append(case.replace(known_failing=None, parent="") if draft else case)


def read_from(path: Path, reader: Callable[[bytes], T]) -> T:
    """Read a file, naming it in any error."""
    data = read_file(path)
    try:
        return reader(data)
    except InvalidInput as error:
        raise error.at(str(path)) from None


def release_names(folder: Path) -> list[str]:
    """Oldest first."""
    numbers = {int(match[1]) for path in folder.iterdir() if (match := _RELEASE_FILE.fullmatch(path.name))}
    return [f"v{number}" for number in sorted(numbers)]


def differences(folder: Path, release: str) -> list[str]:
    """How a release's files differ from its manifest."""
    manifest = folder / manifest_name(release)
    if not manifest.is_file():
        return [f"{manifest} is missing"]
    hashes = read_from(manifest, read_manifest)
    runnable = [name for name in (f"{release}.jsonl", f"{release}_synth.jsonl") if (folder / name).exists()]
    unlisted = [f"{folder / name} is not in its manifest" for name in runnable if name not in hashes]
    return unlisted + [fault for name, hash_ in hashes.items() if (fault := _difference(folder / name, hash_))]


def _difference(path: Path, expected: str) -> str | None:
    if not path.is_file():
        return f"{path} is missing"
    # Git on Windows checks text out with CRLF, which changes no case.
    if sha256(read_file(path).replace(b"\r\n", b"\n")) != expected:
        return f"{path} differs from its manifest"
    return None


def load_set(path: Path) -> GoldenSet:
    """A file of cases, or a folder's newest release and its drafts."""
    found = GoldenSet()
    if not path.is_dir():
        found.add_file(path)
        return found
    if releases := release_names(path):
        _add_release(found, path, releases[-1])
    for draft in sorted(file for file in (path / "drafts").rglob("*") if file.is_file()):
        if draft.suffix.lower() in (".jsonl", ".json"):
            found.add_file(draft, draft=True)
        elif not draft.name.startswith(".") and draft.suffix != ".md":
            raise InvalidInput(f"{draft}: a draft should be a .jsonl or .json file, or it would never be run")
    _enforce(found, path / "enforce.txt")
    return found


def _add_release(found: GoldenSet, folder: Path, release: str) -> None:
    if faults := differences(folder, release):
        raise InvalidInput(*faults, "Released cases are changed in Golden, not by hand. Export the release again.")
    found.add_file(folder / f"{release}.jsonl")
    if (variants := folder / f"{release}_synth.jsonl").exists():
        found.add_file(variants)
    if (tools := folder / f"{release}.tools.json").exists():
        found.catalogue = read_from(tools, read_tools)


def _enforce(found: GoldenSet, path: Path) -> None:
    lines = read_from(path, decode).split("\n") if path.exists() else []
    ids = {word for line in lines for word in line.partition("#")[0].replace(",", " ").split()}
    if strangers := sorted(ids - {case.id for case in found.cases}):
        raise InvalidInput(f'{path}: there is no case "{strangers[0]}"; correct the id or remove it')
    found.cases = [case.replace(known_failing=None) if case.id in ids else case for case in found.cases]


def write_files(folder: Path, files: Mapping[str, str]) -> None:
    """Write a release's files into a folder, touching nothing else."""
    if odd := [name for name in files if Path(name).name != name or name.startswith(".")]:
        raise InvalidInput(f'"{odd[0]}" is not a plain file name')
    for name, text in files.items():
        write_file(folder / name, text)


def write_file(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
    except OSError as error:
        raise InvalidInput(f"{path} could not be written: {error.strerror}") from None
