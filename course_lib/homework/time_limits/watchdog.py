"""Runs a student's code so that an endless loop, input() or a flood of text does no harm."""

import builtins
import ctypes
import importlib._bootstrap
import io
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from itertools import islice
from typing import NoReturn, TextIO

from course_lib.browser import IN_BROWSER
from course_lib.homework.time_limits.clock import Clock
from course_lib.homework.time_limits.in_browser import deadline

BUSY_SECONDS = 1.5
WAITING_FACTOR = 5  # Code that sleeps, or a busy computer, gets this many times as long.
MAX_PRINTED = 2_000
CANNOT_STOP = (
    "Your code has an endless loop, and it catches the signal that should stop it. Look for a "
    "bare `except:` and write `except Exception:`. If this cell keeps running, choose "
    "Kernel > Restart Kernel. The code in your cells is not lost."
)


class Endless(BaseException):
    """Not an Exception, so that a student's `except Exception` lets it through."""


class TimeIsUp(Endless):
    pass


class WaitedTooLong(TimeIsUp):
    """It used little of the processor. So the code sleeps, or the computer is too busy."""


class Printed(io.StringIO):
    """Keeps the start of what is written to it."""

    def write(self, text: str) -> int:
        super().write(text[: max(0, MAX_PRINTED - self.tell())])
        return len(text)


def run_guarded(job: Callable[[], object], printed: Printed, seconds: float | None = None) -> None:
    seconds, screen = seconds or BUSY_SECONDS, sys.stdout
    real_input, builtins.input = builtins.input, _no_input
    try:
        with redirect_stdout(printed), redirect_stderr(printed):
            if IN_BROWSER:  # It is slower, and cannot tell waiting from computing.
                with deadline(seconds * WAITING_FACTOR, TimeIsUp):
                    job()
            else:
                _run_watched(job, seconds, screen)
    finally:
        builtins.input = real_input


def _run_watched(job: Callable[[], object], seconds: float, screen: TextIO) -> None:
    finished = threading.Event()
    watcher = threading.Thread(
        target=_watch, args=(threading.get_ident(), finished, seconds, screen), daemon=True
    )
    try:
        try:
            watcher.start()
            job()
        finally:
            finished.set()
            watcher.join()
    finally:
        finished.set()  # The watcher's exception may have come between the two lines above.


def _watch(thread: int, finished: threading.Event, seconds: float, screen: TextIO) -> None:
    clock = Clock()
    busy_since, waiting_since = time.process_time(), clock.now()
    attempts = 0
    while not finished.wait(0.05):
        if sys.version_info[:2] == (3, 13) and _is_far_too_deep(thread):
            _raise_in(thread, RecursionError)  # Up to 3.13.7, some calls pass the limit.
        if _is_importing(thread):  # That is slow on a first run, and harmful to break off.
            busy_since, waiting_since = time.process_time(), clock.now()
        busy, waited = time.process_time() - busy_since, clock.now() - waiting_since
        if busy > seconds or waited > seconds * WAITING_FACTOR:
            attempts += 1
            if attempts == 3:
                print(CANNOT_STOP, file=screen, flush=True)
            _raise_in(thread, TimeIsUp if busy > seconds else WaitedTooLong)


def _is_importing(thread: int) -> bool:
    # Its stack would tell too, but reading another thread's stack can crash Python 3.11.
    locks = importlib._bootstrap._module_locks.copy()  # type: ignore[attr-defined]
    return any(getattr(lock(), "owner", None) == thread for lock in locks.values())


def _is_far_too_deep(thread: int) -> bool:
    frames = traceback.walk_stack(sys._current_frames()[thread])
    return any(islice(frames, 2 * sys.getrecursionlimit(), None))


def _raise_in(thread: int, error: type[BaseException]) -> None:
    # Unlike a signal this works on Windows, and unlike a trace it stops `while True: pass`.
    ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), ctypes.py_object(error))


def _no_input(prompt: object = "") -> NoReturn:
    raise EOFError("nobody can answer input() during a check. Use the function's parameters")
