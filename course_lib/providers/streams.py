"""Gives a real server's streamed reply the documented shape, a piece at a time."""

import json
import sys
from collections.abc import Iterator
from dataclasses import dataclass

import httpx2

from course_lib.config.keys import hide_keys
from course_lib.models.history import call_ids, literal, text_of, with_unique_ids
from course_lib.models.types import Reply, ToolCall
from course_lib.providers.quirks import finish_reason_of
from course_lib.providers.thinking import THINKERS, AnswerSoFar, without_thinking
from course_lib.wire.protocol import Body
from course_lib.wire.streaming import EVENT_STREAM, LAST_EVENT, event_of

_TOO_LATE = "\nThe start of that text was the model's thinking. From now on, we hold it back."


def tidied_stream(
    source: httpx2.Response, request: Body, model: tuple[str, str]
) -> httpx2.Response:
    stream = _Stream(source, request, model)
    return httpx2.Response(200, headers={"content-type": EVENT_STREAM}, stream=stream)


@dataclass
class _Call:
    """A call, or a piece of one, as the server sent it."""

    index: int | None
    id: str
    name: str = ""
    arguments: str = ""

    def ends_before(self, piece: "_Call") -> bool:
        if not piece.name or piece.id not in ("", self.id):
            return bool(piece.name)
        is_only_an_echo = bool(piece.id) and not piece.arguments
        return isinstance(literal(self.arguments), dict) and not is_only_an_echo


class _Stream(httpx2.SyncByteStream):
    def __init__(self, source: httpx2.Response, request: Body, model: tuple[str, str]) -> None:
        self._source, self._model = source, model
        self._answer = AnswerSoFar(expects_thinking=model in THINKERS)
        self._ids = call_ids(request["messages"])
        self._calls: list[_Call] = []
        self._has_role, self._shown = False, ""

    def __iter__(self) -> Iterator[bytes]:
        head: Body = {}
        for event in httpx2.EventSource(self._source):
            if event.data.startswith("[DONE]"):
                break
            if event.data:
                chunk = json.loads(hide_keys(event.data))
                for choice in chunk.get("choices") or ():
                    head = chunk
                    if not choice.get("index"):  # The course never asks for a second choice.
                        choice |= self._tidied(choice)
                yield event_of(chunk)
        if held := self._answer.add("", is_last=True):  # The server named no ending.
            yield event_of(head | {"choices": [{"index": 0, "delta": {"content": held}}]})
        if without_thinking(self._shown) != self._shown:
            THINKERS.add(self._model)
            print(_TOO_LATE, file=sys.stderr)
        yield LAST_EVENT

    def close(self) -> None:
        self._source.close()

    def _tidied(self, choice: Body) -> Body:
        delta, has_ended = dict(choice.get("delta") or {}), bool(choice.get("finish_reason"))
        delta.pop("role", None)  # The client joins all texts, so a role must come only once.
        if not self._has_role:
            delta["role"], self._has_role = "assistant", True
        text = self._answer.add(text_of(delta), is_last=has_ended)
        self._shown += text
        if text or delta.get("content"):
            delta["content"] = text
        if delta.get("tool_calls"):
            delta["tool_calls"] = list(map(self._piece_of_a_call, delta["tool_calls"]))
        reason = finish_reason_of(choice, bool(self._calls)) if has_ended else None
        return {"index": 0, "delta": delta, "finish_reason": reason}

    def _piece_of_a_call(self, piece: Body) -> Body:
        """Servers leave out the index or the id, or repeat them. The client needs both right."""
        function = piece.get("function") or {}
        text = function.get("arguments") or ""
        text = text if isinstance(text, str) else json.dumps(text)
        new = _Call(piece.get("index"), piece.get("id") or "", function.get("name") or "", text)
        tidied = {key: value for key, value in piece.items() if key not in ("id", "type")}
        places = [n for n, call in enumerate(self._calls) if new.index in (None, call.index)]
        if not places or self._calls[places[-1]].ends_before(new):
            places.append(len(self._calls))
            self._calls.append(_Call(new.index, new.id))
            reply = with_unique_ids(Reply(tool_calls=[ToolCall(new.id, "", "")]), self._ids)
            self._ids.append(reply.tool_calls[0].id)
            tidied |= {"id": self._ids[-1], "type": "function"}
        call = self._calls[places[-1]]
        name = {} if call.name else {"name": new.name}
        call.name, call.arguments = call.name or new.name, call.arguments + text
        return tidied | {"index": places[-1], "function": name | {"arguments": text}}
