"""Runs a tool for at most its `timeout`."""

import inspect
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextvars import copy_context
from threading import Thread
from typing import Any

from course_lib.agent.awaiting import awaited, finished, leave_event_loop
from course_lib.browser import IN_BROWSER
from course_lib.browser.deadline import deadline

SECONDS_TO_CANCEL = 1  # for an async tool to clean up


class ToolStopped(BaseException):
    """Its time was up, and it was stopped. A tool's `except Exception` does not catch this."""


class ToolStillRunning(Exception):
    """Its time was up. Python has no safe way to stop a thread, so we only stopped waiting."""


def call_within(seconds: float, function: Callable[..., Any], arguments: dict[str, Any]) -> Any:
    if inspect.iscoroutinefunction(function) or inspect.isasyncgenfunction(function):
        return _call_async(seconds, function(**arguments))
    if IN_BROWSER:
        with deadline(seconds, ToolStopped):
            return finished(function(**arguments))
    return _in_a_thread(seconds, lambda: finished(function(**arguments)))


def _call_async(seconds: float, work: Any) -> Any:
    import asyncio  # slow to import

    async def limited() -> tuple[bool, Any]:
        try:
            async with asyncio.timeout(seconds) as limit:
                return True, await awaited(work)
        except TimeoutError:
            if not limit.expired():
                raise  # The tool raised this error itself.
            return False, None

    if IN_BROWSER:
        was_in_time, output = finished(limited())
    else:
        try:
            patience = seconds + SECONDS_TO_CANCEL
            was_in_time, output = _in_a_thread(patience, lambda: finished(limited()))
        except ToolStillRunning:
            leave_event_loop()  # The tool does not await, and would block every later async tool.
            raise
    if not was_in_time:
        raise ToolStopped
    return finished(output)


def _in_a_thread(seconds: float, work: Callable[[], Any]) -> Any:
    outcome: Future[Any] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    # A daemon thread lets the program end while the tool still runs.
    Thread(target=copy_context().run, args=(run,), daemon=True).start()
    if not wait([outcome], seconds).done:
        raise ToolStillRunning
    return outcome.result()
