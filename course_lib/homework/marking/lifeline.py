"""Makes sure that nothing a student's code started outlives the marking."""

import os
import signal
import sys
import threading
import time
from collections.abc import Iterable
from contextlib import suppress

import psutil


def end_all(leader: int, known: Iterable[psutil.Process]) -> None:
    """Kill the known processes, and the process group whose leader has this id."""
    for process in known:
        with suppress(psutil.Error):
            process.kill()
    if sys.platform != "win32":  # This also reaches a `sleep 77 &`, whose parent is long gone.
        with suppress(OSError):
            os.killpg(leader, signal.SIGKILL)


def die_with(supervisor: int, cpu_seconds: float) -> None:
    """For the worker: end when the supervisor is gone, since nobody else would stop us."""
    parent = psutil.Process(supervisor)
    own = psutil.Process()

    def watch() -> None:
        with suppress(psutil.Error):
            while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.5)
        end_all(own.pid, own.children(recursive=True))
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
    if sys.platform != "win32":  # One huge sum, such as 9**9**9, would never let that thread run.
        import resource

        limit = int(cpu_seconds) + 60
        with suppress(ValueError):  # The system has set a lower limit already.
            resource.setrlimit(resource.RLIMIT_CPU, (limit, limit))
