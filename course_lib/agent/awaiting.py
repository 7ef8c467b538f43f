"""Runs async functions and generators to their end, so that the loop itself needs no `await`."""

import inspect
from collections.abc import AsyncIterator, Awaitable, Coroutine, Iterator
from functools import cache
from itertools import islice
from threading import Thread
from typing import TYPE_CHECKING, Any

from course_lib.browser import IN_BROWSER

if TYPE_CHECKING:
    import asyncio  # It is slow to import, and most programs have no async tool.

MAX_ITEMS = 100_000  # from a generator, which may be endless


def finished(output: Any) -> Any:
    """The result of an async function, or a generator's items as a list. Others are unchanged."""
    if isinstance(output, (str, int)):  # by far the most usual, and the checks below are slow
        return output
    while inspect.isawaitable(output) or isinstance(output, AsyncIterator):
        output = _result_of(awaited(output))
    if isinstance(output, Iterator):
        output = list(islice(output, MAX_ITEMS + 1))
        if len(output) > MAX_ITEMS:
            raise ValueError(f"It gave over {MAX_ITEMS:,} items, so none is shown. Ask for fewer.")
    return output


async def awaited(output: Awaitable[Any] | AsyncIterator[Any]) -> Any:
    try:
        if not isinstance(output, AsyncIterator):
            return await output
        items = []
        async for item in output:
            items.append(item)
            if len(items) > MAX_ITEMS:
                break
        return iter(items)
    except SystemExit as error:  # It would end the event loop, and we would wait for ever.
        raise RuntimeError(f"It called exit({error.code!r}).") from None


def leave_event_loop() -> None:
    """Give later async tools a new event loop."""
    _event_loop.cache_clear()


def _result_of(work: Coroutine[Any, Any, Any]) -> Any:
    import asyncio

    if IN_BROWSER:
        from pyodide.ffi import run_sync

        return run_sync(work)
    future = asyncio.run_coroutine_threadsafe(work, _event_loop())
    try:
        return future.result()
    finally:
        future.cancel()  # after an interrupt


@cache
def _event_loop() -> "asyncio.AbstractEventLoop":
    import asyncio

    # A kernel's own loop is busy with the cell. One lasting loop lets a tool keep its connections.
    loop = asyncio.new_event_loop()
    Thread(target=loop.run_forever, daemon=True).start()
    return loop
