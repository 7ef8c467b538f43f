"""A finished response, as the events that the Responses API sends with stream=True."""

from collections.abc import Iterator

import httpx2

from course_lib.wire.protocol import Body
from course_lib.wire.streaming import EVENT_STREAM, event_of, fragments_of, words_of

_Event = tuple[str, Body]  # its type, and its other fields


def whole_or_streamed(response: Body, request: Body) -> httpx2.Response:
    if not request.get("stream"):
        return httpx2.Response(200, json=response)
    kind = {"content-type": EVENT_STREAM}
    return httpx2.Response(200, headers=kind, content=response_events(response))


def response_events(response: Body) -> Iterator[bytes]:
    for number, (kind, fields) in enumerate(_events(response)):
        event = {"type": kind, "sequence_number": number, **fields}
        yield f"event: {kind}\n".encode() + event_of(event)


def _events(response: Body) -> Iterator[_Event]:
    nothing_yet: Body = {"output": [], "usage": None, "incomplete_details": None}
    started = response | nothing_yet | {"status": "in_progress"}
    yield "response.created", {"response": started}
    yield "response.in_progress", {"response": started}
    for index, item in enumerate(response["output"]):
        place = {"item_id": item["id"], "output_index": index}
        yield "response.output_item.added", {"output_index": index, "item": _just_started(item)}
        if item["type"] == "message":
            yield from _text_events(item["content"][0], place | {"content_index": 0})
        elif item["type"] == "function_call":
            yield from _call_events(item, place)
        else:
            yield from _reasoning_events(item["content"][0], place | {"content_index": 0})
        yield "response.output_item.done", {"output_index": index, "item": item}
    yield f"response.{response['status']}", {"response": response}


def _just_started(item: Body) -> Body:
    if item["type"] == "message":
        return item | {"status": "in_progress", "content": []}
    if item["type"] == "function_call":
        return item | {"status": "in_progress", "arguments": ""}
    return item | {"content": []}


def _text_events(part: Body, place: Body) -> Iterator[_Event]:
    yield "response.content_part.added", place | {"part": part | {"text": ""}}
    for word in words_of(part["text"]):
        yield "response.output_text.delta", place | {"delta": word, "logprobs": []}
    yield "response.output_text.done", place | {"text": part["text"], "logprobs": []}
    yield "response.content_part.done", place | {"part": part}


def _reasoning_events(part: Body, place: Body) -> Iterator[_Event]:
    yield "response.reasoning_text.delta", place | {"delta": part["text"]}
    yield "response.reasoning_text.done", place | {"text": part["text"]}


def _call_events(call: Body, place: Body) -> Iterator[_Event]:
    for fragment in fragments_of(call["arguments"]):
        yield "response.function_call_arguments.delta", place | {"delta": fragment}
    whole = {"name": call["name"], "arguments": call["arguments"]}
    yield "response.function_call_arguments.done", place | whole
