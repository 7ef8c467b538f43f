"""Small staged models, tools and histories for the checks to try answers on.

A script is a list with one string a reply, such as "web_search bees", "read_page dead + done"
(two calls) or "say Hello". A tool fails if its argument starts with "dead".
"""

import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import count
from typing import Any

from course_lib.agent.loop import ToolLoopAgent
from course_lib.agent.prepare import StepContext, StepOverrides
from course_lib.agent.run import Run, Step
from course_lib.agent.tools import Tool, tool
from course_lib.fake.model import FakeModel
from course_lib.homework.exercise import GAVE_NONE, Wrong, demand, demand_type, expect
from course_lib.homework.time_limits.watchdog import Endless, TimeIsUp
from course_lib.models.history import calls_in, text_of
from course_lib.models.types import (
    TOOL_CHOICE_MODES,
    Message,
    Reply,
    Request,
    ToolCall,
    Usage,
    tool_call,
)

MAX_REQUESTS = 40
QUESTION = "Research this."
_KEEPS_STATE = (
    "We gave your function the same run twice, and it answered differently. "
    "So it keeps something from its earlier calls. An agent uses one function for all its runs."
)


def _unless_dead(argument: str, result: str) -> str:
    if argument.startswith("dead"):
        raise LookupError("404, not found")
    return result


@tool
def web_search(query: str) -> str:
    return _unless_dead(query, f"Results for {query.lower()}")


@tool
def read_page(url: str) -> str:
    return _unless_dead(url, f"The text of {url}")


@tool
def save_report(summary: str) -> str:
    return _unless_dead(summary, "Saved")


@tool
def list_reports() -> str:
    return "No reports"


@tool(execute=False)
def done(summary: str = "", sources: list[str] | None = None) -> None: ...


TOOLS = [list_reports, web_search, read_page, save_report, done]
TOOL_NAMES = [entry.name for entry in TOOLS]
_ARGUMENT = {"web_search": "query", "read_page": "url", "save_report": "summary", "done": "summary"}


def flaky_tools() -> list[Tool]:
    """The usual tools, but the page "flaky" fails at the first try, works, and fails again.

    There is also `bookmark`, which takes an address and does not read it.
    """
    tries = count(1)

    @tool
    def read_page(url: str) -> str:
        if url == "flaky" and next(tries) != 2:
            raise TimeoutError("The server is busy")
        return _unless_dead(url, f"The text of {url}")

    @tool
    def bookmark(url: str) -> str:
        return "Saved for later"

    return [list_reports, web_search, read_page, save_report, done, bookmark]


def reply_for(line: str, usage: Usage | None = None) -> Reply:
    if line.startswith("say"):
        return Reply(line[4:], usage=usage)
    calls = []
    for part in line.split(" + "):
        name, _, argument = part.partition(" ")
        if argument.startswith("{"):
            calls.append(ToolCall("", name, argument))
        else:
            calls.append(tool_call(name, **({_ARGUMENT[name]: argument} if argument else {})))
    return Reply(tool_calls=calls, usage=usage)


class Actor(FakeModel):
    """Plays a script, repeats its last line, and remembers the requests. `{n}` counts from 1.

    It says `words` in each reply that calls a tool, as real models often do.
    """

    def __init__(self, script: Sequence[str], tokens: int = 100, words: str = "") -> None:
        super().__init__(self._play)
        self.requests: list[Request] = []
        self.replies: list[Reply] = []
        self._lines, self._usage, self._words = script, Usage(tokens - 10, 10), words

    def _play(self, request: Request) -> Reply:
        if len(self.requests) >= MAX_REQUESTS:
            raise Endless(f"It asked the model more than {MAX_REQUESTS} times")
        self.requests.append(request)
        number = len(self.requests)
        line = self._lines[min(number, len(self._lines)) - 1]
        if request.tool_choice == "none":
            line = f"say What I know after {number} steps."
        reply = reply_for(line.replace("{n}", str(number)), self._usage)
        if reply.tool_calls:
            reply = replace(reply, text=self._words.replace("{n}", str(number)))
        self.replies.append(reply)
        return reply


def played(script: Sequence[str], *, words: str = "", **options: Any) -> Run:
    """The run that a script makes, to its last line."""
    options = {"tools": TOOLS, "stop_when": lambda steps: len(steps) >= len(script), **options}
    return ToolLoopAgent(Actor(script, words=words), **options).generate(QUESTION)


def stopped_run(agent: ToolLoopAgent, question: str) -> Run | None:
    """A run that we may have to stop. It need not be endless: its cap may only be very high."""
    try:
        agent.generate(question)
    except TimeIsUp:
        raise
    except Endless:
        pass
    return agent.last_run


def steps_of(model: Actor) -> str:
    steps = len(model.requests)
    return f"{steps} steps, and then we stopped it" if steps >= MAX_REQUESTS else str(steps)


def demand_asked(model: Actor) -> None:
    hint = "The model that your function was given got no request."
    demand(model.requests, "our model is asked", "it never was", hint)


def demand_offered(request: Request, names: Sequence[str]) -> None:
    hint = "A tool that your function was given was not offered to the model."
    is_offered = set(names) <= set(request.tool_names)
    demand(is_offered, f"the model is offered {list(names)}", request.tool_names, hint)


def demand_tool(made: Any, name: str = "", parameters: list[str] | None = None) -> None:
    if callable(made) and not isinstance(made, Tool):
        raise Wrong("a tool", repr(made), "That is a plain function. `@tool` makes it a tool.")
    demand_type(made, Tool, "a tool")
    if name:
        expect("its name", made.name, name, "The function's name is the tool's name.")
    if parameters is not None:
        got = list(made.schema["function"]["parameters"]["properties"])
        expect("its parameters", got, parameters, "The function's parameters are the tool's.")


def made_by(maker: Any, *arguments: Any, parameter: str) -> Any:
    """The inner function that `maker` returns. To call it there is a common mistake."""
    try:
        made = maker(*arguments)
    except (NameError, TypeError) as error:
        is_missing = f"argument: '{parameter}'" in str(error)
        if getattr(error, "name", "") != parameter and not is_missing:
            raise
        hint = (
            f"The outer function has no `{parameter}`. It must return a function that takes "
            f"`{parameter}`, by its name and without brackets."
        )
        raise Wrong("a function", f"{type(error).__name__}: {error}", hint) from None
    hint = "The outer function must return a function."
    demand(callable(made), "a function", repr(made), GAVE_NONE if made is None else hint)
    return made


def first_stop(condition: Any, steps: list[Step]) -> int | None:
    """The number of the first step after which a condition is true."""
    hint = "A stop condition must be a function."
    demand(callable(condition), "a function of the steps", repr(condition), hint)
    for number in range(1, len(steps) + 1):
        verdict = condition(steps[:number])
        hint = "The condition was called with the steps, and it gave a function."
        demand(not callable(verdict), "True or False", "a function", hint)
        if verdict:
            return number
    return None


def compare_stops(
    condition: Any,
    steps: list[Step],
    wanted: int | None,
    early: str | Callable[[int], str],
    late: str,
    run: Any = None,
) -> None:
    """Try a condition on two runs. `early` and `late` say what is true of the steps by then."""
    got, again = first_stop(condition, steps), first_stop(condition, steps)
    expected = f"the first step after which it is true: {wanted or 'never'}"
    both = f"{got or 'never'} in one run, and {again or 'never'} in the next"
    demand(got == again, expected, both, _KEEPS_STATE, run)
    if got is not None and (wanted is None or got < wanted):
        hint = f"It is true too early. {early if isinstance(early, str) else early(got)}"
    elif got is None and wanted is not None and _gives_only_none(condition, steps):
        hint = f"It stays false, though {late} It gave None there."
    else:
        hint = f"It stays false, though {late}"
    demand(got == wanted, expected, got or "never", hint, run)


def _gives_only_none(condition: Any, steps: list[Step]) -> bool:
    return all(condition(steps[:number]) is None for number in range(1, len(steps) + 1))


def overrides_along(prepare_step: Any, run: Run) -> list[StepOverrides]:
    """What a `prepare_step` asks for before each step of a run, and after the last."""
    hint = "A `prepare_step` must be a function."
    demand(callable(prepare_step), "a function", repr(prepare_step), hint)
    histories = [step.request.messages for step in run.steps] + [run.messages]
    found = []
    for number, messages in enumerate(histories):
        overrides = prepare_step(StepContext(number, list(messages), run.steps[:number]))
        demand(
            isinstance(overrides, StepOverrides | None),
            "StepOverrides(...) or None",
            repr(overrides),
            "Wrap your changes in StepOverrides(...).",
        )
        found.append(overrides or StepOverrides())
        choice, hint = found[-1].tool_choice, "`tool_choice` is one name, in quotes."
        demand(isinstance(choice, str | None), "a tool_choice that is text", repr(choice), hint)
    return found


def steady_overrides(prepare_step: Any, run: Run) -> list[StepOverrides]:
    """Like `overrides_along`, but a second run must give the same as the first."""
    found, again = overrides_along(prepare_step, run), overrides_along(prepare_step, run)
    for number, (first, second) in enumerate(zip(found, again, strict=True)):
        is_same = replace(first, model=None) == replace(second, model=None)
        is_same = is_same and (first.model is None) == (second.model is None)
        both = f"{changes_in(first)} in one run, and {changes_in(second)} in the next"
        demand(is_same, f"the same changes at step_number {number}", both, _KEEPS_STATE, run)
    return found


def changes_in(overrides: StepOverrides) -> dict[str, Any]:
    return {name: value for name, value in vars(overrides).items() if value is not None}


def demand_no_change(
    overrides: StepOverrides,
    number: int,
    tools: Sequence[str] = TOOL_NAMES,
    usual_choice: str = "auto",
) -> None:
    """To name the value that a setting has anyway is no change."""
    for name, value in changes_in(overrides).items():
        is_usual = name == "tool_choice" and value == usual_choice
        if name == "active_tools":
            is_usual = set(value) == set(tools)
        hint = f"Your function sets `{name}` in a step where it must change nothing."
        demand(is_usual, f"no change at step_number {number}", f"{name}={value!r}", hint)


def offered_by(overrides: StepOverrides, tools: Sequence[str] = TOOL_NAMES) -> list[str]:
    """The tools that the model could really call in such a step."""
    active = tools if overrides.active_tools is None else overrides.active_tools
    are_names = not isinstance(active, str) and all(isinstance(name, str) for name in active)
    demand(are_names, "a list of names", repr(active), "`active_tools` is a list of tool names.")
    choice = overrides.tool_choice
    if choice == "none":
        return []
    if choice is None or choice in TOOL_CHOICE_MODES:
        return sorted(set(active))
    hint = "`tool_choice` is neither a mode nor the name of an active tool."
    demand(choice in active, f"one of {[*TOOL_CHOICE_MODES, *active]}", repr(choice), hint)
    return [choice]


def expect_offered(
    overrides: StepOverrides,
    number: int,
    wanted: Sequence[str],
    situation: str,
    run: Run,
    tools: Sequence[str] = TOOL_NAMES,
) -> None:
    """`situation` says what is true of the run before this step."""
    got = offered_by(overrides, tools)
    if not changes_in(overrides):
        seen = "Your function changed nothing there."
    elif set(got) < set(wanted):
        seen = "The model cannot call a tool that it should have there."
    elif set(got) > set(wanted):
        seen = "The model can call a tool that it should not have there."
    else:
        seen = "Your function offers other tools there."
    what = f"the tools that it can call at step_number {number}"
    expect(what, got, sorted(wanted), f"{situation} {seen}", run)


def history(shape: str, size: int = 10) -> list[Message]:
    """Messages from a shape such as "u 1 2 a": a user message, a turn with one result, a turn
    with two, and an answer. Each content is its index, padded to `size` characters."""
    messages: list[Message] = []
    ids = (f"call_{number}" for number in count(1))

    def add(role: str, **fields: Any) -> None:
        messages.append({"role": role, "content": str(len(messages)).ljust(size, "."), **fields})

    for part in shape.split():
        if part.isdigit():
            function = {"name": "read_page", "arguments": "{}"}
            calls = [
                {"id": next(ids), "type": "function", "function": function}
                for _ in range(int(part))
            ]
            add("assistant", content=None, tool_calls=calls)
            for call in calls:
                add("tool", tool_call_id=call["id"])
        else:
            add({"u": "user", "a": "assistant"}[part])
    return messages


class Bench:
    """All that a loop written by hand needs, and a record of what it did."""

    def __init__(self, script: Sequence[str], tokens: int = 100, words: str = "") -> None:
        from course_lib.model_choice.get_model import get_client

        self.model = Actor(script, tokens, words)
        self.client = get_client(self.model)
        self.ran: list[str] = []
        self._functions = {entry.name: self._recording(entry) for entry in (web_search, read_page)}

    def call(self, loop: Any, *limits: int) -> Any:
        """Run the loop, and check what every loop must do in each of its requests."""
        schemas = [web_search.schema, read_page.schema]
        result = loop(self.client, QUESTION, self._functions, schemas, *limits)
        demand_asked(self.model)
        for earlier, request in enumerate(self.model.requests):
            if earlier and not self.model.replies[earlier - 1].tool_calls:
                hint = "The model answered, and your loop asked it again."
                raise Wrong("no request after the answer", f"request {earlier + 1}", hint)
            if request.tool_choice != "none":
                demand_offered(request, list(self._functions))
            self.demand_history(f"request {earlier + 1}", request.messages, earlier)
        return result

    def demand_history(
        self, where: str, messages: list[Message], replies: int, last_ran: bool = True
    ) -> None:
        """The messages hold the question, that many replies, and the real result of each call."""
        texts = [text_of(message) for message in messages if message["role"] == "user"]
        hint = "No user message in the history holds the text of the parameter `question`."
        has_question = any(QUESTION in text for text in texts)
        demand(has_question, f"the question in {where}", f"the user messages {texts}", hint)

        kept = [message for message in messages if message["role"] == "assistant"]
        hint = "The history lacks a reply that the model has given."
        if len(kept) > replies:
            hint = "The history has more replies than the model has given in this run."
        expect(f"replies of the model in {where}", len(kept), replies, hint)
        hint = "The history has the question more than once."
        demand(texts.count(QUESTION) <= 1, f"the question once in {where}", texts, hint)

        got = [[_spelt(call) for call in calls_in(message)] for message in kept]
        made = [list(map(_spelt, reply.tool_calls)) for reply in self.model.replies[:replies]]
        hint = "The replies in the history do not have the calls that the model made."
        expect(f"the calls of each reply in {where}", got, made, hint)

        calls = [
            call for message in (kept if last_ran else kept[:-1]) for call in calls_in(message)
        ]
        results = {m["tool_call_id"]: text_of(m) for m in messages if m["role"] == "tool"}
        for call in calls:
            function = web_search if call.name == "web_search" else read_page
            real, content = function(**json.loads(call.arguments)), results[call.id]
            hint = "A tool message does not hold what the tool returns for its call."
            demand(real in content, f"a result with {real!r} in {where}", content, hint)

    def expect_ran(self, replies: int) -> None:
        """Each call of that many replies has run once, and no other."""
        calls = [call.name for reply in self.model.replies[:replies] for call in reply.tool_calls]
        if len(self.ran) > len(calls):
            hint = "The tools ran more often than they should."
        elif len(self.ran) < len(calls):
            hint = "A call that should run did not run."
        else:
            hint = "The tools did not run in the order of the calls."
        expect("tools that really ran", self.ran, calls, hint)

    def _recording(self, function: Any) -> Callable[..., Any]:
        def run(**arguments: Any) -> Any:
            self.ran.append(function.name)
            return {"text": function(**arguments)}

        return run


def _spelt(call: ToolCall) -> str:
    return f"{call.name}({from_json(call.arguments)})"


def client_call(name: str, arguments: str, call_id: str = "call_7") -> Any:
    """A tool call as the openai client hands it over."""
    from openai.types.chat import ChatCompletionMessageFunctionToolCall as Call

    function = {"name": name, "arguments": arguments}
    return Call.model_validate({"id": call_id, "type": "function", "function": function})


def from_json(text: object) -> Any:
    try:
        return json.loads(text) if isinstance(text, str) else f"{text!r} (not a string)"
    except ValueError:
        return f"{text} (not JSON)"
