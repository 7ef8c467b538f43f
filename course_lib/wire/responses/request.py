"""A request to the Responses API, as a request to Chat Completions."""

from typing import Any

from course_lib.models.types import TOOL_CHOICE_MODES
from course_lib.wire.protocol import DONE_TOOLS, Body, refuse, refuse_unsupported
from course_lib.wire.responses.items import messages_in

_SEND_IT_ALL = "Nothing is stored here, so send the whole history in 'input' each time."
_ADVICE = {
    "previous_response_id": _SEND_IT_ALL,
    "conversation": _SEND_IT_ALL,
    "prompt": "Put the prompt's text in 'instructions'.",
    "truncation": "Trim the history yourself.",
    "context_management": "Trim the history yourself.",
    "messages": "The Responses API takes the history as 'input'.",
    "response_format": "The Responses API takes it as text={'format': ...}.",
}
_SAME_IN_CHAT = ("model", "temperature", "top_p", "parallel_tool_calls", DONE_TOOLS)
_TRANSLATED = ("input", "instructions", "tools", "tool_choice", "text", "reasoning")
_WITH_NO_EFFECT_ON_THE_ANSWER = (
    "include",
    "metadata",
    "prompt_cache_key",
    "prompt_cache_options",
    "prompt_cache_retention",
    "safety_identifier",
    "service_tier",
    "store",
    "stream",
    "stream_options",
    "user",
)
_KNOWN = {*_SAME_IN_CHAT, *_TRANSLATED, *_WITH_NO_EFFECT_ON_THE_ANSWER, "max_output_tokens"}
_FUNCTION_FIELDS = ("name", "description", "parameters", "strict")


def chat_request(body: Body) -> Body:
    """It raises the error for a 400 if the request is wrong, or if any meaning would be lost."""
    _check_parameters(body)
    text = _options(body, "text")
    messages = [*_instructions(body), *messages_in(body.get("input"))]
    tools = _all_tools(body)
    choice = body.get("tool_choice")
    match choice:
        case {"type": "allowed_tools", "mode": "auto" | "required" as mode, "tools": list(allowed)}:
            tools = _only(allowed, tools)
            choice = mode
    chat = {name: body.get(name) for name in _SAME_IN_CHAT}
    chat |= {
        "messages": messages,
        "tools": tools,
        "tool_choice": _tool_choice(choice),
        "response_format": _response_format(text.get("format")),
        "verbosity": text.get("verbosity"),
        "reasoning_effort": _options(body, "reasoning").get("effort"),
        "max_tokens": _limit(body.get("max_output_tokens")),  # Ollama knows only this name.
    }
    return {name: value for name, value in chat.items() if value is not None}


def _check_parameters(body: Body) -> None:
    for name, value in body.items():
        is_switched_off = not value or value == "disabled"
        if name not in _KNOWN and not is_switched_off:
            refuse_unsupported(name, "this parameter", _ADVICE.get(name, "Leave it out."))
    if "message.output_text.logprobs" in str(body.get("include")):
        refuse_unsupported("include", "logprobs", "Leave them out.")


def _options(body: Body, name: str) -> Body:
    options = body.get(name) or {}
    if not isinstance(options, dict):
        refuse(f"{name!r} must be a dict.", param=name)
    return options


def _instructions(body: Body) -> list[Body]:
    instructions = body.get("instructions")
    if not isinstance(instructions, str | None):
        refuse("'instructions' must be text.", param="instructions")
    return [{"role": "system", "content": instructions}] if instructions else []


def _limit(tokens: object) -> int | None:
    if tokens is None or (isinstance(tokens, int) and tokens >= 16):
        return tokens
    refuse("max_output_tokens must be a whole number, 16 or more.", param="max_output_tokens")


def _all_tools(body: Body) -> list[Body]:
    """A tool that is offered in the middle of a run may come as an item, as in Pydantic AI."""
    tools = _tools(body.get("tools") or [], "tools")
    if isinstance(body["input"], list):
        for index, item in enumerate(body["input"]):
            if item.get("type") == "additional_tools":
                tools += _tools(item.get("tools"), f"input[{index}].tools")
    newest_by_name = {tool["function"]["name"]: tool for tool in tools}
    return list(newest_by_name.values())


def _only(allowed: list[Any], tools: list[Body]) -> list[Body]:
    by_name = {tool["function"]["name"]: tool for tool in tools}
    kept = []
    for entry in allowed:
        match entry:
            case {"type": "function", "name": str(name)} if name in by_name:
                kept.append(by_name[name])
            case _:
                message = f"tool_choice allows {entry!r:.80}, which is not in 'tools'."
                refuse(message, param="tool_choice")
    return kept


def _tools(tools: object, place: str) -> list[Body]:
    if not isinstance(tools, list):
        refuse(f"{place!r} must be a list of tool descriptions.", param=place)
    return [_tool(tool, f"{place}[{index}]") for index, tool in enumerate(tools)]


def _tool(tool: Any, place: str) -> Body:
    match tool:
        case {"type": "function", "name": str()}:
            for key, value in tool.items():
                if value and key not in ("type", "output_schema", *_FUNCTION_FIELDS):
                    refuse_unsupported(f"{place}.{key}", "this option", "Leave it out.")
            function = {key: tool[key] for key in _FUNCTION_FIELDS if tool.get(key) is not None}
            return {"type": "function", "function": function}
        case {"type": str(kind)} if kind != "function":
            advice = "Offer a tool of type 'function', and run it yourself."
            refuse_unsupported(place, f"a tool of type {kind!r:.60}", advice)
    refuse(
        f"{place} must look like {{'type': 'function', 'name': ..., 'parameters': ...}}. "
        "Unlike Chat Completions, the Responses API has no key 'function' around them.",
        param=place,
    )


def _tool_choice(choice: Any) -> object:
    if choice is None or choice in TOOL_CHOICE_MODES:
        return choice
    match choice:
        case {"type": "function", "name": str(name)}:
            return {"type": "function", "function": {"name": name}}
    advice = "Use 'auto', 'required', 'none' or {'type': 'function', 'name': ...}."
    refuse_unsupported("tool_choice", "this value", advice)


def _response_format(text_format: Any) -> Body | None:
    match text_format:
        case None | {"type": "text"}:
            return None
        case {"type": "json_object"}:
            return {"type": "json_object"}
        case {"type": "json_schema", "name": str(), "schema": dict()}:
            details = {key: value for key, value in text_format.items() if key != "type"}
            return {"type": "json_schema", "json_schema": details}
    refuse(
        "text.format must look like {'type': 'json_schema', 'name': ..., 'schema': {...}}, "
        "or have the type 'text' or 'json_object'.",
        param="text.format",
    )
