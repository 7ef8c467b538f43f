"""A widget to approve or deny the calls that a run waits for."""

import ipywidgets as widgets

from course_lib.agent import markup
from course_lib.agent.log import call_text
from course_lib.agent.loop import ToolLoopAgent
from course_lib.agent.run import Run
from course_lib.agent.trace import run_html
from course_lib.models.types import ToolCall
from course_lib.views.canvas import notice
from course_lib.views.final_button import FinalButton
from course_lib.views.run_panel import RunPanel

DENY = "Deny"
APPROVE = "Approve"


class ApprovalPanel(RunPanel):
    def __init__(self, agent: ToolLoopAgent, run: Run) -> None:
        super().__init__()
        self._agent = agent
        self._show(run)

    def _show(self, run: Run, problem: str = "") -> None:
        self.run = run
        trace = widgets.HTML(run_html(run))
        if problem:
            self.show(trace, widgets.HTML(notice("error", problem, markup.RED)))
        elif run.pending:
            self.show(trace, self._controls_for(run.pending))
        else:
            self.show(trace)

    def _controls_for(self, calls: list[ToolCall]) -> widgets.VBox:
        self.choices = {}
        rows = []
        for call in calls:
            # Deny is chosen at first, so that a careless click on Resume approves nothing.
            choice = widgets.ToggleButtons(options=[DENY, APPROVE])
            self.choices[call.id] = choice
            asked = markup.row("allow?", markup.AMBER, markup.whole(call_text(call)))
            rows.append(widgets.HTML(markup.frame(markup.card(asked, markup.AMBER))))
            rows.append(widgets.HBox([choice, _outcome_of(choice)]))
        choices = list(self.choices.values())
        self.go_on = FinalButton("Resume", self._resume, choices, button_style="primary")
        controls = widgets.VBox([*rows, self.go_on])
        self.hide_when_cut_off(controls)
        return controls

    def _resume(self, *chosen: str) -> None:
        if not self.can_keep:
            self.go_on.release()
            return
        self.go_on.description = "Running..."
        decisions = {id: word == APPROVE for id, word in zip(self.choices, chosen, strict=True)}
        before = self._agent.last_run
        try:
            self._show(self._agent.resume(self.run, decisions))
        except (Exception, KeyboardInterrupt) as error:  # Here nobody would see a traceback.
            after = self._agent.last_run
            run = after if after and after is not before else self.run
            self._show(run, str(error) or "You interrupted it.")
        self.keep(self.run)


def _outcome_of(choice: widgets.ToggleButtons) -> widgets.Stack:
    """The browser switches between the two sentences, so they are true on a busy kernel too."""
    denied = markup.badge("This call will not run.", markup.RED)
    approved = markup.badge("This call will run.", markup.GREEN)
    outcome = widgets.Stack([widgets.HTML(denied), widgets.HTML(approved)], selected_index=0)
    widgets.jsdlink((choice, "index"), (outcome, "selected_index"))
    return outcome


def approval_panel(agent: ToolLoopAgent, run: Run) -> RunPanel:
    """Show a paused run with Approve and Deny for each waiting call, and resume it once."""
    return ApprovalPanel(agent, run)
