"""Runs a student's code so that an endless loop, input() or a flood of text does no harm."""

import builtins
import ctypes
import io
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from typing import NoReturn, TextIO

from course_lib.browser import IN_BROWSER
from course_lib.browser.deadline import deadline
from course_lib.homework.time_limits.clock import Clock
from course_lib.homework.time_limits.imports import Imports

BUSY_SECONDS = 1.5
WAITING_FACTOR = 5  # Code that sleeps, or a busy computer, gets this many times as long.
MAX_PRINTED = 2_000
CANNOT_STOP = (
    "Your code has an endless loop, and it catches the signal that should stop it. Look for a "
    "bare `except:` and write `except Exception:`. If this cell keeps running, choose "
    "Kernel > Restart Kernel. The code in your cells is not lost."
)
WATCHER_FAILED = (
    "The time limit of this check has failed, so it cannot stop an endless loop. If this cell "
    "keeps running, choose Kernel > Restart Kernel. Please show this error to your instructor."
)


class Endless(BaseException):
    """We stopped the code. It is not an Exception, so that `except Exception` lets it through."""


class TimeIsUp(Endless):
    """The code ran for longer than its limit."""


class WaitedTooLong(TimeIsUp):
    """It used little of the processor. So the code sleeps, or the computer is too busy."""


class Printed(io.StringIO):
    """Keeps the start of what is written to it."""

    def write(self, text: str) -> int:
        room = max(0, MAX_PRINTED - self.tell())
        super().write(text[:room])
        return len(text)


def run_guarded(job: Callable[[], object], printed: Printed, seconds: float | None = None) -> None:
    """Call `job`, with its output going to `printed`. It raises TimeIsUp if it takes too long."""
    seconds = seconds or BUSY_SECONDS
    screen = sys.stdout
    real_input = builtins.input
    builtins.input = _no_input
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
    imports = Imports()
    watcher = _Watcher(seconds, imports, screen)
    with imports.followed():
        try:
            try:
                watcher.start()
                job()
            finally:
                watcher.job_has_ended.set()
                watcher.join()
        finally:
            watcher.job_has_ended.set()  # The watcher's exception may have interrupted the above.


class _Watcher(threading.Thread):
    """Raises an exception in the thread that made it, once that thread has used up its time."""

    def __init__(self, seconds: float, imports: Imports, screen: TextIO) -> None:
        super().__init__(daemon=True)
        self.job_has_ended = threading.Event()
        self._job_thread = threading.get_ident()
        self._seconds = seconds
        self._imports = imports
        self._screen = screen

    def run(self) -> None:
        try:
            self._watch()
        except Exception:  # Python would print it to stderr, which is hidden during a check.
            print(WATCHER_FAILED, traceback.format_exc(), sep="\n", file=self._screen, flush=True)

    def _watch(self) -> None:
        clock = Clock()
        busy_since = time.process_time()
        waiting_since = clock.now()
        attempts = 0
        while not self.job_has_ended.wait(0.05):
            if _has_passed_the_recursion_limit(self._job_thread):
                _raise_in(self._job_thread, RecursionError)
            if self._imports.is_loading:  # The time starts again after an import.
                busy_since = time.process_time()
                waiting_since = clock.now()
            is_too_busy = time.process_time() - busy_since > self._seconds
            has_waited_too_long = clock.now() - waiting_since > self._seconds * WAITING_FACTOR
            if is_too_busy or has_waited_too_long:
                attempts += 1
                if attempts == 3:
                    print(CANNOT_STOP, file=self._screen, flush=True)
                _raise_in(self._job_thread, TimeIsUp if is_too_busy else WaitedTooLong)


def _has_passed_the_recursion_limit(thread: int) -> bool:
    """Up to Python 3.13.7, some calls pass the limit with no error, and then fill the memory."""
    if sys.version_info[:2] != (3, 13):  # Reading another thread's stack can crash Python 3.11.
        return False
    # This function is documented, despite its name. Nothing else shows another thread's stack.
    frame = sys._current_frames()[thread]
    far_too_deep = 2 * sys.getrecursionlimit()
    return any(depth >= far_too_deep for depth, _ in enumerate(traceback.walk_stack(frame)))


def _raise_in(thread: int, error: type[BaseException]) -> None:
    # Unlike a signal this works on Windows, and unlike a trace it stops `while True: pass`.
    set_exception = ctypes.pythonapi.PyThreadState_SetAsyncExc
    threads_changed = set_exception(ctypes.c_ulong(thread), ctypes.py_object(error))
    if threads_changed != 1:
        raise RuntimeError(f"Python did not raise {error.__name__} in the thread of the check.")


def _no_input(prompt: object = "") -> NoReturn:
    raise EOFError("nobody can answer input() during a check. Use the function's parameters")
