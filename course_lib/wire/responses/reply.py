"""A reply from Chat Completions, as a reply from the Responses API."""

import json
from uuid import uuid4

from course_lib.wire.protocol import NOTES, SOURCE, Body, nonstandard_fields
from course_lib.wire.responses.items import CARRIED_FIELDS

ID_PREFIX = "resp_course"  # No server has stored a response whose id starts like this.
_WHY_INCOMPLETE = {"length": "max_output_tokens", "content_filter": "content_filter"}


def response_from(completion: Body, request: Body) -> Body:
    choice = completion["choices"][0]
    why_incomplete = _WHY_INCOMPLETE.get(choice["finish_reason"])
    status = "incomplete" if why_incomplete else "completed"
    return {
        "id": _new_id(ID_PREFIX),
        "object": "response",
        "created_at": completion.get("created") or 0,
        "model": completion.get("model") or request.get("model"),
        "status": status,
        "error": None,
        "incomplete_details": {"reason": why_incomplete} if why_incomplete else None,
        "output": _items(choice["message"], status),
        "usage": _usage(completion["usage"]),
        "instructions": request.get("instructions"),
        "max_output_tokens": request.get("max_output_tokens"),
        "metadata": request.get("metadata") or {},
        "parallel_tool_calls": request.get("parallel_tool_calls") is not False,
        "store": False,
        "text": request.get("text") or {"format": {"type": "text"}},
        "tool_choice": request.get("tool_choice") or "auto",
        "tools": request.get("tools") or [],
        SOURCE: completion.get(SOURCE),
        NOTES: completion.get(NOTES, []),
    }


def _new_id(prefix: str) -> str:
    # Frameworks take two things with the same id for one, and keep only the later.
    return f"{prefix}_{uuid4().hex}"


def _items(message: Body, status: str) -> list[Body]:
    calls = message.get("tool_calls") or []
    items = _reasoning_items(message, calls)
    if message["content"] or not calls:
        part: Body = {"type": "output_text", "text": message["content"] or "", "annotations": []}
        item = {"type": "message", "id": _new_id("msg"), "role": "assistant", "status": status}
        items.append(item | {"content": [part]})
    for call in calls:
        item = {"type": "function_call", "id": _new_id("fc"), "status": status}
        items.append(item | {"call_id": call["id"], **call["function"]})
    return items


def _reasoning_items(message: Body, calls: list[Body]) -> list[Body]:
    """One item with the fields that the server wants back, or none if there are no such fields."""
    of_message = nonstandard_fields(message)
    of_calls = {call["id"]: nonstandard_fields(call) for call in calls}
    if not of_message and not any(of_calls.values()):
        return []
    carried = CARRIED_FIELDS + json.dumps({"message": of_message, "calls": of_calls})
    # They go in the text, as Pydantic AI drops the encrypted_content of a model it does not know.
    text = {"type": "reasoning_text", "text": carried}
    return [{"type": "reasoning", "id": _new_id("rs"), "summary": [], "content": [text]}]


def _usage(usage: Body) -> Body:
    read = usage.get("prompt_tokens_details") or {}
    written = usage.get("completion_tokens_details") or {}
    return {
        "input_tokens": usage["prompt_tokens"],
        "input_tokens_details": {
            "cached_tokens": read.get("cached_tokens") or 0,
            "cache_write_tokens": read.get("cache_write_tokens") or 0,
        },
        "output_tokens": usage["completion_tokens"],
        "output_tokens_details": {"reasoning_tokens": written.get("reasoning_tokens") or 0},
        "total_tokens": usage["total_tokens"],
    }
