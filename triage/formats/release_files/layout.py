"""What each file in a golden folder is: part of a release, a draft, or something that no run reads."""

import re
from collections.abc import Iterator
from pathlib import Path

from triage.core.errors import InvalidInput
from triage.formats.files.decoding import read_file
from triage.formats.release_files.contents import DATA_ENDINGS, README
from triage.formats.release_files.readme import release_named

ENFORCE = "enforce.txt"

_OF_A_RELEASE = re.compile(rf"(v[1-9]\d*)(?:{'|'.join(map(re.escape, (*DATA_ENDINGS, '.manifest.json')))})")
_DRAFT_FOLDERS = ("drafts", "draft")
_DRAFT_SUFFIXES = (".jsonl", ".json")
#: What lives beside cases without being any.
_NO_CASES = re.compile(
    r"(?i)(?!.*\.jsonl?$|\.drafts?$)"
    r"(\..*|readme(\.\w+)?|(notes|changelog|contributing|licen[cs]e)\.(md|txt|rst)|licen[cs]e|codeowners"
    r"|__pycache__|.*\.pyc?|thumbs\.db|desktop\.ini)"
)


def release_of(file: Path) -> str | None:
    """The release that a file belongs to, by its name."""
    match = _OF_A_RELEASE.fullmatch(file.name)
    return match[1] if match else None


def release_in_readme(folder: Path) -> str | None:
    """Golden writes its README in UTF-8. A team's own may be in any encoding, and names no release."""
    readme = folder / README
    return release_named(read_file(readme).decode("utf-8", "replace")) if readme.is_file() else None


def release_names(folder: Path) -> list[str]:
    """Oldest first. Any trace of a release counts, so that deleting its cases does not put an older one in force."""
    names = {release_in_readme(folder), *map(release_of, _entries(folder))}
    return sorted(filter(None, names), key=lambda name: int(name[1:]))


def is_released(file: Path) -> bool:
    """Whether a file is a release's, in its folder. One that is all alone may only happen to be called v1.jsonl."""
    if not release_of(file):
        return False
    others = [entry for entry in _entries(file.parent) if release_of(entry) and entry.name != file.name]
    # A team's own v1.jsonl and v2.jsonl are no sign of Golden either.
    return any(entry.stem != release_of(entry) for entry in others) or bool(release_in_readme(file.parent))


def is_drafts_folder(path: Path) -> bool:
    return path.name.casefold() in _DRAFT_FOLDERS and path.is_dir()


def draft_files(folder: Path) -> Iterator[Path]:
    for file in _under_drafts(folder):
        if file.suffix.lower() in _DRAFT_SUFFIXES:
            yield file
        elif not file.exists():
            raise InvalidInput(f"{file} is a link to nothing, so the drafts behind it cannot be run")
        elif not _NO_CASES.fullmatch(file.name) and file.suffix != ".md":
            raise InvalidInput(f"{file}: a draft should be a .jsonl or .json file, or it would never be run")


def left_out(folder: Path) -> list[str]:
    """A sentence for each file or subfolder that could hold cases, and is not run."""
    notes = []
    for entry in _entries(folder):
        if release_of(entry) or entry.name == ENFORCE or is_drafts_folder(entry) or _NO_CASES.fullmatch(entry.name):
            continue
        if entry.stem.casefold() == "enforce":
            notes.append(f"{entry} is not read; known failures are enforced by a file called {ENFORCE}")
        elif any(not _NO_CASES.fullmatch(file.name) for file in _files(entry, set())):
            notes.append(f"{entry} is no part of a release, and is not run; cases written by hand go in drafts/")
    for file in _under_drafts(folder):
        if file.suffix == ".md" and not _NO_CASES.fullmatch(file.name):
            notes.append(f"{file} is not run; a draft should be a .jsonl or .json file")
    return notes


def _under_drafts(folder: Path) -> Iterator[Path]:
    seen = {folder.resolve()}
    for entry in _entries(folder):
        is_broken_link = entry.name.casefold() in _DRAFT_FOLDERS and not entry.exists()
        if is_drafts_folder(entry) or is_broken_link:
            yield from _files(entry, seen)


def _files(path: Path, seen: set[Path]) -> Iterator[Path]:
    """Every file at or under a path, once each. Links are followed, which `rglob` does not do."""
    if path.exists():
        if path.resolve() in seen:
            return
        seen.add(path.resolve())
    if not path.is_dir():
        yield path
        return
    for entry in _entries(path):
        yield from _files(entry, seen)


def _entries(folder: Path) -> list[Path]:
    try:
        return sorted(folder.iterdir())
    except OSError as error:
        raise InvalidInput(f"{folder}: {error.strerror}") from None
