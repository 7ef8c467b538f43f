"""A saved run as a model: its replies are played back, while your tools really run."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path

from course_lib.agent.loading import load_run
from course_lib.agent.log import counted, message_text
from course_lib.agent.record import MAX_RESULT_CHARACTERS, RunRecord, StepRecord
from course_lib.config.keys import hide_keys
from course_lib.failures import Expected
from course_lib.models.types import Reply, Request

SHOWN_BEFORE = 30  # characters before a difference
SHOWN_IN_ALL = 150


class ReplayError(Expected, ValueError):
    """The request is not one that the recorded model was sent."""

    def __init__(self, problem: str, advice: str = "") -> None:
        super().__init__(f"{problem}\n{advice}" if advice else problem)
        self.problem = problem  # for a caller that gives advice of its own


class Replay:
    name = source = "replay"

    def __init__(self, run: RunRecord, compared_by: Callable[[str], object] = str) -> None:
        if not run.steps:
            raise ValueError("This run has no steps, so there is nothing to replay.")
        self._run = run
        self._compared_by = compared_by
        self._recorded = _replies_in(run)
        self._next = 0

    def __call__(self, request: Request) -> Reply:
        # Every step is a candidate, so it can start again, or skip a sub-agent's own steps.
        parts = _parts_of(request)
        order = list(range(self._next, len(self._recorded))) + list(range(self._next))
        for index in order:
            step, reply = self._recorded[index]
            is_as_long = len(step.request.messages) == len(request.messages)
            if is_as_long and not self._difference(step, parts):
                self._next = index + 1
                return reply
        self._next = 0
        raise self._error_for(request, [self._recorded[index][0] for index in order])

    def _difference(self, step: StepRecord, parts: dict[str, str]) -> str:
        return first_difference(_parts_of(step.request), parts, self._compared_by)

    def _error_for(self, request: Request, steps: list[StepRecord]) -> ReplayError:
        """It describes the difference from the recorded step that is most like the request."""
        sent = self._comparable_messages(request)

        def shared_messages(step: StepRecord) -> int:
            return _alike_at_the_start(self._comparable_messages(step.request), sent)

        def likeness(step: StepRecord) -> tuple[int, int]:
            difference_in_length = abs(len(step.request.messages) - len(sent))
            return shared_messages(step), -difference_in_length

        step = max(steps, key=likeness)
        recorded = len(step.request.messages)
        only_adds_messages = shared_messages(step) == recorded and len(sent) > recorded
        if step is self._run.steps[-1] and only_adds_messages:
            return self._error_at_the_end()
        difference = self._difference(step, _parts_of(request))
        return ReplayError(
            f"Step {step.number} is not as it was recorded. {difference}",
            "A replay knows only the recorded replies. Undo the change, or record a new run.",
        )

    def _error_at_the_end(self) -> ReplayError:
        run = self._run
        if run.stop_reason == "error":
            return ReplayError(f"The recording ends here, with this error. {run.stop_detail}")
        return ReplayError(
            f"The recording ends after {counted(run.steps[-1].number, 'step')}, as "
            f"{run.stop_reason}, but the agent asks for one more reply. Give it the "
            "limits and the ending that it had then, or record a new run."
        )

    def _comparable_messages(self, request: Request) -> list[object]:
        return [self._compared_by(text) for text in _messages_of(request).values()]

    def __repr__(self) -> str:
        return f"<replay of {counted(len(self._run.steps), 'step')}>"


def replay(run_or_path: RunRecord | str | Path) -> Replay:
    """A model that gives a saved run's replies. It raises if a request is not the recorded one."""
    if isinstance(run_or_path, str | Path):
        return Replay(load_run(run_or_path))
    if not isinstance(run_or_path, RunRecord):
        raise TypeError(f"replay takes a run, or a saved run's path, not {run_or_path!r:.60}.")
    return Replay(run_or_path)


def first_difference(
    recorded: dict[str, str], now: dict[str, str], compared_by: Callable[[str], object]
) -> str:
    """Three lines on the first part that differs, or nothing if none does."""
    for place in recorded | now:
        old = recorded.get(place, "")
        new = now.get(place, "")
        if compared_by(old) != compared_by(new):
            start = max(0, _alike_at_the_start(old, new) - SHOWN_BEFORE)
            return (
                f"The first difference is in {place}.\n"
                f"  recorded: {_excerpt(old, start)}\n"
                f"  now:      {_excerpt(new, start)}"
            )
    return ""


def _alike_at_the_start(old: Sequence[object], new: Sequence[object]) -> int:
    """The number of items before the first difference."""
    shorter = min(len(old), len(new))
    for index in range(shorter):
        if old[index] != new[index]:
            return index
    return shorter


def _excerpt(text: str, start: int) -> str:
    end = start + SHOWN_IN_ALL
    shown = text[start:end].replace("\n", r"\n").replace("\r", r"\r") or "(nothing)"
    before = "..." if start > 0 else ""
    after = "..." if end < len(text) else ""
    return f"{before}{shown}{after}"


def _replies_in(run: RunRecord) -> list[tuple[StepRecord, Reply]]:
    """Each step with its reply, also those of sub-agents, in the order in which they came."""
    replies = []
    for step in run.steps:
        was_cut = step is run.steps[-1] and run.stop_reason == "cut_off"
        reply = Reply(
            step.text,
            tool_calls=list(step.tool_calls),
            usage=step.usage,
            finish_reason=run.stop_detail if was_cut else "stop",
            source=step.source,
            replay_of=step.model,
        )
        for side_run in step.side_runs:
            replies += _replies_in(side_run)
        replies.append((step, reply))
        for result in step.tool_results:
            if result.sub_run:
                replies += _replies_in(result.sub_run)
    return replies


def _messages_of(request: Request) -> dict[str, str]:
    """What a model reads. Ids and a server's opaque fields are no part of that."""
    texts = {}
    for number, message in enumerate(request.messages, start=1):
        text = message_text(message)
        if message["role"] == "tool":
            text = text[:MAX_RESULT_CHARACTERS]  # Formats 1 and 2 hold results that were not cut.
        texts[f"message {number}"] = hide_keys(f"{message['role']}: {text}")
    return texts


def _parts_of(request: Request) -> dict[str, str]:
    tools = {
        f"the schema of {name}": json.dumps(schema["function"], sort_keys=True, ensure_ascii=False)
        for name, schema in zip(request.tool_names, request.tools, strict=True)
    }
    offer = {"the tools on offer": ", ".join(sorted(request.tool_names))}
    return _messages_of(request) | offer | tools | {"tool_choice": request.tool_choice}
