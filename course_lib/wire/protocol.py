"""Requests and replies as the JSON bodies of Chat Completions, in both directions."""

from dataclasses import replace
from typing import Any, NoReturn

from course_lib.failures import expected
from course_lib.models.history import assistant_message
from course_lib.models.tokens import CHARACTERS_PER_TOKEN, count_reply
from course_lib.models.types import (
    TOOL_CHOICE_MODES,
    Model,
    ProviderFields,
    Reply,
    Request,
    ToolCall,
    Usage,
    as_reply,
    name_of,
    source_of,
)

Body = dict[str, Any]

# Our own fields. A real server is never sent the first, and never sends the others.
DONE_TOOLS = "course_done_tools"
SOURCE = "course_source"
NOTES = "course_notes"
ONLY_CHAT = (
    "The fake model only answers client.chat.completions.create(...), and not the Responses API. "
    "In a framework, choose the model class for Chat Completions."
)
_MESSAGE_FIELDS = {"role", "content", "tool_calls", "refusal", "annotations", "audio"}
_CALL_FIELDS = {"id", "type", "function"}
_STANDARD_FIELDS = _MESSAGE_FIELDS | _CALL_FIELDS


def request_body(model_name: str, request: Request) -> Body:
    choice: object = request.tool_choice
    if choice not in TOOL_CHOICE_MODES:
        choice = {"type": "function", "function": {"name": choice}}
    return {
        "model": model_name,
        "messages": request.messages,
        "tools": request.tools,
        "tool_choice": choice,
        DONE_TOOLS: request.done_tools,
    }


def reply_in(completion: Body, address: str) -> Reply:
    def provider_fields_in(entry: Body) -> ProviderFields:
        fields = {k: v for k, v in entry.items() if k not in _STANDARD_FIELDS and v is not None}
        return {address: fields} if fields else {}

    choice = completion["choices"][0]
    message = choice["message"]
    usage = completion["usage"]
    is_estimate = usage.get("estimated", False)
    return Reply(
        message["content"] or "",
        tool_calls=[
            ToolCall(call["id"], **call["function"], provider_fields=provider_fields_in(call))
            for call in message.get("tool_calls", ())
        ],
        usage=Usage(usage["prompt_tokens"], usage["completion_tokens"], estimated=is_estimate),
        finish_reason=choice["finish_reason"],
        provider_fields=provider_fields_in(message),
        source=completion.get(SOURCE),
        notes=completion.get(NOTES, ()),
    )


def complete(model: Model, body: Body) -> Body:
    """The server's side: answer the body of a request with the body of its response."""
    request = Request(
        messages=body.get("messages", []),
        tools=body.get("tools") or [],
        tool_choice=_tool_choice(body),
        done_tools=body.get(DONE_TOOLS, ()),
    )
    reply = as_reply(model(request))
    limit = body.get("max_completion_tokens") or body.get("max_tokens")
    if limit:
        if not isinstance(limit, int) or limit < 1:
            refuse("max_completion_tokens must be a whole number, 1 or more.")
        reply = _cut_to(limit, reply)
    usage = reply.usage or Usage()
    wants_tools = reply.tool_calls and not reply.was_cut_off
    choice = {
        "index": 0,
        "message": assistant_message(reply, repair=False),
        "finish_reason": "tool_calls" if wants_tools else reply.finish_reason,
    }
    return {
        "id": "fake-completion",
        "object": "chat.completion",
        "created": 0,
        "model": name_of(model),
        "choices": [choice],
        "usage": {
            "prompt_tokens": usage.input_tokens,
            "completion_tokens": usage.output_tokens,
            "total_tokens": usage.total_tokens,
        },
        SOURCE: reply.source or source_of(model),
        NOTES: list(reply.notes),
    }


def refuse(message: str, code: str | None = None) -> NoReturn:
    """Raise the error that the openai client raises for a 400."""
    import httpx2
    import openai

    body = {"message": message, "type": "invalid_request_error", "code": code}
    response = httpx2.Response(400, json={"error": body}, request=httpx2.Request("POST", "/"))
    error = openai.BadRequestError(f"Error code: 400 - {message}", response=response, body=body)
    raise expected(error)


def _tool_choice(body: Body) -> str:
    match body.get("tool_choice") or "auto":
        case str(mode) if mode in TOOL_CHOICE_MODES:
            return mode
        case {"type": "function", "function": {"name": str(name)}}:
            return name
    refuse(
        "tool_choice must be 'auto', 'required', 'none' or "
        "{'type': 'function', 'function': {'name': ...}}."
    )


def _cut_to(limit: int, reply: Reply) -> Reply:
    if count_reply(reply) <= limit:
        return reply
    usage = replace(reply.usage, output_tokens=limit) if reply.usage else None
    return Reply(reply.text[: limit * CHARACTERS_PER_TOKEN], usage=usage, finish_reason="length")
