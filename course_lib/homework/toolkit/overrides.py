"""For exercises whose answer is a `prepare_step`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from course_lib.agent.prepare import StepContext, StepOverrides
from course_lib.agent.run import Run
from course_lib.homework.exercise import demand, expect
from course_lib.homework.toolkit.demands import KEEPS_STATE
from course_lib.homework.toolkit.tools import TOOL_NAMES
from course_lib.models.types import TOOL_CHOICE_MODES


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
        overrides = overrides or StepOverrides()
        choice = overrides.tool_choice
        hint = "`tool_choice` is one name, in quotes."
        demand(isinstance(choice, str | None), "a tool_choice that is text", repr(choice), hint)
        found.append(overrides)
    return found


def steady_overrides(prepare_step: Any, run: Run) -> list[StepOverrides]:
    """Like `overrides_along`, but a second run must give the same as the first."""
    found = overrides_along(prepare_step, run)
    again = overrides_along(prepare_step, run)
    for number, (first, second) in enumerate(zip(found, again, strict=True)):
        # A function may make a new model each time, so compare only whether there is one.
        has_same_settings = replace(first, model=None) == replace(second, model=None)
        is_same = has_same_settings and (first.model is None) == (second.model is None)
        both = f"{changes_in(first)} in one run, and {changes_in(second)} in the next"
        demand(is_same, f"the same changes at step_number {number}", both, KEEPS_STATE, run)
    return found


def changes_in(overrides: StepOverrides) -> dict[str, Any]:
    return {name: value for name, value in vars(overrides).items() if value is not None}


def demand_no_change(
    overrides: StepOverrides,
    number: int,
    tools: Sequence[str] = TOOL_NAMES,
    usual_choice: str = "auto",
) -> None:
    """It is not a change to give a setting the value that it already has."""
    for name, value in changes_in(overrides).items():
        if name == "tool_choice":
            is_usual = value == usual_choice
        elif name == "active_tools":
            is_usual = set(value) == set(tools)
        else:
            is_usual = False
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
