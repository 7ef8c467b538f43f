"""A run and its steps, as the loop builds them and as you get them."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from course_lib.agent import log, saving, trace
from course_lib.agent.record import RunRecord, StepRecord, StopReason, ToolResult, tool_message
from course_lib.config.keys import hide_keys
from course_lib.failures import expected
from course_lib.models.history import NOT_RUN
from course_lib.models.tokens import RequestCounter, count_messages
from course_lib.models.types import Model, Reply, Request, Usage, name_of, source_of

_KEPT = "The run so far is in your agent's last_run"
_WHY_NOT_RUN = {
    "token_budget": f"{NOT_RUN}: the token budget was used up.",
    "cut_off": f"{NOT_RUN}: the reply was cut off.",
    "tool_choice_ignored": f"{NOT_RUN}: the reply ignored tool_choice.",
    "interrupted": f"{NOT_RUN}, or not to its end: the run was interrupted.",
    "error": f"{NOT_RUN}: the run ended with an error.",
}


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
        self._can_resume = self.stop_reason is None  # A pause from a file may be over long ago.
        self._counter = RequestCounter()

    def save(self, path: str | Path, label: str | None = None) -> None:
        """Write this run to a JSON file, for `load_run`. A label says where it comes from."""
        if label is not None:
            self.label = label
        saving.save_run(self, Path(path))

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
        return step

    def add_result(self, result: ToolResult) -> None:
        self.steps[-1].tool_results.append(result)
        if result.sub_run:
            self.steps[-1].tokens_so_far += result.sub_run.usage.total_tokens

    def end(self, reason: StopReason, detail: str = "") -> None:
        """Stop for the first reason given."""
        if self.stop_reason is None:
            self.stop_reason = reason
            self.stop_detail = hide_keys(detail)

    def settle_calls(self) -> None:
        """Put the newest results in the order of their calls, and say why any call did not run."""
        step = self.steps[-1]
        if why := _WHY_NOT_RUN.get(self.stop_reason or ""):
            for call in step.unanswered_calls:
                step.tool_results.append(ToolResult.failure(call, why, "not_run"))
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
                self.settle_calls()
                # A sub-agent may have added such a note. This run's note replaces it.
                notes = [note for note in getattr(error, "__notes__", ()) if _KEPT not in note]
                error.__notes__ = [*notes, f"{_KEPT} ({log.totals(self)})."]
            raise

    def continuation(self) -> "Run":
        """A copy of this paused run to go on with. Only one is ever given out."""
        if not self._can_resume:
            message = (
                "This pause was already resumed, or comes from a file. Its tools could run twice. "
                "Use the run that resume() returned, or start a new one with generate()."
            )
            raise expected(ValueError(message))
        self._can_resume = False
        *earlier, paused = self.steps
        steps = [*earlier, replace(paused, tool_results=list(paused.tool_results))]
        return Run(list(self.messages), self.instructions, steps)

    def __repr__(self) -> str:
        return f"<Run {self.stop_reason or 'running'}: {log.totals(self)}>"

    def __str__(self) -> str:
        return log.run_log(self)

    def _repr_html_(self) -> str:
        return trace.run_html(self)
