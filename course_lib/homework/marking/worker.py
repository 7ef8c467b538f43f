"""The process in which one submission runs: `python -m ... FOLDER SUPERVISOR SECONDS`.

It reads job.json, and appends a line to events.jsonl before and after each piece of work. So if
it has to be killed, the supervisor knows what was running, and keeps all that had finished.
"""

import ast
import builtins
import json
import linecache
import os
import re
import shutil
import sys
from collections.abc import Iterable
from contextlib import chdir
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

from course_lib import homework
from course_lib.browser import NotInBrowser
from course_lib.homework.case_runner import Namespace, Outcome, judge
from course_lib.homework.catalogue import find, use_own_checks
from course_lib.homework.exercise import Cases
from course_lib.homework.marking.guard import EVENTS_FILE, OWN_FOLDER
from course_lib.homework.notebook import CheckFailed, require
from course_lib.homework.project.files import FOLDER
from course_lib.homework.time_limits.watchdog import Endless, Printed, WaitedTooLong, run_guarded

SLOW_CASES = 3  # An exercise has time for so many of them.


def _nothing(*args: object, **kwargs: object) -> None:
    pass


class _Shell:
    """Stands in for IPython. `%pip` and `!` lines do nothing, but timed code still runs."""

    system = getoutput = staticmethod(_nothing)

    def __init__(self, names: Namespace) -> None:
        self._names = names

    def run_line_magic(self, magic: str, line: str, cell: str | None = None) -> None:
        if magic in ("time", "capture"):
            exec(compile(_parse(line if cell is None else cell), "<cell>", "exec"), self._names)

    run_cell_magic = run_line_magic


def _parse(source: str) -> ast.Module:
    try:
        return ast.parse(source)
    except SyntaxError:
        from IPython.core.inputtransformer2 import TransformerManager  # slow, and rarely needed

        return ast.parse(TransformerManager().transform_cell(source))  # type: ignore[no-untyped-call]


def _require_openly(exercise_id: str, hidden: Cases | None = None) -> None:
    """For the author of the hidden cases, who needs to see what went wrong in one."""
    exercise = find(exercise_id)
    more = {f"hidden case {label}": values for label, values in (hidden or {}).items()}
    outcome = judge(replace(exercise, cases={**exercise.cases, **more}), sys._getframe(1).f_globals)
    if outcome.status != "passed":
        raise CheckFailed(outcome)


def _outcome_of(test: str, names: Namespace, has_secrets: bool) -> Outcome:
    homework.require = require if has_secrets else _require_openly
    try:
        exec(test, {**names, "__builtins__": builtins})
    except CheckFailed as failure:
        return failure.outcome
    except BaseException:  # a plain assert that a teacher added, whose text could tell too much
        hint = "Read the task once more."
        return Outcome("not yet", "a hidden case", hint=hint, is_hidden_case=True)
    return Outcome("passed")


class _Notebook:
    """A notebook's names, and which of them each one may depend on."""

    def __init__(self) -> None:
        module = sys.modules["notebook_of_student"] = ModuleType("notebook_of_student")
        self.names = vars(module)
        self.names.update(display=_nothing, get_ipython=partial(_Shell, self.names))
        self._before = dict(self.names)
        self._mentions: dict[str, frozenset[str]] = {}

    def changed_by(self, source: str) -> set[str]:
        """The names that got a new value in the cell that has just run."""
        before, self._before = self._before, dict(self.names)
        changed = {n for n, value in self.names.items() if before.get(n, before) is not value}
        self._mentions |= dict.fromkeys(changed, frozenset(re.findall(r"\w+", source)))
        return changed

    def behind(self, needs: Iterable[str]) -> set[str]:
        found, new = set[str](), set(needs)
        while new:
            found |= new
            new = {other for name in new for other in self._mentions.get(name, ())} - found
        return found


class Worker:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._job = json.loads((folder / "job.json").read_bytes())
        self._events = (folder / EVENTS_FILE).open("a", encoding="utf-8", buffering=1)
        self._has_seen_secrets = False
        self._slowest_case = 0.0  # the seconds that a case may take, if more than usual

    def run(self) -> None:
        use_own_checks(self._job["own_checks"])
        for name in ("check", "hint", "score", "submit"):
            setattr(homework, name, _nothing)
        for version in self._job["versions"]:
            self._run_notebook(**version)
            self._report(finished=version["number"])

    def _run_notebook(self, number: int, cells: list[str], tests: dict[str, str]) -> None:
        """An answer is tried whenever it or a helper of it changes, and at the end.

        So it counts if a check cell anywhere would have been green, with or without that cell.
        """
        notebook, hung, self._has_seen_secrets = _Notebook(), set[str](), False
        self._slowest_case = max([0, *(find(exercise).seconds or 0 for exercise in tests)])
        self._restore_files(number)

        def test(exercise: str, after: int) -> None:
            outcome = self._test(number, exercise, after, tests[exercise], notebook.names)
            if outcome.timed_out:
                hung.add(exercise)
            else:
                hung.discard(exercise)
            if outcome.status == "passed":
                del tests[exercise]

        for index, source in enumerate(cells, start=1):
            self._run_cell(f"{number}/code cell {index}", source, notebook.names)
            changed = notebook.changed_by(source)
            functions = {name for name in changed if callable(notebook.names[name])}
            for exercise in list(tests):
                needs, news = find(exercise).needs, functions if exercise in hung else changed
                if set(needs) <= notebook.names.keys() and news & notebook.behind(needs):
                    test(exercise, index)
        for exercise in [name for name in tests if name not in hung]:
            test(exercise, len(cells) + 1)

    def _restore_files(self, number: int) -> None:
        """A cell may have left the folder, or saved over a file that was handed in."""
        given = self._folder / "given" / str(number)
        work = self._folder / OWN_FOLDER / "work" / str(number)
        shutil.rmtree(work / FOLDER, ignore_errors=True)
        shutil.copytree(given, work, dirs_exist_ok=True)
        os.chdir(work)

    def _run_cell(self, cell: str, source: str, names: Namespace) -> None:
        self._begin(cell)
        try:
            statements = [] if cell in self._job["skip"] else _parse(source).body
        except (SyntaxError, ValueError, RecursionError) as error:
            return self._report(at=cell, problem=f"has a syntax error: {error}")
        linecache.cache[cell] = (len(source), None, source.splitlines(keepends=True), cell)
        # One statement at a time, so that a bad line costs no function beside it.
        for index, statement in enumerate(statements):
            place = f"{cell}, line {statement.lineno}#{index}"
            if place in self._job["skip"]:
                continue
            self._begin(place)
            try:
                code = compile(ast.Module([statement], []), cell, "exec")
                seconds = max(self._job["seconds"], self._slowest_case)
                run_guarded(partial(exec, code, names), Printed(), seconds)
            except Endless as stop:
                doubt = isinstance(stop, WaitedTooLong)
                self._report(at=place, problem="did not end, and was stopped", doubt=doubt)
            except (NotImplementedError, NotInBrowser):
                pass
            except BaseException as error:
                # An answer may have kept a hidden case's values, and the message may hold them.
                may_tell = self._has_seen_secrets and not isinstance(error, NameError | ImportError)
                message = "" if may_tell else f": {error!s:.120}"
                self._report(at=place, problem=f"raised {type(error).__name__}{message}")

    def _test(self, number: int, exercise: str, after: int, code: str, names: Namespace) -> Outcome:
        place = f"{number}/{exercise}#{after}"
        if place in self._job["skip"]:
            outcome = Outcome(**self._job["skip"][place])
        else:
            self._begin(place, exercise=exercise)
            self._restore_files(number)
            outcome = replace(_outcome_of(code, names, self._job["has_secrets"]), run=None)
            self._has_seen_secrets = self._job["has_secrets"]
        self._report(version=number, exercise=exercise, outcome=asdict(outcome))
        return outcome

    def _begin(self, place: str, **more: str) -> None:
        self._report(begin=place, extra_seconds=SLOW_CASES * self._slowest_case, **more)

    def _report(self, **event: Any) -> None:
        self._events.write(json.dumps(event) + "\n")


def run_here(folder: Path) -> None:
    """For a browser, which has no other process. The kernel is left as it was."""
    from unittest.mock import patch

    from IPython.utils.capture import capture_output

    with patch.dict(vars(homework)), chdir(folder), capture_output():
        Worker(folder).run()


if __name__ == "__main__":
    from course_lib.homework.marking.lifeline import die_with

    if not getattr(sys.modules.get("sitecustomize"), "IS_ON", False):
        sys.exit("The guard is not on, so no code was run.")
    die_with(int(sys.argv[2]), float(sys.argv[3]))
    Worker(Path(sys.argv[1])).run()
    os._exit(0)  # A thread that the student left running must not keep us alive.
