"""`prepare_step`: change what the model gets, for one step."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from course_lib.agent.run import Run, Step
from course_lib.models.spending import collect_in
from course_lib.models.types import Message, Model


@dataclass(frozen=True)
class StepContext:
    """What a `prepare_step` function is told. Read the messages, but do not change them."""

    step_number: int  # the number of steps already taken, so 0 before the first
    messages: list[Message]
    steps: list[Step]


@dataclass(frozen=True, kw_only=True)
class StepOverrides:
    """Settings for the next step only. What is left as None stays as the agent has it."""

    model: Model | None = None
    instructions: str | None = None
    active_tools: Sequence[str] | None = None
    tool_choice: str | None = None
    messages: list[Message] | None = None

    def __post_init__(self) -> None:
        if self.model is not None:
            check_model(self.model)
        if not isinstance(self.messages, list | None):
            raise TypeError("StepOverrides needs `messages` as a list of message dicts.")


_NO_CHANGES = StepOverrides()
PrepareStep = Callable[[StepContext], StepOverrides | None]


def overrides_for(run: Run, prepare_step: PrepareStep | None) -> StepOverrides:
    if prepare_step is None:
        return _NO_CHANGES
    context = StepContext(len(run.steps), list(run.messages), list(run.steps))
    overrides = collect_in(run.spent_inside, prepare_step, context)
    if not isinstance(overrides, StepOverrides | None):
        raise TypeError(
            f"prepare_step must return StepOverrides(...) or None, not {overrides!r:.80}."
        )
    return overrides or _NO_CHANGES


def check_model(model: object) -> None:
    if not callable(model) or getattr(model, "__name__", "") == "get_model":
        raise TypeError(
            f"`model` must be a model, not {model!r:.60}. Call get_model() or "
            'get_model("strong"), or make a FakeModel([...]).'
        )
