"""Starts a worker and watches its time, memory and output."""

import os
import site
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from threading import Event
from typing import Any

import psutil

from course_lib.config.settings import IGNORE_DOTENV
from course_lib.files import write_files
from course_lib.homework.marking import guard
from course_lib.homework.marking.events import events_in
from course_lib.homework.marking.lifeline import end_all
from course_lib.homework.marking.limits import CRASHED, WORKER, Cancelled, Limits, Stop
from course_lib.homework.time_limits.clock import Clock

START_SECONDS = 60
_KEPT_VARIABLES = ("LANG", "LC_ALL", "LD_LIBRARY_PATH", "SYSTEMROOT", "WINDIR", "USERNAME")
_OWN_FOLDERS = {
    guard.HOME_FOLDER: ["HOME", "USERPROFILE"],
    f"{guard.OWN_FOLDER}/temp": ["TMPDIR", "TEMP", "TMP"],
    f"{guard.OWN_FOLDER}/cache": [
        "XDG_CACHE_HOME",
        "XDG_CONFIG_HOME",
        "APPDATA",
        "LOCALAPPDATA",
        "MPLCONFIGDIR",
        "IPYTHONDIR",
    ],
}


def run_worker(folder: Path, limits: Limits, clock: Clock, cancel: Event) -> Stop:
    environment = _guarded_environment(folder)
    command = [sys.executable, "-P", "-Xutf8", "-m", WORKER, str(folder)]
    command += [str(os.getpid()), str(limits.seconds_in_all)]
    silent: dict[str, Any] = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    worker = psutil.Popen(command, cwd=folder, env=environment, start_new_session=True, **silent)
    family: set[psutil.Process] = {worker}
    try:
        return _watch(worker, family, folder, limits, clock, cancel)
    finally:
        end_all(worker.pid, family)
        worker.wait()


def _guarded_environment(folder: Path) -> dict[str, str]:
    """It has none of the instructor's keys or settings, and a home folder of its own."""
    environment = {name: os.environ[name] for name in _KEPT_VARIABLES if name in os.environ}
    for place, variables in _OWN_FOLDERS.items():
        (folder / place).mkdir(parents=True)
        environment |= dict.fromkeys(variables, str(folder / place))
    guard_folder = folder / guard.GUARD_FOLDER
    write_files({"sitecustomize.py": Path(guard.__file__).read_bytes()}, guard_folder)
    return environment | {
        "PYTHONPATH": _put_first(guard_folder, "PYTHONPATH"),
        "PATH": _put_first(Path(sys.executable).parent, "PATH"),
        "PYTHONUSERBASE": site.getuserbase(),  # Packages may be in the real home folder.
        IGNORE_DOTENV: "1",
        "MPLBACKEND": "Agg",
        "COURSE_DATABASE_URL": f"sqlite:///{folder / guard.OWN_FOLDER / 'reports.db'}",
    }


def _put_first(folder: Path, variable: str) -> str:
    if os.environ.get(variable):
        return f"{folder}{os.pathsep}{os.environ[variable]}"
    return str(folder)


def _watch(
    worker: psutil.Popen,
    family: set[psutil.Process],
    folder: Path,
    limits: Limits,
    clock: Clock,
    cancel: Event,
) -> Stop:
    progress, progress_at, computed, computed_by_then = 0, clock.now(), 0.0, 0.0
    while not cancel.wait(0.05):
        if worker.poll() is not None:
            return Stop(CRASHED)
        now, size = clock.now(), (folder / guard.EVENTS_FILE).stat().st_size
        with suppress(psutil.Error, OSError):  # Processes and files come and go as we look.
            living = [worker, *worker.children(recursive=True)]
            family.update(living)
            computed = sum(sum(process.cpu_times()[:2]) for process in living)
            if sum(process.memory_info().rss for process in living) > limits.memory_mb * 1e6:
                return Stop(f"used over {limits.memory_mb:,} MB of memory")
            if sum(path.stat().st_size for path in folder.rglob("*")) > limits.output_mb * 1e6:
                return Stop(f"wrote over {limits.output_mb:,} MB of files")
        if size != progress:
            progress, progress_at, computed_by_then = size, now, computed
        if now > limits.seconds_in_all:
            ran_out = f"the submission's {limits.seconds_in_all:g} seconds ran out"
            return Stop(f"was still running when {ran_out}", is_in_doubt=True)
        if now - progress_at <= (limits.seconds if progress else START_SECONDS):
            continue
        extra = _extra_seconds(folder)
        if now - progress_at > limits.seconds + extra:
            had_its_time = computed - computed_by_then > limits.seconds / 2
            is_in_doubt = bool(extra) or not had_its_time
            return Stop(f"did not end within {limits.seconds + extra:g} seconds", is_in_doubt)
    raise Cancelled


def _extra_seconds(folder: Path) -> float:
    """For the piece of work that is running. A project's tools may need more than the usual."""
    begun = [event for event in events_in(folder) if "begin" in event]
    return float(begun[-1]["extra_seconds"]) if begun else 0
