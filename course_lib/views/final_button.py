"""A button whose press cannot be taken back, and which shows this even when the kernel is busy.

A busy kernel gets no click and draws nothing. Meanwhile the browser sends only the first change
of each widget, and holds the others back. So a plain button would leave Deny free to click after
Resume, and its click could reach the kernel before the newest choice does.
"""

from collections.abc import Callable, Sequence
from typing import Any

import ipywidgets as widgets
import traitlets


class FinalButton(widgets.ToggleButton):  # type: ignore[misc]
    """Calls `act` with the values that the `inputs` showed when the button was pressed."""

    was_pressed = traitlets.Bool(False).tag(sync=True)

    def __init__(
        self,
        label: str,
        act: Callable[..., None],
        inputs: Sequence[widgets.Widget] = (),
        **options: Any,
    ) -> None:
        super().__init__(description=label, **options)
        self._act = act
        self._inputs = inputs
        self.links: list[widgets.Widget] = []
        for number, box in enumerate(inputs):
            # The browser copies each input into this button, so they arrive with the press.
            trait = "index" if box.has_trait("index") else "value"
            copy = traitlets.Any(getattr(box, trait)).tag(sync=True)
            self.add_traits(**{f"input_{number}": copy})
            self.links.append(widgets.jsdlink((box, trait), (self, f"input_{number}")))
        # The browser does not redraw a widget for its first link to itself, so this one is first.
        self.links.append(widgets.jsdlink((self, "value"), (self, "was_pressed")))
        self.locks(*inputs, self)
        self.observe(self._on_change, "value")

    def locks(self, *controls: widgets.Widget) -> None:
        """A press disables these controls at once. The browser does that without the kernel."""
        for control in controls:
            self.links.append(widgets.jsdlink((self, "value"), (control, "disabled")))

    def release(self) -> None:
        """Enable the controls again, for another try."""
        self.value = False

    def _on_change(self, change: Any) -> None:
        if not change.new:
            return
        values = []
        for number, box in enumerate(self._inputs):
            shown = getattr(self, f"input_{number}")
            values.append(box.options[shown] if box.has_trait("index") else shown)
        self._act(*values)
