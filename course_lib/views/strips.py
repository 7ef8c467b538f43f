"""Runs as strips of steps, coloured by the tool that each step called."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import cycle, groupby
from typing import TYPE_CHECKING

from course_lib.agent.run import Run, Step
from course_lib.views.canvas import BLUE, INK, PALE_BLUE, canvas, matplotlib, plot_label

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MAX_STEPS_WITH_LETTERS = 45
_ANSWER = "no tool call"
_ERROR = "call failed or not run"
_COLOURS = {
    "web_search": PALE_BLUE,
    "read_page": "#a8dcbb",
    "save_report": "#f5cd84",
    "done": "#cdb7ec",
    _ANSWER: "#dcdcdc",
    _ERROR: "#f0a59d",
}
_SPARE_COLOURS = ("#9fdde3", "#eeb9d8", "#d9d98a")
_LETTERS = {"web_search": "S", "read_page": "R", "save_report": "W", _ANSWER: "A", _ERROR: "!"}


def plot_runs(runs: Mapping[str, Run]) -> Figure:
    """One strip a run, with the reason why it ended."""
    check_runs(runs)
    longest = max(len(run.steps) for run in runs.values())
    with canvas(height=1.4 + 0.72 * len(runs)) as (figure, [axes]):
        for row, (label, run) in enumerate(runs.items()):
            _draw_actions(axes, run.steps, row, first=1, height=0.42)
            ending = f"{run.stopped_by or run.stop_reason}, {run.usage.total_tokens:,} tokens"
            axes.text(
                0.55, row - 0.27, f"{plot_label(label)}  →  {plot_label(ending)}", va="bottom"
            )
        axes.set(xlim=(0.4, max(longest, 12) + 0.6), ylim=(len(runs) - 0.6, -0.7))
        axes.set(xlabel="step", yticks=[])
        axes.spines["left"].set_visible(False)
        _add_legend(figure, [step for run in runs.values() for step in run.steps])
    return figure


def plot_timeline(run: Run) -> Figure:
    """For each step: the tools on offer, the model, what it did, and how much it was shown."""
    check_runs({"run": run})
    steps = run.steps
    with canvas(rows=2, height=4.8) as (figure, [strip, sizes]):
        _draw_spans(strip, [_phase(step) for step in steps], row=0)
        _draw_spans(strip, [step.model for step in steps], row=1)
        _draw_actions(strip, steps, row=2, first=0, height=0.8)
        strip.set_yticks([0, 1, 2], ["tools offered", "model", "what it did"])
        strip.set(xticks=[], ylim=(2.5, -0.5))
        strip.spines[["left", "bottom"]].set_visible(False)
        strip.tick_params(length=0)
        sizes.bar(range(len(steps)), [step.usage.input_tokens for step in steps], color=BLUE)
        sizes.set(xlabel="step_number (from 0)", ylabel="tokens shown")
        sizes.set_xticks(range(0, len(steps), 1 + len(steps) // 25))
        for axes in (strip, sizes):
            axes.set_xlim(-0.55, len(steps) - 0.45)
        _add_legend(figure, steps)
    return figure


def check_runs(runs: Mapping[str, Run | list[Step]]) -> None:
    if not isinstance(runs, Mapping) or not runs:
        raise TypeError('Give a dict from a label to a run, such as {"first try": run}.')
    steps = [steps_of(run) for run in runs.values()]
    if not all(isinstance(each, list) and each for each in steps):
        raise ValueError("There are no steps to plot. Give the run that agent.generate returned.")


def steps_of(run: Run | list[Step]) -> list[Step]:
    return run.steps if isinstance(run, Run) else run


def _action(step: Step) -> str:
    if not step.tool_calls:
        return _ANSWER
    return _ERROR if any(r.error for r in step.tool_results) else step.tool_calls[0].name


def _phase(step: Step) -> str:
    names = step.request.tool_names
    return "\n".join(names) if 0 < len(names) <= 2 else f"{len(names)} tools"


def _colour(action: str) -> str:
    if action in _COLOURS:
        return _COLOURS[action]
    number = sum(action.encode())  # so that a tool has the same colour in every plot
    return _SPARE_COLOURS[number % len(_SPARE_COLOURS)]


def _letter(action: str) -> str:
    if action in _LETTERS:
        return _LETTERS[action]
    initial = action[:1]
    is_taken = initial.islower() and initial.upper() in _LETTERS.values()
    return action[:2] if is_taken else initial.upper()


def _draw_actions(axes: Axes, steps: Sequence[Step], row: int, first: int, height: float) -> None:
    actions = [_action(step) for step in steps]
    left = [first + index - 0.46 for index in range(len(steps))]
    axes.barh(row, 0.92, height, left=left, color=[_colour(action) for action in actions])
    if len(actions) > _MAX_STEPS_WITH_LETTERS:
        return
    for index, action in enumerate(actions):
        axes.text(first + index, row, plot_label(_letter(action)), ha="center", va="center")


def _draw_spans(axes: Axes, labels: list[str], row: int) -> None:
    start = 0
    for (label, same), shade in zip(groupby(labels), cycle(["#f1eee6", "#dfe8fa"])):
        width = len(list(same))
        axes.barh(row, width - 0.08, 0.8, left=start - 0.46, color=shade, edgecolor=INK, lw=0.6)
        text = "\n".join(map(plot_label, label.split("\n")))
        size = 11 if width / len(labels) > 0.13 else 8
        axes.text(start + width / 2 - 0.5, row, text, ha="center", va="center", size=size)
        start += width


def _add_legend(figure: Figure, steps: Sequence[Step]) -> None:
    actions = dict.fromkeys(map(_action, steps))
    patch = matplotlib().patches.Patch
    patches = [patch(color=_colour(a), label=plot_label(f"{_letter(a)}: {a}")) for a in actions]
    columns = len(patches) if len(patches) <= 4 else (len(patches) + 1) // 2
    figure.legend(handles=patches, loc="outside lower center", ncols=columns, frameon=False)
