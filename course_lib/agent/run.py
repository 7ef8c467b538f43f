"""A run and its steps, as the loop builds them and as you get them."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from course_lib.agent import log, saving, trace
from course_lib.agent.pause import Pause
from course_lib.agent.record import RunRecord, StepRecord, StopReason, ToolResult, tool_message
from course_lib.config.keys import hide_keys
from course_lib.failures import Expected, expected
from course_lib.models.history import NOT_RUN
from course_lib.models.spending import DirectRequest, report
from course_lib.models.tokens import RequestCounter, count_messages
from course_lib.models.types import Model, Reply, Request, ToolCall, Usage, name_of, source_of

_KEPT = "The run so far is in your agent's last_run"
_WHY_NOT_RUN = {
    "token_budget": f"{NOT_RUN}: the token budget was used up.",
    "cut_off": f"{NOT_RUN}: the reply was cut off.",
    "tool_choice_ignored": f"{NOT_RUN}: the reply ignored tool_choice.",
    "interrupted": f"{NOT_RUN}, or not to its end: the run was interrupted.",
    "error": f"{NOT_RUN}: the run ended with an error.",
}
_UNKNOWN = "It is not known whether this call ran. It was not run again. Do not retry it."


class Step(StepRecord):
    """One request to the model, its reply, and the results of the tools that it asked for."""

    def __repr__(self) -> str:
        action = ", ".join(call.name for call in self.tool_calls) or "text only"
        return f"<Step {self.number}: {action}, {self.usage.total_tokens:,} tokens>"

    def __str__(self) -> str:
        return log.step_log(self)

    def _repr_html_(self) -> str:
        return trace.steps_html([self])


@dataclass(repr=False, eq=False)
class Run(RunRecord):
    """All that happened in one run. End a cell with it for a trace, or print it for a log."""

    steps: list[Step] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.pause = Pause()  # It matters only if the run ends as needs_approval.
        self.spent_inside: list[Run | DirectRequest] = []  # not yet added to a step
        self._continues: Run | None = None
        self._counter = RequestCounter()

    def save(self, path: str | Path, label: str | None = None) -> None:
        """Write this run to a JSON file, for `load_run`. A label says where it comes from."""
        if label is not None:
            self.label = label
        pause_id = self.pause.id_for_saving(Path(path)) if self.pending else None
        saving.save_run(self, Path(path), pause_id)

    def add_step(self, model: Model, request: Request, reply: Reply) -> Step:
        usage = reply.usage
        if usage is None or usage.total_tokens == 0:  # Zero would switch the budget off.
            written = count_messages(self.messages[-1:])  # The loop has just appended it.
            usage = Usage(self._counter.count(request), written, estimated=True)
        tokens_before = self.steps[-1].tokens_so_far if self.steps else 0
        step = Step(
            number=len(self.steps) + 1,
            model=reply.replay_of or name_of(model),
            is_replay=bool(reply.replay_of),
            source=reply.source or source_of(model),
            request=request,
            text=reply.text,
            tool_calls=list(reply.tool_calls),
            usage=usage,
            notes=list(reply.notes),
            tokens_so_far=tokens_before + usage.total_tokens,
        )
        self.steps.append(step)
        self.add_side_runs()
        return step

    def add_result(self, result: ToolResult) -> None:
        step, sub_run = self.steps[-1], result.sub_run
        step.tool_results.append(result)
        if sub_run:
            step.tokens_so_far += sub_run.usage.total_tokens
        self.add_side_runs(returned=sub_run)

    def add_side_runs(self, returned: RunRecord | None = None) -> None:
        """Count in the newest step what the user's own code has spent on models meanwhile."""
        if not self.spent_inside:
            return
        for run in runs_in(self.spent_inside):
            if run is not returned:
                self.steps[-1].side_runs.append(run)
                self.steps[-1].tokens_so_far += run.usage.total_tokens
        self.spent_inside.clear()

    def end(self, reason: StopReason, detail: str = "") -> None:
        """Stop for the first reason given."""
        if self.stop_reason is None:
            self.stop_reason = reason
            self.stop_detail = hide_keys(detail)

    def not_run(self, call: ToolCall) -> ToolResult:
        """The result of a call that the end of this run has kept from running."""
        return ToolResult.failure(call, _WHY_NOT_RUN[str(self.stop_reason)], "not_run")

    def settle_calls(self) -> None:
        """Put the newest results in the order of their calls, and say why any call did not run."""
        step = self.steps[-1]
        if self.stop_reason in _WHY_NOT_RUN:
            step.tool_results += map(self.not_run, step.unanswered_calls)
        step.tool_results = [result for _, result in step.calls_with_results if result]
        while self.messages[-1]["role"] == "tool":
            self.messages.pop()
        self.messages += map(tool_message, step.tool_results)

    @contextmanager
    def noting_failures(self) -> Iterator[None]:
        """Let errors and interrupts pass, but note that they ended this run."""
        try:
            yield
        except BaseException as error:
            if isinstance(error, Exception):
                self.end("error", f"{type(error).__name__}: {error}")
            else:
                self.end("interrupted")
            if isinstance(error, KeyboardInterrupt):
                expected(error)
            if self.steps:
                self.add_side_runs()
                self.settle_calls()
                # A sub-agent may have added such a note. This run's note replaces it.
                notes = [note for note in getattr(error, "__notes__", ()) if _KEPT not in note]
                error.__notes__ = [*notes, f"{_KEPT} ({log.totals(self)})."]
            raise

    def continuation(self) -> "Run":
        """A copy of this paused run to go on with. Only one is ever given out."""
        if not self.pause.claim():
            raise self._already_resumed()
        run = self._open_copy()
        run._continues = self
        report(run)
        return run

    def _open_copy(self) -> "Run":
        *earlier, paused = self.steps
        last = replace(
            paused, tool_results=list(paused.tool_results), side_runs=list(paused.side_runs)
        )
        return Run(list(self.messages), self.instructions, [*earlier, last])

    def _already_resumed(self) -> "AlreadyResumed":
        known = {result.call_id: result for result in self.pause.known_results()}
        unknown = [call.name for call in self.pending if call.id not in known]
        message = "This pause was already resumed, so nothing was run again."
        if unknown:
            message = (
                f"This pause cannot be resumed, and it is not known whether {', '.join(unknown)} "
                "ran. An earlier resume may have been stopped, or may still be running. Nothing "
                "was run again. Check the tool's effect yourself."
            )
        run = self._open_copy()
        for call in self.pending:
            run.add_result(known.get(call.id) or ToolResult.failure(call, _UNKNOWN))
        run.end("error", message)
        run.settle_calls()
        advice = "Go on from the run that resume() returned, or from this error's run.messages."
        return AlreadyResumed(f"{message} {advice}", run)

    def __repr__(self) -> str:
        return f"<Run {self.stop_reason or 'running'}: {log.totals(self)}>"

    def __str__(self) -> str:
        return log.run_log(self)

    def _repr_html_(self) -> str:
        return trace.run_html(self)


class AlreadyResumed(Expected, ValueError):
    """A pause cannot be resumed again. `run` has a valid history, with all that is known."""

    def __init__(self, message: str, run: Run) -> None:
        super().__init__(message)
        self.run = run


def runs_in(reported: list[Run | DirectRequest]) -> list[Run]:
    """Each as a run. A paused run is left out if its continuation is there, which has its steps."""
    runs = [entry if isinstance(entry, Run) else _as_a_run(entry) for entry in reported]
    continued = {run._continues for run in runs}
    return [run for run in runs if run not in continued]


def _as_a_run(request: DirectRequest) -> Run:
    """Only its tokens are known."""
    usage = request.usage
    step = Step(1, request.model, request.source, Request([]), "", [], usage, usage.total_tokens)
    return Run([], steps=[step], stop_reason="answered")
