"""Makes and reads the messages and calls that a check gives to an answer."""

import json
from collections.abc import Sequence
from itertools import count
from typing import Any

from course_lib.models.history import text_of
from course_lib.models.types import Message


def history(shape: str, size: int = 10) -> list[Message]:
    """Messages from a shape such as "u 1 2 a".

    That is a user message, a turn with one result, a turn with two, and an answer.
    Each content is the index of its message, padded to `size` characters.
    """
    messages: list[Message] = []
    ids = (f"call_{number}" for number in count(1))

    def add(role: str, **fields: Any) -> None:
        messages.append({"role": role, "content": str(len(messages)).ljust(size, "."), **fields})

    for part in shape.split():
        if part == "u":
            add("user")
        elif part == "a":
            add("assistant")
        else:
            function = {"name": "read_page", "arguments": "{}"}
            calls = [
                {"id": next(ids), "type": "function", "function": function}
                for _ in range(int(part))
            ]
            add("assistant", content=None, tool_calls=calls)
            for call in calls:
                add("tool", tool_call_id=call["id"])
    return messages


def user_texts(messages: Sequence[Message]) -> list[str]:
    return [text_of(message) for message in messages if message["role"] == "user"]


def client_call(name: str, arguments: str, call_id: str = "call_7") -> Any:
    """A tool call as the openai client returns it."""
    from openai.types.chat import ChatCompletionMessageFunctionToolCall as Call

    function = {"name": name, "arguments": arguments}
    return Call.model_validate({"id": call_id, "type": "function", "function": function})


def from_json(text: object) -> Any:
    """The value in a JSON text. For anything else, a description that equals no right value."""
    if not isinstance(text, str):
        return f"{text!r} (not a string)"
    try:
        return json.loads(text)
    except ValueError:
        return f"{text} (not JSON)"
