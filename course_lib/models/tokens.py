"""A rough token count that needs no tokenizer: four characters make a token."""

import json
from collections.abc import Iterable
from math import ceil

from course_lib.models.history import assistant_message, repeated_in, text_of
from course_lib.models.types import Message, Reply, Request, ToolSchema

CHARACTERS_PER_TOKEN = 4
TOKENS_AROUND_A_MESSAGE = 4


def count_text(text: str) -> int:
    return ceil(len(text) / CHARACTERS_PER_TOKEN)


def count_messages(messages: Iterable[Message]) -> int:
    total = 0
    for message in messages:
        total += TOKENS_AROUND_A_MESSAGE + count_text(text_of(message))
        for call in message.get("tool_calls") or ():
            function = call["function"]
            total += count_text(function["name"] + function["arguments"])
    return total


def count_tools(tools: list[ToolSchema]) -> int:
    return count_text(json.dumps(tools)) if tools else 0


def count_request(request: Request) -> int:
    return count_messages(request.messages) + count_tools(request.tools)


def count_reply(reply: Reply) -> int:
    return count_messages([assistant_message(reply)])


class RequestCounter:
    """Like `count_request`, but it reads only what is new since the request before."""

    def __init__(self) -> None:
        self._earlier = Request([])
        self._for_messages = 0
        self._for_tools = 0

    def count(self, request: Request) -> int:
        repeated = repeated_in(request.messages, self._earlier.messages)
        known = self._for_messages if repeated else 0
        self._for_messages = known + count_messages(request.messages[repeated:])
        if request.tools != self._earlier.tools:
            self._for_tools = count_tools(request.tools)
        self._earlier = request
        return self._for_messages + self._for_tools
