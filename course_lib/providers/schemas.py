"""Writes a tool's parameters with only the keywords of JSON Schema that Ollama keeps."""

from typing import Any

from course_lib.wire.protocol import Body

_DEFINITIONS = ("$defs", "definitions")


def with_plain_schemas(request: Body) -> Body:
    if not isinstance(request.get("tools"), list):
        return request
    return request | {"tools": [_plain_tool(tool) for tool in request["tools"]]}


def _plain_tool(tool: Any) -> Any:
    match tool:
        case {"function": {"parameters": dict(parameters)} as function}:
            definitions = {"#": parameters}
            for group in _DEFINITIONS:
                for name, schema in parameters.get(group, {}).items():
                    definitions[f"#/{group}/{name}"] = schema
            return {**tool, "function": {**function, "parameters": _plain(parameters, definitions)}}
    return tool


def _plain(schema: Any, definitions: Body) -> Any:
    """Each `$ref` is replaced by its definition."""
    if isinstance(schema, list):
        return [_plain(option, definitions) for option in schema]
    if not isinstance(schema, dict):
        return schema
    plain = {key: value for key, value in schema.items() if key not in _DEFINITIONS}
    if "const" in plain:
        plain["enum"] = [plain.pop("const")]
    if "oneOf" in plain:
        plain["anyOf"] = plain.pop("oneOf")
    for key in ("items", "prefixItems", "anyOf", "allOf", "additionalProperties"):
        if key in plain:
            plain[key] = _plain(plain[key], definitions)
    if "properties" in plain:
        properties = plain["properties"].items()
        plain["properties"] = {name: _plain(value, definitions) for name, value in properties}
    if plain.get("$ref") in definitions:
        name = plain.pop("$ref")
        # A type that contains itself would never end, so the inner one is just an object.
        inner_definitions = definitions | {name: {"type": "object"}}
        plain = _plain(definitions[name], inner_definitions) | plain
    return plain
