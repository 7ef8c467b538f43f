"""Marks one submission. When its process dies, a new one goes on without the part at fault."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event
from typing import Any

from course_lib.agent.log import one_line
from course_lib.browser import IN_BROWSER
from course_lib.files import write_files
from course_lib.homework.case_runner import Outcome
from course_lib.homework.catalogue import exercises, exercises_in
from course_lib.homework.marking.contents import AGENT_MD, Contents, Version
from course_lib.homework.marking.events import events_in
from course_lib.homework.marking.guard import EVENTS_FILE
from course_lib.homework.marking.limits import CRASHED, WORKER, Limits, Stop
from course_lib.homework.marking.scheme import MarkingScheme, Test
from course_lib.homework.marking.shown import Shown
from course_lib.homework.time_limits.clock import Clock

MAX_NOTES = 20
_ENDLESS_HINT = "Look for an endless loop, also one with a bare `except:` in it."


@dataclass(frozen=True)
class Doubt:
    """An exercise failed, for a reason that may not be the student's. The instructor decides."""

    work: str  # the id of the version
    reason: str


@dataclass
class Marks:
    outcomes: dict[str, Outcome] = field(default_factory=dict)  # only for notebooks handed in
    notes: list[str] = field(default_factory=list)
    doubts: dict[str, Doubt] = field(default_factory=dict)
    # What the guard noticed. It can name an instructor's files, so feedback never shows it.
    attempts: list[str] = field(default_factory=list)

    def points(self, tests: Mapping[str, Test], ids: Sequence[str]) -> float:
        passed = [i for i in ids if i in self.outcomes and self.outcomes[i].status == "passed"]
        return sum(tests[exercise].points for exercise in passed)


@dataclass
class _Tried:
    """One version, and how it did."""

    version: Version
    marks: Marks = field(default_factory=Marks)
    was_cut_short: bool = False  # Some of its code never ran, perhaps as the computer was slow.


def mark(
    contents: Contents, key: MarkingScheme, limits: Limits, cancel: Event
) -> tuple[Marks, dict[str, Version]]:
    """The marks, and for each exercise the version that counted: the best of those handed in."""
    all_tried = _Marking(contents, key, limits, cancel).run()
    marks, counted = Marks(notes=list(contents.notes)), {}
    for homework in dict.fromkeys(version.homework for version in contents.versions):
        versions = [tried for tried in all_tried if tried.version.homework == homework]
        versions.sort(key=lambda tried: -tried.marks.points(key.tests, list(key.tests)))
        files = {tried.version.file for tried in versions}
        if len(files) > 1:
            marks.notes.append(
                f"{homework} came in {len(files)} versions. Each exercise counts at its best."
            )
        for exercise in versions[0].marks.outcomes:
            best = max(versions, key=lambda tried: _rank(tried.marks.outcomes[exercise]))
            counted[exercise] = best.version
            marks.outcomes[exercise] = outcome = best.marks.outcomes[exercise]
            marks.notes += [f"{best.version.file}: {n}" for n in best.marks.notes[:MAX_NOTES]]
            if outcome.status in ("endless", "not marked"):
                marks.notes.append(f"{exercise}: {outcome.got or outcome.hint}")
            if outcome.status == "passed":
                continue
            if doubt := _doubt_about(exercise, versions, contents.shown):
                marks.doubts[exercise] = doubt
    for tried in all_tried:
        marks.attempts += [f"{tried.version.file}: {each}" for each in tried.marks.attempts]
    missing = {exercises()[e].notebook for e in key.assigned if e not in marks.outcomes}
    marks.notes += [f"{notebook}.ipynb is missing." for notebook in sorted(missing)]
    if "agent_md" in key.assigned and not contents.agent_mds:
        marks.notes.append(f"{AGENT_MD} is missing.")
    marks.notes = list(dict.fromkeys(marks.notes))
    marks.attempts = list(dict.fromkeys(marks.attempts))[:MAX_NOTES]
    return marks, counted


def _doubt_about(exercise: str, versions: list[_Tried], shown: Shown) -> Doubt | None:
    """For an exercise that failed in every version."""
    for tried in versions:
        outcome = tried.marks.outcomes[exercise]
        passed_submit = shown.get(tried.version.id, {}).get(exercise)
        if passed_submit is False:
            continue  # It failed on the student's own computer too.
        if passed_submit and not outcome.is_hidden_case:
            why = "It passed when the student ran `submit`."
        elif exercise in tried.version.saved_as_passed and not outcome.is_hidden_case:
            why = "The student's saved notebook shows it as passed."
        elif outcome.is_in_doubt or tried.was_cut_short:
            why = "The cause may be this computer or this Python."
        else:
            continue
        here = one_line(outcome.got or outcome.hint or outcome.status, 300)
        return Doubt(tried.version.id, f"{why} Here it fails: {here}")
    return None


def _rank(outcome: Outcome) -> int:
    return {"passed": 2, "not started": 0}.get(outcome.status, 1)


class _Marking:
    def __init__(self, contents: Contents, key: MarkingScheme, limits: Limits, cancel: Event) -> None:
        self._tried, self._key = [_Tried(version) for version in contents.versions], key
        self._limits, self._cancel, self._clock = limits, cancel, Clock()
        self._skip: dict[str, Any] = {}  # places where a worker died, with a test's outcome

    def run(self) -> list[_Tried]:
        todo = {
            number: [e.id for e in exercises_in(tried.version.homework) if e.id in self._key.tests]
            for number, tried in enumerate(self._tried)
        }
        self._work_through(dict(todo))
        for number, ids in todo.items():
            own = self._tried[number].marks
            for exercise in ids:  # The cause may have been another exercise, or a busy machine.
                if own.outcomes[exercise].timed_out and not self._time_is_up():
                    self._skip = {place: known for place, known in self._skip.items() if not known}
                    self._work_through({number: [exercise]})
            own.outcomes = {exercise: own.outcomes[exercise] for exercise in ids}
            own.notes = list(dict.fromkeys(own.notes))
        return self._tried

    def _time_is_up(self) -> bool:
        return self._clock.now() > self._limits.seconds_in_all

    def _work_through(self, todo: dict[int, list[str]]) -> None:
        while todo:
            events, stop = self._start_worker(todo)
            running = None
            for event in events:
                if "begin" in event:
                    running = event
                elif "finished" in event:
                    todo.pop(event["finished"])
                elif "attempt" in event:
                    if running:
                        self._record(event | {"at": running["begin"]})
                else:
                    self._record(event)
            if not todo:
                return
            if running is None or running["begin"] in self._skip or self._time_is_up():
                not_reached = Outcome("not marked", got=f"Not reached: the code {stop.reason}.")
                for number, ids in todo.items():
                    self._tried[number].was_cut_short = True
                    for exercise in ids:
                        self._tried[number].marks.outcomes.setdefault(exercise, not_reached)
                return
            self._leave_out(running, stop)

    def _leave_out(self, running: dict[str, Any], stop: Stop) -> None:
        if "exercise" in running:
            crashed = stop.reason == CRASHED
            outcome = Outcome(
                "not marked" if crashed else "endless",
                got=f"It {stop.reason}.",
                hint="" if crashed else _ENDLESS_HINT,
                timed_out=True,
                is_in_doubt=stop.is_in_doubt,
            )
            self._skip[running["begin"]] = asdict(outcome)
        else:
            self._skip[running["begin"]] = None
            problem = f"{stop.reason}, and was left out"
            self._record({"at": running["begin"], "problem": problem, "doubt": stop.is_in_doubt})

    def _record(self, event: dict[str, Any]) -> None:
        if "outcome" in event:
            outcomes = self._tried[event["version"]].marks.outcomes
            if outcomes.get(event["exercise"]) != Outcome("passed"):
                outcomes[event["exercise"]] = Outcome(**event["outcome"])
            return
        number, _, place = event["at"].partition("#")[0].partition("/")
        tried = self._tried[int(number)]
        if "attempt" in event:
            tried.marks.attempts.append(f"{place} {event['attempt']}.")
        else:
            tried.marks.notes.append(f"{place} {event['problem']}.")
        if event.get("doubt"):  # It may have been an import that every answer needs.
            tried.was_cut_short = True

    def _start_worker(self, todo: dict[int, list[str]]) -> tuple[list[dict[str, Any]], Stop]:
        versions = [
            {
                "number": number,
                "cells": self._tried[number].version.cells,
                "tests": {exercise: self._key.tests[exercise].code for exercise in ids},
            }
            for number, ids in todo.items()
        ]
        job = {"versions": versions, "skip": self._skip, "seconds": self._limits.seconds / 4}
        job |= {"has_secrets": self._key.has_hidden_cases, "own_checks": self._key.own_checks}
        with TemporaryDirectory(prefix="course-grading-", ignore_cleanup_errors=True) as name:
            folder = Path(name).resolve()
            for number in todo:
                write_files(self._tried[number].version.files, folder / "given" / str(number))
            write_files({"job.json": json.dumps(job).encode(), EVENTS_FILE: b""}, folder)
            stop = self._run_in(folder)
            return events_in(folder), stop

    def _run_in(self, folder: Path) -> Stop:
        if IN_BROWSER:
            import_module(WORKER).run_here(folder)  # by name, as it is a program that imports us
            return Stop(CRASHED)
        from course_lib.homework.marking.process import run_worker

        return run_worker(folder, self._limits, self._clock, self._cancel)
