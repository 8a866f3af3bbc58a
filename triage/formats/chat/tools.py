"""Tool catalogues: an MCP `tools/list` result, or OpenAI's or Anthropic's tool definitions."""

from triage.core.cases.catalogue import Catalogue, ToolSpec
from triage.core.errors import InvalidInput
from triage.core.values import Json, JsonObject, dumps
from triage.formats.files.decoding import loads
from triage.formats.files.fields import first_of


def read_tools(data: bytes) -> Catalogue:
    listing = loads(data)
    for wrapper in ("result", "tools", "functions"):
        if isinstance(listing, dict) and wrapper in listing:
            listing = listing[wrapper]
    if not isinstance(listing, list):
        raise InvalidInput('expected a list of tools, or an object with "tools"')
    tools: dict[str, ToolSpec] = {}
    for number, item in enumerate(listing, 1):
        tool = _tool(item, number)
        if tools.setdefault(tool.name, tool) != tool:
            raise InvalidInput(f'tool {number}: "{tool.name}" is defined twice, in different ways')
    return tools


def _tool(item: Json, number: int) -> ToolSpec:
    if isinstance(item, dict) and isinstance(item.get("function"), dict):
        item = item["function"]
    name = first_of(item, "name", "type") if isinstance(item, dict) else None
    if not isinstance(name, str) or not name.strip() or name == "function":
        raise InvalidInput(f'tool {number} has no "name"')
    schema = first_of(item, "inputSchema", "input_schema", "parameters") or {}
    if not isinstance(schema, dict):
        raise InvalidInput(f'the schema of "{name}" should be an object')
    hints = item.get("annotations")
    reads = hints.get("readOnlyHint") if isinstance(hints, dict) else None
    return ToolSpec(
        name.strip(), str(item.get("description") or ""), schema, (not reads) if isinstance(reads, bool) else None
    )


def write_tools(catalogue: Catalogue) -> str:
    """In MCP's form, sorted by name."""
    return dumps({"tools": [_entry(catalogue[name]) for name in sorted(catalogue)]}, indent=2) + "\n"


def _entry(tool: ToolSpec) -> JsonObject:
    entry = {"name": tool.name, "description": tool.description, "inputSchema": tool.schema}
    return entry if tool.writes is None else entry | {"annotations": {"readOnlyHint": not tool.writes}}
