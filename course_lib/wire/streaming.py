"""A finished reply, cut into the small pieces that a server sends with stream=True."""

import json
import re
from collections.abc import Iterator

import httpx2

from course_lib.wire.protocol import Body

EVENT_STREAM = "text/event-stream"
LAST_EVENT = b"data: [DONE]\n\n"
ARGUMENT_CHARACTERS_A_PIECE = 8


def response_to(request: Body, completion: Body) -> httpx2.Response:
    if not request.get("stream"):
        return httpx2.Response(200, json=completion)
    kind = {"content-type": EVENT_STREAM}
    return httpx2.Response(200, headers=kind, content=events(completion, request))


def events(completion: Body, request: Body) -> Iterator[bytes]:
    """Server-sent events: a word each, then each call in fragments, and then the reason."""
    choice = completion["choices"][0]
    head = {k: v for k, v in completion.items() if k not in ("choices", "usage")}
    head["object"] = "chat.completion.chunk"
    for delta in _deltas(choice["message"]):
        yield event_of(head | {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]})
    ending = {"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}
    yield event_of(head | {"choices": [ending]})
    if (request.get("stream_options") or {}).get("include_usage"):
        yield event_of(head | {"choices": [], "usage": completion["usage"]})
    yield LAST_EVENT


def _deltas(message: Body) -> Iterator[Body]:
    yield {"role": "assistant", "content": None if message["content"] is None else ""}
    for word in words_of(message["content"] or ""):
        yield {"content": word}
    for index, call in enumerate(message.get("tool_calls", ())):
        function = call["function"]
        opening = call | {"index": index, "function": function | {"arguments": ""}}
        yield {"tool_calls": [opening]}
        for piece in fragments_of(function["arguments"]):
            yield {"tool_calls": [{"index": index, "function": {"arguments": piece}}]}


def words_of(text: str) -> list[str]:
    return re.findall(r"\s*\S+|\s+", text)


def fragments_of(arguments: str) -> Iterator[str]:
    for start in range(0, len(arguments), ARGUMENT_CHARACTERS_A_PIECE):
        yield arguments[start : start + ARGUMENT_CHARACTERS_A_PIECE]


def event_of(chunk: Body) -> bytes:
    return f"data: {json.dumps(chunk)}\n\n".encode()
