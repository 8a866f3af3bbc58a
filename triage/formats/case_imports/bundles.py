"""Several files at once: a folder, a zip, or a task with its data files."""

import posixpath
import re
from collections.abc import Mapping
from pathlib import Path
from typing import TypeAlias

from triage.core.errors import InvalidInput
from triage.formats.case_imports.reading import ImportReading
from triage.formats.chat.tools import read_tools
from triage.formats.files.archives import is_zip, unzip
from triage.formats.files.decoding import read_file
from triage.formats.release_files.contents import README, checked_out_hash, manifest_name, read_manifest

#: Each file's bytes, by its path.
Files: TypeAlias = Mapping[str, bytes]

_RELEASED = re.compile(r"(?:(.*)/)?v(\d{1,9})(\.jsonl|_synth\.jsonl|_deprecated\.jsonl|\.tools\.json|\.manifest\.json)")
_LITTER = re.compile(r"(^|/)(\.[^/.]|__MACOSX/|~\$|Thumbs\.db$|desktop\.ini$)")


def files_in(folder: Path) -> Files:
    paths = {path.relative_to(folder).as_posix(): path for path in sorted(folder.rglob("*"))}
    return {
        name: read_file(path) for name, path in paths.items() if _is_inside(path, folder) and not _LITTER.search(name)
    }


def file_within(folder: Path, name: str) -> bytes | None:
    """A task may come from anyone, so it cannot name a file outside its own folder."""
    path = folder / name.replace("\\", "/")
    return read_file(path) if _is_inside(path, folder) else None


def _is_inside(path: Path, folder: Path) -> bool:
    try:
        return path.is_file() and path.resolve().is_relative_to(folder.resolve())
    except OSError:
        return False


def unpacked(files: Files) -> Files:
    """With each zip replaced by its files. A workbook is a zip too, and stays whole."""
    found: dict[str, bytes] = {}
    for name, data in files.items():
        inner = unzip(data) if is_zip(data) else None
        if inner is not None and inner.keys() & {"word/document.xml", "mimetype", "Index/Document.iwa"}:
            raise InvalidInput(f"{name or 'This'} is a document that cannot be read; save it as text, CSV or .xlsx")
        if inner is None or "xl/workbook.xml" in inner:
            found[name] = data
        else:
            found |= {f"{name}/{p}" if len(files) > 1 else p: b for p, b in inner.items() if not _LITTER.search(p)}
    return {name: data for name, data in found.items() if len(found) == 1 or not _LITTER.search(name)}


def find(files: Files, task: str, path: str) -> str | None:
    """The file that a task names: from its folder, from the top, or by the bare name that a browser sends."""
    path = path.replace("\\", "/")
    exact = [posixpath.normpath(posixpath.join(folder, path)) for folder in (posixpath.dirname(task), "")]
    namesakes = [name for name in files if posixpath.basename(name) == posixpath.basename(path)]
    return next((name for name in [*exact, *(namesakes if len(namesakes) == 1 else [])] if name in files), None)


def without_history(files: Files, reading: ImportReading) -> Files:
    """Of a golden folder's releases, only the newest one's cases. Its tools go to `reading`."""
    released = {name: match for name in files if (match := _RELEASED.fullmatch(name))}
    releases = sorted((int(match[2]), name) for name, match in released.items() if match[3] == ".jsonl")
    if not releases or len(files) == 1:
        return files
    if len({match[1] for match in released.values()}) > 1:
        raise InvalidInput("These files hold releases from more than one folder. Import one folder at a time.")
    newest = releases[-1][1]
    _read_release(files, newest.removesuffix(".jsonl"), reading)
    if passed := [name for name in released if name != newest and name.endswith(".jsonl") and files[name].strip()]:
        reading.notes.append(f"{newest} is the newest release; not imported: {', '.join(passed)}")
    extras = (README, "enforce.txt")
    return {n: data for n, data in files.items() if n == newest or (n not in released and not n.endswith(extras))}


def _read_release(files: Files, stem: str, reading: ImportReading) -> None:
    name = manifest_name(stem)
    try:
        expected = read_manifest(files[name]).get(f"{posixpath.basename(stem)}.jsonl") if name in files else None
        if expected not in (None, checked_out_hash(files[f"{stem}.jsonl"])):
            reading.notes.append(f"{stem}.jsonl differs from its manifest: it was changed after its release")
        if (name := f"{stem}.tools.json") in files:
            reading.catalogue = read_tools(files[name])
    except InvalidInput as error:
        raise error.at(name) from None
