"""The items in a request's `input`, as the messages of Chat Completions."""

import json
from dataclasses import dataclass, field
from typing import Any

from course_lib.models.types import Message
from course_lib.wire.protocol import Body, nonstandard_fields, refuse, refuse_unsupported

# A server's own fields, such as Gemini's signatures, make the round trip in a reasoning item.
CARRIED_FIELDS = "course-fields:"
_ROLES = ("system", "developer", "user", "assistant")


def messages_in(items: object) -> list[Message]:
    if isinstance(items, str):
        return [{"role": "user", "content": items}]
    if not isinstance(items, list) or not items:
        refuse("'input' must be a text, or a list with at least one item in it.", param="input")
    history = _History()
    for index, item in enumerate(items):
        history.add(item, f"input[{index}]")
    return history.messages()


@dataclass
class _Turn:
    """A message and the outputs of its calls. In `input`, other items may stand between them."""

    message: Message
    outputs: list[Message] = field(default_factory=list)


class _History:
    def __init__(self) -> None:
        self._turns: list[_Turn] = []
        self._open_reply: _Turn | None = None  # One reply of a model may be several items.
        self._waiting: dict[str, _Turn] = {}
        self._fields_by_call: dict[str, Body] = {}

    def add(self, item: Any, place: str) -> None:
        if not isinstance(item, dict):
            refuse(f"{place} must be a dict, such as {{'role': 'user', 'content': 'Hello'}}.")
        match item.get("type") or "message":
            case "message":
                self._add_message(item, place)
            case "function_call":
                self._add_call(item, place)
            case "function_call_output":
                self._add_output(item, place)
            case "reasoning":
                self._add_reasoning(item, place)
            case "additional_tools":
                pass  # `chat_request` offers them with the other tools.
            case kind:
                advice = "Send only messages, function calls and their outputs, each in full."
                refuse_unsupported(place, f"an item of type {kind!r:.60}", advice)

    def messages(self) -> list[Message]:
        if self._waiting:
            refuse(
                f"No tool output found for function call {next(iter(self._waiting))}. Add an "
                "item of type 'function_call_output' with that call_id.",
                param="input",
            )
        messages = []
        for turn in self._turns:
            has_something_to_say = turn.message["content"] is not None
            if has_something_to_say or turn.outputs:
                messages += [turn.message, *turn.outputs]
        return messages

    def _reply(self) -> _Turn:
        if self._open_reply is None:
            self._open_reply = _Turn({"role": "assistant", "content": None})
            self._turns.append(self._open_reply)
        return self._open_reply

    def _add_message(self, item: Body, place: str) -> None:
        role = item.get("role")
        if role not in _ROLES or "tool_calls" in item:
            refuse(
                f"{place} needs a 'role' from: {', '.join(_ROLES)}, and no 'tool_calls'. A call is "
                "an item of type 'function_call', and its result a 'function_call_output'."
            )
        text_type = "output_text" if role == "assistant" else "input_text"
        text = _text_in(item.get("content"), f"{place}.content", text_type)
        if role != "assistant":
            self._open_reply = None
            self._turns.append(_Turn({"role": role, "content": text}))
            return
        if self._reply().message["content"] is not None:
            self._open_reply = None
        self._reply().message["content"] = text

    def _add_call(self, item: Body, place: str) -> None:
        for key in ("call_id", "name", "arguments"):
            if not isinstance(item.get(key), str):
                refuse(f"{place} is a function_call, and needs text as its {key!r}.")
        call_id = item["call_id"]
        if call_id in self._waiting:
            refuse(f"{place} repeats the call_id {call_id!r}. Send each call once.")
        function = {"name": item["name"], "arguments": item["arguments"]}
        call = {"id": call_id, "type": "function", "function": function}
        turn = self._reply()
        turn.message.setdefault("tool_calls", []).append(
            self._fields_by_call.pop(call_id, {}) | call
        )
        self._waiting[call_id] = turn

    def _add_output(self, item: Body, place: str) -> None:
        call_id = item.get("call_id")
        if not isinstance(call_id, str) or call_id not in self._waiting:
            refuse(
                f"No tool call found for function call output with call_id {call_id!r:.80} "
                f"({place}). Keep the function_call item before it, and answer each call once.",
                param="input",
            )
        text = _text_in(item.get("output"), f"{place}.output", "input_text")
        result = {"role": "tool", "tool_call_id": call_id, "content": text}
        self._waiting.pop(call_id).outputs.append(result)
        self._open_reply = None

    def _add_reasoning(self, item: Body, place: str) -> None:
        match item.get("content"):
            case [{"text": str(text)}] if text.startswith(CARRIED_FIELDS):
                self._restore_fields(text.removeprefix(CARRIED_FIELDS), place)
            case _:
                pass  # It is another model's reasoning, which means nothing to this one.

    def _restore_fields(self, text: str, place: str) -> None:
        try:
            carried = json.loads(text)
            self._fields_by_call = {key: dict(value) for key, value in carried["calls"].items()}
            turn = self._reply()
            turn.message = nonstandard_fields(carried["message"]) | turn.message
        except (AttributeError, KeyError, TypeError, ValueError):
            refuse(f"{place}.content is damaged. Send the item back as you got it.")


def _text_in(content: object, place: str, text_type: str) -> str:
    if isinstance(content, str):
        return content
    if not isinstance(content, list):
        refuse(
            f"{place} must be text, not {type(content).__name__}. "
            "Turn other values into text with json.dumps(...).",
            param=place,
        )
    texts = []
    for part in content:
        match part:
            case {"type": kind, "text": str(text)} if kind == text_type:
                texts.append(text)
            case {"type": "refusal", "refusal": str(text)}:
                texts.append(text)
            case {"type": "input_image" | "input_file" | "input_audio" as kind}:
                refuse_unsupported(place, f"a part of type {kind!r}", "Send only text.")
            case _:
                refuse(
                    f"Each part of {place} must look like {{'type': {text_type!r}, 'text': ...}}."
                )
    return "".join(texts)
