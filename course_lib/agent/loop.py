"""The agent loop. If you have done lesson 02, you have written `_loop` yourself."""

from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from course_lib.agent.inputs import check_decisions, open_run
from course_lib.agent.prepare import PrepareStep, check_model, overrides_for
from course_lib.agent.run import Run, Step, ToolResult
from course_lib.agent.stop import (
    StopCondition,
    check_limit,
    checked_conditions,
    first_that_holds,
    step_count_is,
)
from course_lib.agent.toolbox import Toolbox
from course_lib.agent.tools import Function, Tool
from course_lib.models.history import with_unique_ids
from course_lib.models.types import Message, Model, Request, as_reply, name_of

DEFAULT_CAP = step_count_is(20)


class ToolLoopAgent:
    """A model, its tools, and a loop that runs them until there is a reason to stop."""

    def __init__(
        self,
        model: Model,
        *,
        instructions: str | None = None,
        tools: Iterable[Tool | Function] = (),
        stop_when: StopCondition | Sequence[StopCondition] = DEFAULT_CAP,
        token_budget: int | None = None,
        tool_choice: str = "auto",
        active_tools: Sequence[str] | None = None,
        prepare_step: PrepareStep | None = None,
    ) -> None:
        check_model(model)
        if token_budget is not None:
            check_limit(token_budget, "token_budget")
        self.model = model
        self.instructions = instructions
        self.token_budget = token_budget
        self.tool_choice = tool_choice
        self.active_tools = active_tools
        self.prepare_step = prepare_step
        self.last_run: Run | None = None
        self._toolbox = Toolbox(tools)
        self._toolbox.check_names(active_tools, tool_choice)
        self._conditions = checked_conditions(stop_when, self._toolbox)

    def _loop(self, run: Run) -> Generator[Step, None, None]:
        with _recording_failures(run):
            while run.stop_reason is None:
                # 1. Send the history to the model, and add its reply.
                model, request = self._next_request(run)
                reply = with_unique_ids(as_reply(model(request)), earlier_ids=())
                step = run.add_step(model, request, reply)

                # 2. Look for reasons to stop before any tool runs.
                if self._is_over_budget(step):
                    run.end("token_budget", f"{self.token_budget:,}")
                elif reply.was_cut_off:
                    run.end("cut_off", reply.finish_reason)
                elif not request.is_obeyed_by(reply):
                    run.end("tool_choice_ignored", request.tool_choice)
                elif not reply.tool_calls:
                    run.end("answered")
                else:
                    # 3. Run the tools, and add their results. A call that must wait has none yet.
                    for call in reply.tool_calls:
                        if self._is_over_budget(step):  # A sub-agent may have used it up.
                            break
                        if result := self._toolbox.run(call, request.tool_names):
                            run.add_result(result)
                    self._stop_after_tools(run)
                yield step

    def _stop_after_tools(self, run: Run) -> None:
        # 4. Look for reasons to stop now that the results are in.
        step = run.steps[-1]
        if self._is_over_budget(step):
            run.end("token_budget", f"{self.token_budget:,}")
        elif step.unanswered_calls:
            run.end("needs_approval")
        elif any(result.status == "done" for result in step.tool_results):
            run.end("done")
        elif condition := first_that_holds(self._conditions, run.steps):
            run.end("stop_condition", condition)

    def _is_over_budget(self, step: Step) -> bool:
        return self.token_budget is not None and step.tokens_so_far > self.token_budget

    def _next_request(self, run: Run) -> tuple[Model, Request]:
        new = overrides_for(run, self.prepare_step)
        model = self.model if new.model is None else new.model
        usual_instructions = run.instructions or self.instructions
        instructions = usual_instructions if new.instructions is None else new.instructions
        history = run.messages if new.messages is None else new.messages
        active_tools = self.active_tools if new.active_tools is None else new.active_tools
        tool_choice = self.tool_choice if new.tool_choice is None else new.tool_choice
        system = [{"role": "system", "content": instructions}] if instructions else []
        tools = self._toolbox.offer(active_tools, tool_choice)
        return model, Request([*system, *history], tools, tool_choice)

    def generate(self, prompt: str | list[Message]) -> Run:
        """Run to the end, from a question or from a list of messages."""
        run = self.last_run = open_run(prompt)
        for _ in self._loop(run):
            pass
        return run

    def stream(self, prompt: str | list[Message]) -> Generator[Step, None, None]:
        """Give each step as it ends. The whole run is in `last_run`."""
        run = self.last_run = open_run(prompt)
        return self._loop(run)

    def resume(self, run: Run, decisions: Mapping[str, bool]) -> Run:
        """Go on with a run that waits for approval, given True or False for each call's id."""
        check_decisions(run, decisions, self._toolbox)
        waiting = run.pending
        run = self.last_run = run.continuation()
        with _recording_failures(run):
            for call in waiting:
                if self._is_over_budget(run.steps[-1]):
                    break
                approved = decisions[call.id]
                result = self._toolbox.run(call, [call.name], approved=True) if approved else None
                run.add_result(result or ToolResult.denial(call))
            self._stop_after_tools(run)
        for _ in self._loop(run):
            pass
        return run

    def __repr__(self) -> str:
        return f"<ToolLoopAgent with {name_of(self.model)}>"


@contextmanager
def _recording_failures(run: Run) -> Iterator[None]:
    """Let errors and interrupts pass, but note in the run that they ended it."""
    try:
        yield
    except Exception as error:
        run.end("error", f"{type(error).__name__}: {error}")
        raise
    except BaseException:
        run.end("interrupted")
        raise
