"""The fake refuses the same requests as a real server."""

from course_lib.models.history import history_problem
from course_lib.models.tokens import count_request
from course_lib.models.types import TOOL_CHOICE_MODES, TOOL_NAME, Request
from course_lib.wire.protocol import refuse

CONTEXT_WINDOW = 32_000


def checked_size(request: Request, context_window: int) -> int:
    """The number of tokens in a request. It raises the error for a 400 if the request is wrong."""
    if problem := history_problem(request.messages):
        refuse(problem)
    if problem := _tools_problem(request):
        refuse(problem)
    size = count_request(request)
    if size > context_window:
        refuse(
            f"The context is too full: this request has {size:,} tokens, and the fake model's "
            f"maximum context length is {context_window:,}. Shorten long tool results or trim "
            "the history. If a loop keeps adding messages, give it a step cap.",
            code="context_length_exceeded",
        )
    return size


def _tools_problem(request: Request) -> str | None:
    if not isinstance(request.tools, list):
        return "'tools' must be a list of tool descriptions."
    for index, schema in enumerate(request.tools):
        match schema:
            case {"type": "function", "function": {"name": str(name)} as function}:
                if not TOOL_NAME.fullmatch(name):
                    return f"tools[{index}]: a name is 1 to 64 of a-z, A-Z, 0-9, _ and -."
                if not _is_object_schema(function.get("parameters") or {"type": "object"}):
                    return (
                        f"tools[{index}]: 'parameters' must look like "
                        "{'type': 'object', 'properties': {'year': {'type': 'integer'}}}."
                    )
            case _:
                return (
                    f"tools[{index}] must look like "
                    "{'type': 'function', 'function': {'name': ..., 'parameters': ...}}."
                )
    if request.tool_choice == "required" and not request.tools:
        return "tool_choice is 'required', but the request has no 'tools'."
    if request.tool_choice not in [*TOOL_CHOICE_MODES, *request.tool_names]:
        return f"tool_choice names {request.tool_choice!r}, which is not in 'tools'."
    return None


def _is_object_schema(schema: object) -> bool:
    if not isinstance(schema, dict) or schema.get("type") != "object":
        return False
    properties = schema.get("properties", {})
    return isinstance(properties, dict) and all(isinstance(p, dict) for p in properties.values())
