"""Lets a panel know what the user does with the kernel, and from which page."""

from collections.abc import Callable
from functools import cache
from threading import Event
from typing import Any

from IPython.core.getipython import get_ipython

from course_lib.browser import IN_BROWSER


class KernelWatch:
    def __init__(self) -> None:
        self.is_free = Event()  # While the kernel runs a cell or a click, it hears no other click.
        self.is_free.set()
        self.on_interrupt: set[Callable[[], None]] = set()
        shell: Any = get_ipython()
        if hasattr(shell, "kernel"):
            shell.events.register("pre_execute", self.is_free.clear)
            shell.events.register("post_execute", self.is_free.set)
            shell.events.register("post_run_cell", self._after_cell)
            # Between cells ipykernel ignores an interrupt. This is the handler that it uses then.
            shell.kernel.saved_sigint_handler = self._interrupt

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
