"""What the model was shown, step by step."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from course_lib.agent.run import Run, Step
from course_lib.models.types import Message
from course_lib.views.canvas import (
    AMBER,
    BLUE,
    GREEN,
    GREY,
    PALE_BLUE,
    canvas,
    matplotlib,
    plot_label,
)
from course_lib.views.strips import check_runs, steps_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

NOT_YET, DROPPED, SHORTENED, SHOWN = range(4)
_LOOKS = {
    DROPPED: ("left out", "#e6e2d8"),
    SHORTENED: ("shortened", PALE_BLUE),
    SHOWN: ("shown", BLUE),
}


def plot_context(runs: Mapping[str, Run | list[Step]]) -> Figure:
    """The tokens that the model was shown at each step. A line is a run, or a list of steps."""
    check_runs(runs)
    with canvas() as (figure, [axes]):
        axes.set_prop_cycle(color=[GREY, BLUE, AMBER, GREEN], marker=["o", "s", "^", "D"])
        for label, run in runs.items():
            sizes = [step.usage.input_tokens for step in steps_of(run)]
            legend = f"{plot_label(label)}: {sum(sizes):,} in all"
            axes.plot(range(1, len(sizes) + 1), sizes, lw=2.5, label=legend)
        axes.set(xlabel="step", ylabel="tokens shown", ylim=(0, None))
        axes.legend(frameon=False, loc="upper left")
    return figure


def plot_shown(run: Run) -> Figure:
    """A grid with a row for each step and a column for each message of the history."""
    check_runs({"run": run})
    replies_at = [index for index, m in enumerate(run.messages) if m["role"] == "assistant"]
    sizes = replies_at[-len(run.steps) :]  # how long the history was before each step
    history = run.messages[: sizes[-1]]
    grid = []
    for step, size in zip(run.steps, sizes, strict=True):
        written = [_how_shown(message, step) for message in history[:size]]
        not_written_yet = [NOT_YET] * (len(history) - size)
        grid.append(written + not_written_yet)
    mpl = matplotlib()
    colours = mpl.colors.ListedColormap(["white", *(colour for _, colour in _LOOKS.values())])
    with canvas(height=4.2) as (figure, [axes]):
        columns = [index - 0.5 for index in range(len(history) + 1)]
        rows = [index + 0.5 for index in range(len(grid) + 1)]
        axes.pcolormesh(columns, rows, grid, cmap=colours, vmin=0, vmax=3, edgecolor="white", lw=2)
        axes.invert_yaxis()
        axes.set(xlabel="message (0 is the goal)", ylabel="step")
        axes.set_yticks(range(1, len(grid) + 1, 1 + len(grid) // 16))
        patches = [mpl.patches.Patch(color=hue, label=label) for label, hue in _LOOKS.values()]
        axes.legend(handles=patches, frameon=False, loc="upper right")
    return figure


def _how_shown(message: Message, step: Step) -> int:
    if message in step.request.messages:
        return SHOWN
    call_id = message.get("tool_call_id")
    shown_ids = [shown.get("tool_call_id") for shown in step.request.messages]
    if call_id and call_id in shown_ids:
        return SHORTENED
    return DROPPED
