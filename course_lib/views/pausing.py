"""Runs a function that can stop in the middle and wait for a click, with no thread.

So the kernel stays free, and tools run where they always do.
"""

import asyncio
from collections.abc import Callable
from contextvars import copy_context
from typing import Any

from course_lib.browser import IN_BROWSER, NotInBrowser


class _Greenlet:
    def __init__(self, function: Callable[[], None]) -> None:
        from greenlet import greenlet

        self._own = greenlet(function)
        self._own.gr_context = copy_context()

    def start(self) -> None:
        self._own.switch()

    def is_current(self) -> bool:
        from greenlet import getcurrent

        return getcurrent() is self._own

    def wait(self) -> Any:
        assert self._own.parent is not None
        return self._own.parent.switch()

    def resume(self, value: object) -> None:
        self._own.switch(value)


class _BrowserTask:
    """A browser has no greenlets, but it can put a WebAssembly stack aside."""

    def __init__(self, function: Callable[[], None]) -> None:
        import js

        if not hasattr(js.WebAssembly, "Suspending"):
            raise NotInBrowser(
                "This browser cannot pause Python for the panel, so give your agent the model "
                "course_lib.by_hand(), or use a recent Chrome or Edge."
            )
        self._function = function
        self._is_running = False

    def start(self) -> None:
        async def run() -> None:
            self._is_running = True
            self._function()
            self._is_running = False

        self._task = asyncio.ensure_future(run())

    def is_current(self) -> bool:
        return self._is_running

    def wait(self) -> Any:
        from pyodide.ffi import run_sync

        self._move = asyncio.Future[object]()
        self._is_running = False
        value = run_sync(self._move)
        self._is_running = True
        return value

    def resume(self, value: object) -> None:
        self._move.set_result(value)


Pausing = _BrowserTask if IN_BROWSER else _Greenlet
