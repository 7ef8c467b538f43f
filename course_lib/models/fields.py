"""A tool's schema as fields that a person fills in, at a prompt or in a widget."""

import json
from dataclasses import dataclass
from typing import Any

from course_lib.models.history import literal
from course_lib.models.types import TOOL_CHOICE_MODES, Request, ToolCall, ToolSchema, tool_call


@dataclass(frozen=True)
class _Kind:
    in_words: str
    python_types: list[type]


_KINDS = {
    "string": _Kind("text", [str]),
    "integer": _Kind("a whole number", [int]),
    "number": _Kind("a number, such as 2.5", [int, float]),
    "boolean": _Kind("true or false", [bool]),
    "array": _Kind('a list, such as ["a", "b"] or [1, 2]', [list]),
    "object": _Kind('JSON, such as {"a": 1}', [dict]),
}


@dataclass(frozen=True)
class Field:
    name: str
    kinds: list[str]  # empty if the schema takes anything
    choices: list[Any]
    is_required: bool
    may_be_none: bool
    description: str

    @property
    def wanted(self) -> str:
        if self.choices:
            return f"one of {', '.join(map(str, self.choices))}"
        return " or ".join(_KINDS[kind].in_words for kind in self.kinds) or "text or JSON"

    @property
    def label(self) -> str:
        optional = "; may be left empty" if self.may_be_none or not self.is_required else ""
        return f"{self.name} ({self.wanted}{optional})"

    def read(self, typed: str) -> Any:
        """The value that was meant, or a ValueError that says what to type."""
        text = typed.strip()
        if self.may_be_none and text in ("", "null", "None"):
            return None
        for choice in self.choices:
            if text in (str(choice), json.dumps(choice)):
                return choice
        if not self.choices:
            value = literal(text.lower() if self.kinds == ["boolean"] else text)
            if value == text:  # It is plain text, so its spaces are kept.
                value = typed
            if self._accepts(value):
                return value
            if "string" in self.kinds:
                return typed
        raise ValueError(f"{self.name} must be {self.wanted}.")

    def _accepts(self, value: object) -> bool:
        if not self.kinds:
            return True
        return any(type(value) in _KINDS[kind].python_types for kind in self.kinds)


@dataclass(frozen=True)
class Form:
    name: str
    description: str
    fields: list[Field]

    def call(self, typed: dict[str, str]) -> ToolCall:
        given = [field for field in self.fields if field.is_required or typed[field.name]]
        return tool_call(self.name, **{f.name: f.read(typed[f.name]) for f in given})


def forms_for(request: Request) -> list[Form]:
    """The tools that `tool_choice` lets a model call."""
    choice = request.tool_choice
    forms = [_form(tool) for tool in request.tools]
    if choice in TOOL_CHOICE_MODES:
        return [] if choice == "none" else forms
    return [form for form in forms if form.name == choice]


def may_answer(request: Request) -> bool:
    return request.tool_choice in ("auto", "none")


def _form(tool: ToolSchema) -> Form:
    function = tool["function"]
    parameters = function.get("parameters") or {}
    fields = [_field(name, parameters) for name in parameters.get("properties", {})]
    return Form(function["name"], function.get("description") or "", fields)


def _field(name: str, parameters: dict[str, Any]) -> Field:
    schema = parameters["properties"][name]
    # A hint such as `int | None` has one option for each of its types.
    all_options = [_resolved(part, parameters) for part in schema.get("anyOf", [schema])]
    options = [option for option in all_options if option.get("type") != "null"]
    kinds = []
    for option in options:
        kinds += [kind for kind in _KINDS if kind in option.get("type", "")]
    return Field(
        name=name,
        kinds=kinds,
        choices=_choices(options),
        is_required=name in parameters.get("required", ()),
        may_be_none=len(options) < len(all_options),
        description=schema.get("description", ""),
    )


def _choices(options: list[dict[str, Any]]) -> list[Any]:
    """All allowed values. The list is empty if any option is not limited to a list of values."""
    choices = []
    for option in options:
        if option.get("enum"):
            choices += option["enum"]
        elif "const" in option:
            choices.append(option["const"])
        else:
            return []
    return choices


def _resolved(schema: dict[str, Any], parameters: dict[str, Any]) -> dict[str, Any]:
    """The definition that {"$ref": "#/$defs/Name"} points to. Any other schema is unchanged."""
    _, _, name = schema.get("$ref", "").rpartition("/")
    return dict(parameters.get("$defs", {}).get(name, schema))
