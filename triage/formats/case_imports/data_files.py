"""The files that a task or a test names."""

from triage.core.errors import InvalidInput
from triage.core.values import Json
from triage.formats.case_files.yaml_text import load_yaml
from triage.formats.files.charsets import decode
from triage.formats.files.decoding import loads


def ending_of(path: str) -> str:
    return path.rpartition(".")[2].lower()


def content_of(path: str, data: bytes) -> Json:
    """The value in a JSON or YAML file, and the text of any other."""
    try:
        text = decode(data)
        match ending_of(path):
            case "jsonl":
                return [loads(line) for line in text.split("\n") if line.strip()]
            case "json":
                return loads(text)
            case "yaml" | "yml":
                return load_yaml(text)
        return text
    except InvalidInput as error:
        raise error.at(path) from None
