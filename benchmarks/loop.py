"""Our loop beside smolagents', with a plain function as the model.

Run with: uv run --group bench python benchmarks/loop.py
"""

import subprocess
import sys
from collections.abc import Callable
from functools import partial
from itertools import count
from statistics import median
from timeit import repeat
from typing import Any

import smolagents
from smolagents.models import ChatMessageToolCall, ChatMessageToolCallFunction

from course_lib import Reply, Request, ToolCall, ToolLoopAgent, step_count_is


def echo(text: str) -> str:
    """Give the text back.

    Args:
        text: Any text.
    """
    return text


def ours(steps: int) -> Callable[[], None]:
    def model(request: Request) -> Reply:
        number = len(request.messages) // 2 + 1
        call = ToolCall(f"c{number}", "echo", '{"text": "hi"}')
        return Reply("Done.") if number == steps else Reply(tool_calls=[call])

    agent = ToolLoopAgent(model, tools=[echo], stop_when=step_count_is(steps))

    def run() -> None:
        assert len(agent.generate("Go").steps) == steps

    return run


def theirs(steps: int) -> Callable[[], None]:
    numbers = count(1)

    class Model(smolagents.Model):
        def generate(self, messages: Any, **options: Any) -> smolagents.ChatMessage:
            number = next(numbers)
            last = number % steps == 0
            name, text = (
                ("final_answer", '{"answer": "Done."}') if last else ("echo", '{"text": "hi"}')
            )
            function = ChatMessageToolCallFunction(name=name, arguments=text)
            call = ChatMessageToolCall(id=f"c{number}", type="function", function=function)
            return smolagents.ChatMessage(role="assistant", tool_calls=[call])

    agent = smolagents.ToolCallingAgent(
        [smolagents.tool(echo)], Model(), max_steps=steps, verbosity_level=smolagents.LogLevel.OFF
    )

    def run() -> None:
        assert agent.run("Go") == "Done."
        assert len(agent.memory.steps) == steps + 1

    return run


def milliseconds(job: Callable[[], object]) -> float:
    job()
    return median(repeat(job, number=1, repeat=5)) * 1000


def import_time(module: str) -> float:
    return milliseconds(partial(subprocess.check_call, [sys.executable, "-c", f"import {module}"]))


def main() -> None:
    our_step = {n: milliseconds(ours(n)) / n for n in (20, 200, 1000)}
    their_step = {n: milliseconds(theirs(n)) / n for n in (20, 200)}
    rows = [
        ("a step, 20 steps", our_step[20], their_step[20], 5),
        ("a step, 200 steps", our_step[200], their_step[200], 20),
        ("a step, 1,000 against 20", our_step[1000], their_step[20], 1),
        ("import", import_time("course_lib"), import_time("smolagents"), 1),
    ]
    print(f"{'':26}{'ours, ms':>10}{'theirs, ms':>12}{'ratio':>8}{'target':>8}")
    for label, mine, other, target in rows:
        print(f"{label:26}{mine:10.3f}{other:12.3f}{other / mine:8.1f}{target:8}")
    sys.exit(any(other / mine < target for _, mine, other, target in rows))


if __name__ == "__main__":
    main()
