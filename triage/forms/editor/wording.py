"""The schema's complaints, which name the keys of a file, in the words of a form that shows no keys."""

import re
from collections.abc import Sequence

from triage.core.errors import InvalidInput
from triage.forms.editor.controls import Control, FieldsRefused, Posted
from triage.forms.editor.groups import locate

#: Where a group has no label, the heading that it stands under.
HEADINGS = {
    "expect": "What must hold",
    "input": "The situation",
    "notes": "Notes for people",
    "provenance": "Comes from",
}

_NOT_BASE64 = "its content is not Base64. Choose Text, or choose a file"
_CAUSES = {
    "add one under expect": "add one under “What must hold”",
    "it has no input: write what the user says": "it has no request: fill in “What the user says”",
    "a whole value in the input or the fixtures": "a whole value in the situation or the fixtures",
    "min is above max": "“is at least” is above “is at most”",
    "contains must not be empty": "“contains” needs a value",
    'needs either "result" or "error"': "say what it fails with",
    '"base64" is not valid base64': _NOT_BASE64,
    "string argument should contain only ASCII characters": _NOT_BASE64,
    'String should have at least 1 character, not ""': "needs a value",
    "should be an object": "should be Fields",
}


def cause_in_words(cause: str) -> str:
    for in_a_file, in_the_form in _CAUSES.items():
        cause = cause.replace(in_a_file, in_the_form)
    return re.sub(r"(must hold in any conversation, so it) can use only .*", r"\1 cannot use this check", cause)


def refused_in_words(problems: Sequence[str], form: Control, name: str, posted: Posted) -> InvalidInput:
    """Problems of the JSON that `form` read under `name`, each by its labels and noted against its field."""
    said, faults = [], dict[str, str]()
    for problem in problems:
        path, cause = _split(problem, posted)
        place, cause = locate(form, path.split("."), name, posted), cause_in_words(cause)
        if place.name == name:
            said.append(cause_in_words(problem))
            continue
        said.append(f"{', '.join(place.words) or HEADINGS.get(path.partition('.')[0], 'The case')}: {cause}")
        faults.setdefault(place.name, cause)
    return FieldsRefused(*said, faults=faults)


def _split(problem: str, posted: Posted) -> tuple[str, str]:
    """Its place and its cause. A place may hold the name of an argument, and that may hold a colon."""
    start = 0
    for name in posted.data:
        if name.endswith(".path") and ": " in (typed := posted.text(name)) and f".{typed}" in problem:
            start = max(start, problem.index(f".{typed}") + len(typed) + 1)
    path, _, cause = problem[start:].partition(": ")
    return problem[:start] + path, cause
