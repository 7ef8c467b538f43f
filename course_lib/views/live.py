"""Shows an agent's steps while it runs."""

from contextlib import closing
from threading import Event, Thread

import ipywidgets as widgets
from IPython.display import display

from course_lib.agent import markup
from course_lib.agent.log import ending_log
from course_lib.agent.loop import ToolLoopAgent
from course_lib.agent.trace import ending_card, steps_html
from course_lib.views.canvas import Panel

METER_WITHOUT_A_BUDGET = 20_000


class AgentPanel(Panel):
    def __init__(self, agent: ToolLoopAgent, question: str) -> None:
        self._agent = agent
        self._stop_asked = Event()
        self.worker: Thread | None = None
        self.question = widgets.Text(question, placeholder="Your question", layout={"flex": "1"})
        self.start = widgets.Button(description="Start", button_style="primary")
        self.stop = widgets.Button(description="Stop", disabled=True)
        self.meter = widgets.IntProgress(description="Tokens")
        self.status = widgets.Label()
        self.cards = widgets.VBox()
        self.start.on_click(self._on_start)
        self.stop.on_click(self._on_stop)
        controls = widgets.HBox([self.question, self.start, self.stop])
        super().__init__([controls, widgets.HBox([self.meter, self.status]), self.cards])

    def _on_start(self, button: object) -> None:
        if self.start.disabled:  # the second half of a double click
            return
        self.start.disabled, self.stop.disabled = True, False
        self._stop_asked.clear()
        for card in self.cards.children:
            card.close()
        self.cards.children = []
        self._show_tokens(0)
        # The kernel handles clicks on its main thread, which must stay free to hear Stop.
        self.worker = Thread(target=self._work, args=(self.question.value,), daemon=True)
        self.worker.start()

    def _on_stop(self, button: object) -> None:
        self._stop_asked.set()
        self.stop.description = "Stopping..."

    def _work(self, question: str) -> None:
        try:
            with closing(self._agent.stream(question)) as steps:
                for step in steps:
                    self._add(steps_html([step]))
                    self._show_tokens(step.tokens_so_far)
                    if self._stop_asked.is_set():
                        break
            assert self._agent.last_run is not None
            self._add(markup.frame(ending_card(self._agent.last_run)))
        except Exception as error:  # In a thread, nobody would see a traceback.
            said = markup.row("error", markup.RED, markup.text(str(error)))
            self._add(markup.frame(markup.card(said, markup.RED)))
        finally:
            self.stop.description = "Stop"
            self.start.disabled, self.stop.disabled = False, True

    def _add(self, html: str) -> None:
        self.cards.children = [*self.cards.children, widgets.HTML(html, layout={"margin": "0"})]

    def _show_tokens(self, tokens: int) -> None:
        budget = self._agent.token_budget
        self.meter.max = budget or max(METER_WITHOUT_A_BUDGET, tokens)
        self.meter.value = tokens
        self.status.value = f"{tokens:,} of {budget:,}" if budget else f"{tokens:,} (no budget)"


def watch(agent: ToolLoopAgent, question: str) -> None:
    """Run an agent, and show each card as its step ends. The run is then in `agent.last_run`."""
    for step in agent.stream(question):
        display(step)  # type: ignore[no-untyped-call]
    assert agent.last_run is not None
    ending = {
        "text/plain": ending_log(agent.last_run),
        "text/html": markup.frame(ending_card(agent.last_run)),
    }
    display(ending, raw=True)  # type: ignore[no-untyped-call]


def agent_panel(agent: ToolLoopAgent, question: str = "") -> Panel:
    """A question box, a token meter, and a Stop button that ends the run after the current step."""
    return AgentPanel(agent, question)
