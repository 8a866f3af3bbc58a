"""A tool's JSON Schema as model providers take it: a plain object at the top."""

from triage.core.values import Json, JsonObject, at_path, dumps

_REFUSED_AT_THE_TOP = ("oneOf", "anyOf", "allOf", "not", "enum", "const")
_DEEPEST = 4


def plain_object(schema: JsonObject) -> JsonObject:
    """The schema with every alternative's arguments side by side, and the rule that joined them in its description.

    Anthropic and OpenAI refuse a whole request for one tool that has alternatives at the top. Calls are still graded
    against the schema as it was written.
    """
    rules = {key: schema[key] for key in _REFUSED_AT_THE_TOP if key in schema}
    if not rules:
        return {"properties": {}} | schema | {"type": "object"}
    forms: dict[str, list[Json]] = {}
    required = _gather(schema, schema, forms, depth=0)
    plain = {key: value for key, value in schema.items() if key not in rules}
    plain["type"] = "object"
    plain["properties"] = {name: found[0] if len(found) == 1 else {"anyOf": found} for name, found in forms.items()}
    plain["required"] = sorted(required)
    rule = f"The arguments must also fit this JSON Schema: {dumps(rules)}"
    plain["description"] = f"{schema.get('description') or ''}\n{rule}".strip()
    return plain


def _gather(part: Json, root: JsonObject, forms: dict[str, list[Json]], depth: int) -> set[str]:
    """Add each form that this part gives an argument to `forms`. Returns the arguments that it always requires."""
    if not isinstance(part, dict) or depth > _DEEPEST:
        return set()
    if isinstance(part.get("properties"), dict):
        for name, form in part["properties"].items():
            if form not in forms.setdefault(name, []):
                forms[name].append(form)
    required = {name for name in _listed(part, "required") if isinstance(name, str)}
    for branch in [*_listed(part, "allOf"), _referred_to(part, root)]:
        required |= _gather(branch, root, forms, depth + 1)
    for key in ("oneOf", "anyOf"):
        by_branch = [_gather(branch, root, forms, depth + 1) for branch in _listed(part, key)]
        if by_branch:
            required |= set.intersection(*by_branch)
    return required


def _listed(part: JsonObject, key: str) -> list[Json]:
    return part[key] if isinstance(part.get(key), list) else []


def _referred_to(part: JsonObject, root: JsonObject) -> Json:
    reference = part.get("$ref")
    if not isinstance(reference, str) or not reference.startswith("#/"):
        return None
    return at_path(root, reference.removeprefix("#/").replace("/", "."))
