"""A widget to approve or deny the calls that a run waits for."""

import ipywidgets as widgets

from course_lib.agent import markup
from course_lib.agent.log import call_text
from course_lib.agent.loop import ToolLoopAgent
from course_lib.agent.run import Run
from course_lib.agent.trace import run_html
from course_lib.views.canvas import Panel


class ApprovalPanel(Panel):
    def __init__(self, agent: ToolLoopAgent, run: Run) -> None:
        super().__init__()
        self._agent = agent
        self._show(run)

    def _show(self, run: Run, problem: str = "") -> None:
        self.run = run
        # No is the default, so that a careless click approves nothing.
        self.choices = {
            call.id: widgets.ToggleButtons(
                options=[("Deny", False), ("Approve", True)], value=False
            )
            for call in run.pending
        }
        self.go_on = widgets.Button(description="Resume", button_style="primary")
        self.go_on.on_click(self._resume)
        parts = [widgets.HTML(run_html(run))]
        for call in run.pending:  # Never folded: you must be able to see what you approve.
            asked = markup.text(call_text(call), code=True, fold_after=markup.CUT_AFTER)
            parts += [_card("allow?", asked, markup.AMBER), self.choices[call.id]]
        if problem:
            parts.append(_card("error", markup.text(problem, fold_after=900), markup.RED))
        self.children = [*parts, self.go_on] if run.pending and not problem else parts

    def _resume(self, button: widgets.Button) -> None:
        if button.disabled:  # the second half of a double click
            return
        button.disabled = True
        before = self._agent.last_run
        try:
            self._show(self._agent.resume(self.run, {k: c.value for k, c in self.choices.items()}))
        except Exception as error:  # In a button's handler, nobody would see a traceback.
            after = self._agent.last_run
            self._show(after if after and after is not before else self.run, str(error))


def _card(label: str, html: str, colour: str) -> widgets.HTML:
    return widgets.HTML(markup.frame(markup.card(markup.row(label, colour, html), colour)))


def approval_panel(agent: ToolLoopAgent, run: Run) -> Panel:
    """Show a paused run with Approve and Deny for each waiting call, and resume it once."""
    return ApprovalPanel(agent, run)
