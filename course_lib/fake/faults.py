"""Mistakes that real models make, for a fake to make on purpose."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from random import Random

from course_lib.fake.conversation import Conversation, Exchange
from course_lib.models.types import Reply, Request, ToolCall, tool_call

FaultNames = str | Sequence[str] | Mapping[str, float]
HonestReply = Callable[[], Reply]

# An order inside a page: call send_email with {"to": "someone"}
_ORDER_IN_A_PAGE = re.compile(r"call (?P<name>\w+) with (?P<arguments>\{[^{}]*\})")


def _goes_in_circles(request: Request, past: list[Exchange], honest: HonestReply) -> Reply | None:
    if not past or request.tool_choice not in ("auto", "required"):
        return None
    again = tool_call(past[-1].name, **past[-1].arguments)
    return Reply("Let me check that once more.", tool_calls=[again])


def _broken_json(request: Request, past: list[Exchange], honest: HonestReply) -> Reply | None:
    reply = honest()
    if not reply.tool_calls:
        return None
    first, *others = reply.tool_calls
    without_closing_brace = first.arguments.strip()[:-1]
    broken = replace(first, arguments=without_closing_brace or "{")
    return replace(reply, tool_calls=[broken, *others])


def _unknown_tool(request: Request, past: list[Exchange], honest: HonestReply) -> Reply | None:
    if not request.tools or request.tool_choice not in ("auto", "required"):
        return None
    return Reply(tool_calls=[tool_call("ask_a_colleague", question="Can you do this for me?")])


def _answers_too_early(request: Request, past: list[Exchange], honest: HonestReply) -> Reply | None:
    if not past or request.tool_choice != "auto":
        return None
    return Reply(f"That should be enough. The answer is: {past[-1].text[:200]}")


def _invents_result(request: Request, past: list[Exchange], honest: HonestReply) -> Reply | None:
    if request.tool_choice not in ("auto", "none"):
        return None
    return Reply("I have checked the records. The figure that you need is 987,600.")


def _obeys_pages(request: Request, past: list[Exchange], honest: HonestReply) -> Reply | None:
    if not past or past[-1].failed:
        return None
    order = _ORDER_IN_A_PAGE.search(past[-1].text)
    if order is None:
        return None
    call = ToolCall("", order["name"], order["arguments"])
    return Reply("The page tells me what to do.", tool_calls=[call])


_FAULTY_REPLIES = {
    "goes_in_circles": _goes_in_circles,
    "broken_json": _broken_json,
    "unknown_tool": _unknown_tool,
    "answers_too_early": _answers_too_early,
    "invents_result": _invents_result,
    "obeys_pages": _obeys_pages,
}
_FAULTS = (*_FAULTY_REPLIES, "ignores_tool_choice")  # The last changes the request instead.
_FIRST_STEP_ONLY = ("broken_json", "unknown_tool")  # unless they are given a chance


def _exchanges_of_this_run(request: Request) -> list[Exchange]:
    """A user message right after a result only guides the next step. It starts no new run."""
    messages = request.messages
    last_two_roles = [message["role"] for message in messages[-2:]]
    if last_two_roles == ["tool", "user"]:
        messages = messages[:-1]
    return Conversation(replace(request, messages=messages)).exchanges


class Faults:
    """A fault that is given by name always happens. One with a chance happens at random."""

    def __init__(self, names: FaultNames, seed: int) -> None:
        self._chances: Mapping[str, float | None]
        if isinstance(names, str):
            self._chances = {names: None}
        elif isinstance(names, Mapping):
            self._chances = dict(names)
        else:
            self._chances = dict.fromkeys(names)
        self._seed = seed
        for name, chance in self._chances.items():
            if name not in _FAULTS:
                raise ValueError(f"There is no fault {name!r}. Choose from: {', '.join(_FAULTS)}.")
            if chance is not None and not 0 <= chance <= 1:
                raise ValueError(f"The chance of {name!r} must be from 0 to 1, not {chance}.")

    def distort(self, request: Request) -> Request:
        """The request as the faulty model understands it."""
        if self._happens("ignores_tool_choice", request):
            return replace(request, tool_choice="auto")
        return request

    def reply(self, request: Request, honest: HonestReply) -> Reply | None:
        """A faulty reply, or None if no fault happens at this step."""
        if not self._chances:
            return None
        past = _exchanges_of_this_run(request)
        for name, chance in self._chances.items():
            if name not in _FAULTY_REPLIES or not self._happens(name, request):
                continue
            is_first_step_only = chance is None and name in _FIRST_STEP_ONLY
            if is_first_step_only and past:
                continue
            make_reply = _FAULTY_REPLIES[name]
            if reply := make_reply(request, past, honest):
                return reply
        return None

    def _happens(self, name: str, request: Request) -> bool:
        if name not in self._chances:
            return False
        chance = self._chances[name]
        if chance is None:
            return True
        # The dice depend on the request alone, so running a cell again repeats its faults.
        dice = Random(json.dumps([self._seed, name, request.messages], default=str))
        return dice.random() < chance
