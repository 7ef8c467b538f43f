"""Which limit stops a model that goes in circles: the cap or the budget?"""

from __future__ import annotations

from typing import TYPE_CHECKING

from course_lib.agent.loop import ToolLoopAgent
from course_lib.agent.run import Run
from course_lib.agent.stop import step_count_is
from course_lib.browser import NotInBrowser
from course_lib.models.types import Reply, Usage, tool_call
from course_lib.views.canvas import (
    AMBER,
    BLUE,
    PALE_BLUE,
    Panel,
    as_png,
    canvas,
    in_words,
    picture,
    slider,
)

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def plot_limits(cap: int = 5, budget: int = 1_000, step_cost: int = 400) -> Figure:
    """Run a circling model at a flat, staged cost a step, and plot where it is stopped."""
    run = _circling_run(cap, budget, step_cost)
    totals = [step.tokens_so_far for step in run.steps]
    with canvas() as (figure, [axes]):
        bars = axes.bar(range(1, len(totals) + 1), totals, color=PALE_BLUE, width=0.7)
        bars[-1].set_color(AMBER if run.stop_reason == "token_budget" else BLUE)
        axes.bar_label(bars, [""] * (len(totals) - 1) + [f"{totals[-1]:,}"], weight="bold")
        axes.axhline(budget, color=AMBER, linestyle="--", label=f"budget: {budget:,} tokens")
        axes.axvline(cap + 0.5, color=BLUE, linestyle=":", lw=2, label=f"cap: {cap} steps")
        axes.set(xlabel="step", ylabel="tokens so far (staged)", xlim=(0.4, cap + 1))
        axes.set(xticks=range(1, cap + 1) if cap <= 20 else [1, cap], title=_verdict(run))
        axes.set_ylim(0, max(budget, totals[-1]) * 1.2)
        figure.legend(loc="outside lower center", ncols=2, frameon=False)
    return figure


def limit_sliders() -> Panel:
    """Sliders for the three numbers of `plot_limits`."""
    sliders = [
        slider("Step cap", 5, 1, 12),
        slider("Token budget", 1_000, 100, 3_000, step=100),
        slider("Tokens a step", 400, 50, 1_200, step=50),
    ]
    panel = Panel()
    plot = picture()

    def draw(change: object = None) -> None:
        numbers = [control.value for control in sliders]
        try:
            plot.value = as_png(plot_limits(*numbers))
            panel.children = [*sliders, plot]
        except NotInBrowser as error:
            panel.children = [*sliders, in_words(_verdict(_circling_run(*numbers)), error)]

    for control in sliders:
        control.continuous_update = False  # Drawing takes longer than a mouse takes to move.
        control.observe(draw, "value")
    draw()
    return panel


def _circling_run(cap: int, budget: int, step_cost: int) -> Run:
    def fetch_invoices() -> str:
        return "412 rows"

    again = Reply(tool_calls=[tool_call("fetch_invoices")], usage=Usage(step_cost, 0))
    agent = ToolLoopAgent(
        lambda request: again,
        tools=[fetch_invoices],
        stop_when=step_count_is(cap),
        token_budget=budget,
    )
    return agent.generate("Add up the invoices.")


def _verdict(run: Run) -> str:
    limit = "budget" if run.stop_reason == "token_budget" else "cap"
    ran = sum(result.status == "ok" for step in run.steps for result in step.tool_results)
    steps = len(run.steps)
    return f"The {limit} stops it at step {steps}. Tool calls run: {ran} of {steps}."
