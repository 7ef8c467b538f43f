"""Reads plain orders, such as "Call inspect_csv with path='shop.csv'", from a prompt."""

import re
from dataclasses import dataclass
from typing import Any

from course_lib.fake.conversation import OfferedTool
from course_lib.models.history import literal

MAX_ORDER_CHARACTERS = 2_000

# Text below an empty line, or below a line with an address, was pasted and is not the user's own.
_START_OF_PASTED_TEXT = re.compile(r"\n\s*\n|\nSource: ")
_START_OF_AN_ORDER = re.compile(
    r"(?:^|(?<=[.!?;])\s+|,? (?:and then|then|and) )"  # a new sentence, or ", and then "
    r"(?:(?:please|now|first|then|next),? )*"
    r"call (?:the )?(?:tool )?`?(?P<name>[\w-]+)`?(?: tool)?",  # "call the `add` tool"
    re.IGNORECASE,
)

# Text in quotes, a list in brackets, or one word without the punctuation after it.
_VALUE = r"""(?:"[^"]*"|'[^']*'|\[[^\]]*\]|[^\s,;()"'=]*[^\s,;()"'=.!?])"""
# "year=2025", "year: 2025", "year 2025" or only "2025"
_PAIR = rf"(?:(\w+)(?: ?[=:] ?| ))?({_VALUE})"
_SEPARATOR = r",? and |, ?"
# "no arguments", a JSON object, some pairs, or nothing
_ARGUMENTS = rf"no arguments|\{{.*\}}|{_PAIR}(?:(?:{_SEPARATOR}){_PAIR})*?|"
# Only "and tell me ..." may follow. Any other words could cancel the order or change it.
_TELL_ME = r"(?:[.!;]|,? and|,? then) (?:then )?(?:tell|show) me [^.!]*"
_REST_OF_AN_ORDER = re.compile(
    rf"(?:(?: with | on |\()(?P<arguments>{_ARGUMENTS})\)?)?"
    rf"(?:,? now|,? please)?(?:{_TELL_ME})?[.!;]?\s*",
    re.IGNORECASE | re.DOTALL,
)


@dataclass(frozen=True)
class Order:
    tool_name: str
    rest: str  # the text after the name, up to the next order

    @property
    def looks_like_code(self) -> bool:
        """This is false for a sentence such as "Call me Al", which names no tool."""
        return "_" in self.tool_name or self.rest.startswith((" with ", "("))


def orders_in(prompt: str) -> list[Order]:
    text = _START_OF_PASTED_TEXT.split(prompt.strip())[0]
    if len(text) > MAX_ORDER_CHARACTERS:
        return []
    starts = list(_START_OF_AN_ORDER.finditer(text))
    if not starts:
        return []
    before = text[: starts[0].start()]
    if before and not before.endswith((".", "!", "?")):
        return []  # "If it fails, then call X" is not a plain order.
    ends = [start.start() for start in starts[1:]] + [len(text)]
    return [
        Order(start["name"], text[start.end() : end])
        for start, end in zip(starts, ends, strict=True)
    ]


def arguments_of(order: Order, tool: OfferedTool) -> dict[str, Any] | None:
    """The arguments that the order gives. None unless all of its text is understood."""
    match = _REST_OF_AN_ORDER.fullmatch(order.rest)
    if match is None:
        return None
    text = (match["arguments"] or "").removeprefix("no arguments")
    arguments = literal(text) if text.startswith("{") else _pairs_in(text, tool)
    if isinstance(arguments, dict) and all(name in tool.parameters for name in arguments):
        return arguments
    return None


def _pairs_in(text: str, tool: OfferedTool) -> dict[str, Any]:
    pairs = re.findall(rf"(?:^|{_SEPARATOR}){_PAIR}", text)
    parameters = tool.required or list(tool.parameters)
    arguments = {}
    for name, value in pairs:
        if not name and len(pairs) == len(parameters) == 1:  # A single value needs no name.
            name = parameters[0]
        arguments[name] = _value(value, tool.parameters.get(name, {}))
    return arguments


def _value(text: str, schema: dict[str, Any]) -> Any:
    if text.startswith(('"', "'")):
        return text[1:-1]  # It is taken as typed, so that a path keeps its backslashes.
    if schema.get("type") == "string":
        return text
    return literal(text)
