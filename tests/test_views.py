"""nbval compares neither pictures nor widgets, so their data is checked here."""

import pytest
from support import TOTAL_2025

from course_lib import ToolLoopAgent, get_model
from course_lib.invoices import invoice_tools
from course_lib.views import (
    limit_sliders,
    message_stepper,
    plot_compounding,
    plot_cost_growth,
    plot_limits,
)
from course_lib.views.canvas import as_png


def heights(axes):
    return [bar.get_height() for bar in axes.patches]


@pytest.mark.parametrize(
    ("cost", "totals", "title"),
    [
        (400, [400, 800, 1200], "The budget stops it at step 3. Tool calls run: 2 of 3."),
        (200, [200, 400, 600, 800, 1000], "The cap stops it at step 5. Tool calls run: 5 of 5."),
        (1200, [1200], "The budget stops it at step 1. Tool calls run: 0 of 1."),
    ],
)
def test_the_limits_plot(cost, totals, title):
    [axes] = plot_limits(5, 1000, cost).axes
    assert (heights(axes), axes.get_title()) == (totals, title)


def test_each_slider_redraws_the_limits_plot():
    *sliders, picture = limit_sliders().children
    values = [5, 1000, 400]
    for index, value in enumerate([2, 300, 100]):
        sliders[index].value = values[index] = value
        assert picture.value == as_png(plot_limits(*values))


def test_the_growth_plots():
    each, together = plot_cost_growth([10, 20, 30]).axes
    assert heights(each) == [10, 20, 30]
    assert [list(line.get_ydata()) for line in together.lines] == [[10, 30, 60], [10, 20, 30]]
    [line] = plot_compounding([0.5], steps=2).axes[0].lines
    assert list(line.get_ydata()) == [1, 0.5, 0.25]


def test_the_stepper_shows_a_growing_list_and_who_acts_next():
    run = ToolLoopAgent(get_model(), tools=invoice_tools()).generate(TOTAL_2025)
    position, picture = message_stepper(run.messages).children
    for value, next_up in [(1, "(1 message)"), (2, "runs the tool"), (3, "(3 mess"), (6, "ends")]:
        position.value = value
        assert next_up in picture.value
        assert ("1,284,500" in picture.value) == (value == 6)
