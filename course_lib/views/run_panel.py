"""What the three panels that run an agent share: a copy of the run that the notebook can save."""

from collections.abc import Callable
from typing import Any

import ipywidgets as widgets
import traitlets
from IPython.display import display

from course_lib.agent import markup
from course_lib.agent.log import ending_log, totals
from course_lib.agent.run import Run
from course_lib.agent.trace import run_html
from course_lib.views.canvas import Panel, notice
from course_lib.views.kernel import sending_page

NO_RUN = {"text/plain": ""}
CUT_OFF = (
    "The page was reloaded, or this cell was moved. The notebook cannot keep any more of what "
    "this panel does, so a run that is shown below the panel may be an older one. "
    "To start a new run, run this cell again."
)


class RunPanel(Panel):
    """A widget dies with its kernel, so this one also puts its run in a plain output.

    After a reload the widget comes back, but the kernel can no longer change that output.
    The panel then starts no new run, because the notebook would show the wrong one.
    """

    can_keep = traitlets.Bool(True)

    def __init__(self) -> None:
        super().__init__()
        self._kept = NO_RUN
        self._copies: list[Any] = []
        self._page: str | None = None
        self._warning = widgets.HTML(layout={"margin": "0"})
        self._on_removed: list[Callable[[], None]] = []
        self._count_views()

    def _count_views(self) -> None:
        """Ask the browser to count the places where this panel is shown.

        `_view_count` is the only way to learn that a widget was drawn or removed. ipywidgets calls
        it experimental, and without it a panel could go on with a run that nobody can stop.
        """
        if not self.has_trait("_view_count"):
            raise RuntimeError(
                f"The panels do not work with ipywidgets {widgets.__version__}, because it has no "
                "_view_count. Install the version in the course's requirements.txt."
            )
        self._view_count = 0
        self.observe(self._on_view_count, "_view_count")

    def when_removed(self, listener: Callable[[], None]) -> None:
        """Call `listener` when the panel is taken off a page, as when its output is cleared."""
        self._on_removed.append(listener)

    def show(self, *parts: widgets.Widget) -> None:
        self.children = [*parts, self._warning]

    def hide_when_cut_off(self, control: widgets.Widget) -> None:
        widgets.dlink(
            (self, "can_keep"), (control.layout, "display"), lambda can: None if can else "none"
        )

    def keep(self, run: Run | None) -> None:
        """Put the run in the notebook. None takes the old run away, when a new one starts."""
        self._kept = _as_output(run) if run else NO_RUN
        for copy in self._copies:
            copy.update(self._kept, raw=True)

    def _ipython_display_(self) -> None:
        self._page = None
        self.can_keep = True
        self._warning.value = ""
        display(self._repr_mimebundle_(), raw=True)  # type: ignore[no-untyped-call]
        self._copies.append(display(self._kept, raw=True, display_id=True))  # type: ignore[no-untyped-call]

    def _on_view_count(self, change: Any) -> None:
        if change.new < change.old:  # It may never reach zero: a page that was reloaded counts too.
            for listener in self._on_removed:
                listener()
            return
        if self._page is None:
            self._page = sending_page()
        elif change.old == 0 or sending_page() != self._page:  # It was drawn from a saved copy.
            self.can_keep = False
            self._warning.value = notice("reloaded", CUT_OFF, markup.AMBER)


def _as_output(run: Run) -> dict[str, str]:
    note = markup.quiet("If the controls are gone, run the cell again.")
    summary = f"<b>The whole run:</b> {run.stop_reason} after {totals(run)}. {note}"
    html = markup.frame(markup.fold(summary, run_html(run)))
    return {"text/plain": ending_log(run), "text/html": html}
