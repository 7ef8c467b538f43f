"""Lets a panel know what the user does with the kernel, and from which page."""

import warnings
from collections.abc import Callable
from functools import cache
from threading import Event
from typing import Any

from IPython.core.getipython import get_ipython

from course_lib.browser import IN_BROWSER


class KernelWatch:
    def __init__(self) -> None:
        self.is_free = Event()  # While the kernel runs a cell or a click, other clicks wait.
        self.is_free.set()
        self.on_interrupt: set[Callable[[], None]] = set()
        shell: Any = get_ipython()
        if hasattr(shell, "kernel"):
            shell.events.register("pre_execute", self.is_free.clear)
            shell.events.register("post_execute", self.is_free.set)
            shell.events.register("post_run_cell", self._after_cell)
            if not IN_BROWSER:  # The site's kernel gets no signals.
                self._listen_between_cells(shell.kernel)

    def _listen_between_cells(self, kernel: Any) -> None:
        """Make the interrupt button stop a panel's run, although no cell is running.

        ipykernel ignores an interrupt between cells, and has no public way to change that.
        `signal.signal` does not last, because after each cell the kernel installs the handler in
        its attribute `saved_sigint_handler`. So we set that attribute.
        """
        if not hasattr(kernel, "saved_sigint_handler"):
            warnings.warn(
                "With this kernel, the interrupt button cannot stop a panel's run. "
                "Use the panel's Stop button.",
                RuntimeWarning,
                stacklevel=1,
            )
            return
        kernel.saved_sigint_handler = self._interrupt

    def _after_cell(self, result: Any) -> None:
        if isinstance(getattr(result, "error_in_exec", None), KeyboardInterrupt):
            self._interrupt()

    def _interrupt(self, *signal_and_frame: object) -> None:
        for listener in list(self.on_interrupt):
            listener()


kernel_watch = cache(KernelWatch)


def sending_page() -> str:
    """The id of the page whose message the kernel handles now. A reload gives the page a new id."""
    shell: Any = get_ipython()
    if IN_BROWSER or not hasattr(shell, "kernel"):  # On the site, a reload also ends the kernel.
        return ""
    return str(shell.kernel.get_parent()["header"]["session"])
