"""Tries an agent that we know nothing about. Its saved run tells us which calls are valid."""

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from types import CodeType
from typing import Any

from course_lib.agent.loading import load_run
from course_lib.agent.log import ending_log
from course_lib.agent.loop import ToolLoopAgent
from course_lib.agent.run import Run
from course_lib.fake.replay import Replay, ReplayError, first_difference
from course_lib.homework.case_runner import Doubtful
from course_lib.homework.exercise import Wrong, demand
from course_lib.homework.project.comparing import Comparable
from course_lib.homework.project.files import (
    FOLDER,
    RUN_FILE,
    in_a_copy,
    project_files_in,
    read_project_files,
)
from course_lib.models.types import Message, Model, Reply, Request, ToolCall, Usage

MAX_STEPS = 50
_LIMITS = ("step_count_is(", "tokens_exceed(", "cost_exceeds(")
_SAVED = f"{FOLDER}/{RUN_FILE}"
_WHY_IT_DIFFERS = (
    "If you have changed the agent since you saved the run, play it again and save. If not, a tool "
    "depends on something that changes: the clock, chance, a variable from outside `make_agent`, "
    f"a file that your run wrote or moved, or a file that is not in {FOLDER}."
)


class _NotStopped(BaseException):
    """Not an Exception, which a tool that holds a sub-agent would swallow."""


class OwnAgent:
    """Making one replays the saved run, since no other check means much unless that works."""

    def __init__(self, make_agent: Any) -> None:
        self._make_agent = make_agent
        self._agent: ToolLoopAgent
        self.saved = _saved_run()
        _demand_no_full_path(make_agent)
        self.waited: list[str] = []  # the tools that paused the replay
        self._replay()

    @property
    def work(self) -> list[ToolCall]:
        """The calls that worked, before the last step."""
        pairs = [pair for step in self.saved.steps[:-1] for pair in step.calls_with_results]
        return [call for call, result in pairs if result and result.status == "ok"]

    @property
    def claim(self) -> Reply:
        """What the model said to end the run, without any work that it did in the same step."""
        last = self.saved.steps[-1]
        wanted = "done" if self.saved.stop_reason == "done" else "ok"
        calls = [c for c, result in last.calls_with_results if result and result.status == wanted]
        named = [call for call in calls if repr(call.name) in self.saved.stop_detail]
        return Reply(last.text, tool_calls=(named or calls)[-1:])

    def against(self, decide: Callable[[Request, int], Reply], approve: bool = False) -> Run:
        """A run on a staged model, told each step's number. It is broken off after MAX_STEPS."""

        def fake(request: Request) -> Reply:
            assert self._agent.last_run is not None
            if (taken := len(self._agent.last_run.steps)) >= MAX_STEPS:
                raise _NotStopped
            reply = decide(request, taken + 1)
            calls = [replace(c, id=f"call_{taken}_{n}") for n, c in enumerate(reply.tool_calls)]
            return replace(reply, tool_calls=calls, usage=reply.usage or Usage(9, 1), source="fake")

        try:
            return self._run(fake, lambda run, call: approve)
        except _NotStopped:
            assert self._agent.last_run is not None
            return self._agent.last_run

    def _replay(self) -> None:
        def as_recorded(run: Run, call: ToolCall) -> bool:
            self.waited.append(call.name)
            steps = self.saved.steps[len(run.steps) - 1 :]
            result = steps[0].result_of(call) if steps else None
            return result is not None and result.status != "denied"

        expected = "the saved run, played back, goes exactly as it did"
        try:
            run = self._run(Replay(self.saved, Comparable), as_recorded)
        except ReplayError as error:
            got = str(error).partition("\nA replay")[0]
            raise Doubtful(expected, got, _WHY_IT_DIFFERS, self._agent.last_run) from None
        hint = "Build the agent on the `model` that `make_agent` is given, and on no other."
        demand(all(step.is_replay for step in run.steps), expected, "another model answered", hint)
        if difference := first_difference(_events_of(self.saved), _events_of(run), Comparable):
            raise Doubtful(expected, difference, _WHY_IT_DIFFERS, run)

    def _run(self, model: Model, decide: Callable[[Run, ToolCall], bool]) -> Run:
        with in_a_copy():
            try:
                agent = self._make_agent(model)
            except FileNotFoundError as error:
                hint = f"The checks see only the files that are in the folder {FOLDER} now."
                raise Wrong("no error", f"FileNotFoundError: {error}", hint) from None
            hint = "Return the ToolLoopAgent itself. The check calls generate."
            demand(isinstance(agent, ToolLoopAgent), "an agent", repr(agent), hint)
            self._agent = agent
            run: Run = agent.generate(_prompt_of(self.saved))
            while run.pending:
                run = agent.resume(run, {call.id: decide(run, call) for call in run.pending})
        return run


def _saved_run() -> Run:
    hint = "Play your agent to its end, and save the run there."
    demand(Path(_SAVED).is_file(), f"a saved run in {_SAVED}", "there is no such file", hint)
    try:
        read_project_files(project_files_in(Path()))
    except ValueError as error:
        advice = "Keep in it only what your tools read."
        raise Wrong(f"a small folder {FOLDER}", str(error), advice) from None
    try:
        run = load_run(_SAVED)
    except ValueError as error:
        raise Wrong(f"a saved run in {_SAVED}", str(error), hint) from None
    has_ended = run.stop_reason in ("answered", "done", "stop_condition")
    demand(
        has_ended and not run.stop_detail.startswith(_LIMITS),
        "a saved run in which the task gets done",
        ending_log(run),
        "Save the run that `resume` returns." if run.pending else hint,
        run,
    )
    worked = [[r.name for r in step.tool_results if not r.error] for step in run.steps]
    demand(
        any(worked[:-1]) and len({name for names in worked for name in names}) >= 2,
        "a saved run in which two different tools work, one of them before the last step",
        f"these worked, step by step: {worked}",
        "Play a run that shows what your agent can do.",
        run,
    )
    return run


def _demand_no_full_path(make_agent: Any) -> None:
    """It would work in the student's own checks, and nowhere else."""

    def values_in(value: object) -> list[object]:
        if not isinstance(code := getattr(value, "__code__", value), CodeType):
            return [value]
        used = [names[name] for name in code.co_names if isinstance(names.get(name), str | Path)]
        return [inner for outer in (*code.co_consts, *used) for inner in values_in(outer)]

    names = getattr(make_agent, "__globals__", {})
    for value in values_in(make_agent):
        path = Path(value) if isinstance(value, str | Path) else Path()
        if path.is_absolute() and len(path.parts) > 2 and os.path.exists(path):  # noqa: PTH110
            hint = f'Your instructor does not have it. Write a short path: "{FOLDER}/{path.name}".'
            raise Wrong("no full path", str(value), hint)


def _prompt_of(run: Run) -> list[Message]:
    added = sum(1 + len(step.tool_results) for step in run.steps)
    system = [{"role": "system", "content": run.instructions}] if run.instructions else []
    return [*system, *run.messages[:-added]]


def _events_of(run: Run) -> dict[str, str]:
    """Requests alone would not do: a result can be trimmed away, and the last is never sent."""
    results = {
        f"result {number} of step {step.number} ({result.name})": result.content
        for step in run.steps
        for number, result in enumerate(step.tool_results, start=1)
    }
    return results | {"the ending": f"{run.stopped_by or run.stop_reason} in step {len(run.steps)}"}
