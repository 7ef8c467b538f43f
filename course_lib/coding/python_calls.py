"""Tool calls written as Python, and Python read as tool calls. Nothing is run here."""

import ast
import json
from typing import Any

from course_lib.models.history import literal
from course_lib.models.types import ToolCall, ToolSchema, tool_call

RUN_PYTHON = "run_python"
_PYTHON_TYPES = {
    "string": "str",
    "integer": "int",
    "number": "float",
    "boolean": "bool",
    "array": "list",
    "object": "dict",
}


def signature_of(tool: ToolSchema) -> str:
    """For example `read_file(path: str)  # Read a file.`"""
    function = tool["function"]
    parameters = []
    remarks = [function.get("description", "")]
    for name, schema in _parameters_of(tool).items():
        kind = _PYTHON_TYPES.get(str(schema.get("type")))
        parameter = f"{name}: {kind}" if kind else name
        if "default" in schema:
            parameter += f" = {schema['default']!r}"
        parameters.append(parameter)
        if "description" in schema:
            remarks.append(f"{name}: {schema['description']}")
        if "enum" in schema:
            remarks.append(f"{name} is one of {schema['enum']}.")
    comment = " ".join(" ".join(remarks).split())
    return f"{function['name']}({', '.join(parameters)})  # {comment}"


def as_python(call: ToolCall) -> str:
    arguments = literal(call.arguments)
    if not isinstance(arguments, dict):
        arguments = {}
    if list(arguments) == ["code"]:
        return str(arguments["code"])
    written = [f"{name}={_as_literal(value)}" for name, value in arguments.items()]
    return f"{call.name}({', '.join(written)})"


def _as_literal(value: object) -> str:
    """Text of several lines is shown in lines, since a model copies the style that it sees."""
    if isinstance(value, str) and "\n" in value and not {"'", "\\", "\r"} & set(value):
        return f"'''{value}'''"
    return repr(value)


def calls_for(code: str, tools: list[ToolSchema]) -> list[ToolCall]:
    """Calls of these tools, if the code holds nothing else. Otherwise one call with the code."""
    parameters = {tool["function"]["name"]: list(_parameters_of(tool)) for tool in tools}
    try:
        calls = [_call_in(statement, parameters) for statement in ast.parse(code).body]
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        calls = []
    return calls or [tool_call(tool_for_code(tools), code=code)]


def tool_for_code(tools: list[ToolSchema]) -> str:
    """`run_python`, or if the agent lacks it, its one tool that needs only `code`."""
    names = [
        tool["function"]["name"]
        for tool in tools
        if tool["function"].get("parameters", {}).get("required") == ["code"]
    ]
    return names[0] if len(names) == 1 else RUN_PYTHON


def _call_in(statement: ast.stmt, parameters: dict[str, list[str]]) -> ToolCall:
    """Raises ValueError unless this is `tool(...)` or `print(tool(...))`, with plain values."""
    node = statement.value if isinstance(statement, ast.Expr) else None
    match node:
        case ast.Call(func=ast.Name(id="print"), args=[inner], keywords=[]):
            node = inner
    match node:
        case ast.Call(func=ast.Name(id=name)) if name in parameters:
            names, values = parameters[name], node.args
            if len(values) > len(names):
                raise ValueError("too many arguments")
            given = dict(zip(names, values, strict=False))
            given |= {str(keyword.arg): keyword.value for keyword in node.keywords}
            arguments = {key: ast.literal_eval(value) for key, value in given.items()}
            return ToolCall("", name, json.dumps(arguments, ensure_ascii=False))
    raise ValueError("not a call of a tool")


def _parameters_of(tool: ToolSchema) -> dict[str, Any]:
    return dict(tool["function"].get("parameters", {}).get("properties", {}))
