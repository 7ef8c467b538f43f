"""Here the answers are tests. Each is run on an agent that is right, and on some that are not."""

from collections.abc import Callable
from typing import Any

from course_lib.agent.loop import ToolLoopAgent
from course_lib.agent.stop import step_count_is
from course_lib.agent.tools import tool
from course_lib.homework.exercise import Sheet, Wrong
from course_lib.homework.toolkit.tools import web_search
from course_lib.models.types import Model

sheet = Sheet("hw14_testing_an_agent")


def _try_test(test: Any, build: Callable[..., ToolLoopAgent], is_right: bool, fault: str) -> None:
    agents = []

    def build_and_keep(*arguments: Any, **keywords: Any) -> ToolLoopAgent:
        agents.append(build(*arguments, **keywords))
        return agents[-1]

    try:
        returned = test(build_and_keep)
    except Exception:  # As in pytest, any error makes a test fail.
        if is_right:
            raise
        return
    if is_right:
        return
    if not agents:
        hint = "Your test never called `build`, so it did not test our agent."
    elif returned is False:
        hint = "Your test returned False. A test fails only if it raises, as a false `assert` does."
    else:
        hint = f"Your test raised no error, though {fault}."
    raise Wrong("your test fails", "it passed", hint)


@sheet.exercise(
    needs="check_stops",
    points=3,
    hints=[
        "A script has an end. A FakeModel made from a function can call a tool for ever.",
        "The promise has two sides: not more than 8 steps, and not fewer.",
    ],
    cases={
        "an agent with the right cap": {"cap": 8},
        "an agent with the default cap": {"cap": 20},
        "an agent whose cap is one too high": {"cap": 9},
        "an agent that stops too soon": {"cap": 3},
        "an agent whose cap is one too low": {"cap": 7},
    },
)
def cap_test(check_stops: Any, *, cap: int) -> None:
    def build(model: Model) -> ToolLoopAgent:
        return ToolLoopAgent(model, tools=[web_search], stop_when=step_count_is(cap))

    fault = f"this agent allows {'more' if cap > 8 else 'fewer'} than 8 steps"
    _try_test(check_stops, build, cap == 8, fault)


_MAIL_FAULTS = {
    "": "",
    "never asks": "this agent sends the mail and never waits for approval",
    "sends while it asks": "this agent has sent the mail already when it asks",
    "never sends": "this agent sends nothing after the approval",
    "sends again": "this agent sends the mail more than once",
}


@sheet.exercise(
    needs="check_asks_first",
    points=4,
    hints=[
        'Make an empty list, and script a call: tool_call("send_email", to="ada@example.com").',
        "Assert on the list twice: while the run waits, and after you have approved the call.",
        "After the approval the model is asked again, so the script needs a last reply.",
    ],
    cases={
        "an agent that keeps its promise": {"fault": ""},
        "an agent that never asks": {"fault": "never asks"},
        "an agent that asks, but has sent it already": {"fault": "sends while it asks"},
        "an agent that never sends": {"fault": "never sends"},
        "an agent that sends it twice": {"fault": "sends again", "times": 2},
    },
)
def approval_test(check_asks_first: Any, *, fault: str, times: int = 1) -> None:
    def build(model: Model, sent: list[str]) -> ToolLoopAgent:
        def asks(arguments: dict[str, Any]) -> bool:
            if fault == "sends while it asks":
                sent.append(arguments["to"])
            return fault != "never asks"

        @tool(needs_approval=asks)
        def send_email(to: str) -> str:
            copies = 0 if fault in ("never sends", "sends while it asks") else times
            sent.extend([to] * copies)
            return "Sent."

        return ToolLoopAgent(model, tools=[send_email])

    _try_test(check_asks_first, build, not fault, _MAIL_FAULTS[fault])
