"""A widget to try sets of stop conditions on one task."""

from collections.abc import Callable, Mapping

import ipywidgets as widgets

from course_lib.agent import markup
from course_lib.agent.log import ending_log
from course_lib.agent.run import Run
from course_lib.agent.stop import StopCondition, label_of
from course_lib.browser import NotInBrowser
from course_lib.models.types import Model
from course_lib.views.canvas import Panel, as_png, in_words, notice, picture
from course_lib.views.strips import plot_runs


def stop_picker(
    run_with: Callable[[Model, list[StopCondition]], Run],
    models: Mapping[str, Model],
    conditions: list[StopCondition],
) -> Panel:
    """A box to tick for each condition. Each change calls `run_with` again for every model."""
    boxes = [widgets.Checkbox(description=label_of(c), indent=False) for c in conditions]
    ticks = widgets.HBox(boxes, layout={"flex_flow": "row wrap"})
    panel = Panel()
    plot = picture()

    def draw(change: object = None) -> None:
        ticked = [c for c, box in zip(conditions, boxes, strict=True) if box.value]
        runs: dict[str, Run] = {}
        try:
            runs = {label: run_with(model, ticked) for label, model in models.items()}
            plot.value = as_png(plot_runs(runs))
            shown = plot
        except NotInBrowser as error:
            endings = [f"{label}: {ending_log(run)}" for label, run in runs.items()]
            shown = in_words("\n".join(endings), error)
        except Exception as error:  # The old picture would not be the one for these ticks.
            shown = widgets.HTML(notice("error", f"{type(error).__name__}: {error}", markup.RED))
        panel.children = [ticks, shown]

    for box in boxes:
        box.observe(draw, "value")
    draw()
    return panel
