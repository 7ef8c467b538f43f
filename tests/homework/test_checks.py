"""What a student meets in a notebook."""

import builtins
import importlib
import linecache
import sys

import pytest

from course_lib import homework
from course_lib.homework import notebook
from course_lib.homework.case_runner import Outcome
from course_lib.homework.feedback import outcome_card
from course_lib.homework.time_limits import watchdog

RIGHT = """
def which_limit(step, spent, cap, budget):
    rules = {"budget": spent > budget, "cap": step >= cap, "wrap up": spent >= 0.8 * budget}
    return next((name for name in rules if rules[name]), "go on")
"""


@pytest.fixture
def run_cell(capsys):
    names = {"__name__": "student", **{name: getattr(homework, name) for name in homework.__all__}}

    def run(source):
        linecache.cache["<cell>"] = (1, None, source.splitlines(keepends=True), "<cell>")
        exec(compile(source, "<cell>", "exec"), names)
        return capsys.readouterr().out

    return run


@pytest.mark.parametrize(
    ("body", "feedback"),
    [
        ("while True: pass", "endless loop"),
        ("while True: print('x' * 1000)", "endless loop"),
        ("return input()", "nobody can answer input()"),
        ("raise SystemExit", "Leave the function with `return`"),
        ("return which_limit()", "RecursionError"),
        ("return 1 + which_limit(*args)", "calls itself without end"),
        ("return stpe", "in which_limit, line 2: return stpe"),
        ("step += 1", "hint: That variable is read before this function has given it a value."),
        ("return 'cap'", "case: step 2 of 5, 300 of 1,000 tokens\n  expected: the result: 'go on'"),
    ],
)
def test_a_check_explains_and_never_raises(run_cell, body, feedback):
    shown = run_cell(f"def which_limit(*args):\n    {body}\ncheck('limits')")
    assert feedback in shown
    assert len(shown) < 500
    assert "limits: passed" in run_cell(f"{RIGHT}\ncheck('limits')")


def test_a_loop_that_catches_the_stop_gets_a_warning(run_cell):
    catches_everything = """
def which_limit(*args):
    for _ in range(5):
        try:
            while True:
                abs(0)
        except:
            pass
check("limits")
"""
    assert "Restart Kernel" in run_cell(catches_everything)


@pytest.mark.parametrize(
    "importing",
    ["import slow_to_load", "import importlib\nimportlib.import_module('slow_to_load')"],
)
def test_a_slow_import_is_not_stopped_and_the_loop_after_it_is(tmp_path, monkeypatch, importing):
    slow = "import time\nfor _ in range(100): time.sleep(0.015)\nis_loaded = True"
    (tmp_path / "slow_to_load.py").write_text(slow, encoding="utf-8")
    monkeypatch.syspath_prepend(tmp_path)
    job = f"{importing}\nwhile True: abs(0)"
    with pytest.raises(watchdog.TimeIsUp):
        watchdog.run_guarded(lambda: exec(job), watchdog.Printed(), seconds=0.2)
    assert sys.modules.pop("slow_to_load").is_loaded


@pytest.mark.parametrize("module", ["json", "no_such_module"])
def test_a_loop_that_only_imports_is_stopped_and_importing_is_restored(module):
    import_statement = builtins.__import__
    import_module = importlib.import_module
    job = f"while True:\n    try: import {module}\n    except ImportError: pass"
    with pytest.raises(watchdog.TimeIsUp):
        watchdog.run_guarded(lambda: exec(job), watchdog.Printed(), seconds=0.2)
    assert builtins.__import__ is import_statement
    assert importlib.import_module is import_module


def test_a_failure_of_the_time_limit_is_shown(monkeypatch, capsys):
    def broken_clock():
        raise OSError("no clock")

    monkeypatch.setattr(watchdog, "Clock", broken_clock)
    watchdog.run_guarded(lambda: None, watchdog.Printed())
    shown = capsys.readouterr().out
    assert watchdog.WATCHER_FAILED in shown
    assert "OSError: no clock" in shown


def test_a_check_works_in_the_notebooks_folder_after_a_cell_has_left_it(
    run_cell, tmp_path, monkeypatch
):
    (tmp_path / "exercises").mkdir()
    (tmp_path / "exercises/answer.py").write_text(RIGHT, encoding="utf-8")
    monkeypatch.setattr(notebook, "_NOTEBOOKS_FOLDER", tmp_path / "exercises")
    monkeypatch.chdir(tmp_path)
    reads_a_file = """
from pathlib import Path
get_ipython = object()
def which_limit(*args):
    names = {}
    exec(Path("answer.py").read_text(encoding="utf-8"), names)
    return names["which_limit"](*args)
check("limits")
"""
    assert "limits: passed" in run_cell(reads_a_file)
    assert tmp_path.samefile(".")


@pytest.mark.skipif(sys.version_info >= (3, 12), reason="It crashes Python 3.11 only.")
def test_the_watcher_reads_no_stack_of_another_thread(run_cell, monkeypatch):
    looks = []

    def walk_stack(frame):
        looks.append(frame)
        return []

    monkeypatch.setattr(watchdog.traceback, "walk_stack", walk_stack)
    assert "endless" in run_cell("def which_limit(*args):\n  while True: pass\ncheck('limits')")
    assert looks == []


def test_missing_answers_and_misspelt_names(run_cell):
    assert "not started\n  hint: `which_limit` is not defined" in run_cell("check('limits')")
    assert "Did you mean 'limits'" in run_cell("check('limit')")


def test_hints_come_in_stages(run_cell):
    assert "2." not in run_cell("hint('fit')")
    second = run_cell("hint('fit')")
    assert "2." in second
    assert "3." not in second


def test_the_score(run_cell):
    shown = run_cell(f"{RIGHT}\nscore('hw03_step_cap_and_budget')")
    assert "2 of 11 points" in shown
    assert "cap: not started" in shown


def test_a_hidden_check_raises_and_does_not_show_its_case(run_cell):
    with pytest.raises(AssertionError, match="hidden case") as failure:
        run_cell(
            RIGHT + "require('limits', {'secret': {'values': (1, 77, 9, 99), 'limit': 'cap'}})"
        )
    assert "77" not in str(failure.value)
    assert "secret" not in str(failure.value)


def test_a_hint_shows_its_code_as_code_and_a_value_stays_as_it_is():
    card = outcome_card("cap", Outcome("not yet", got="`raw`", hint="Try `a <b> c`, or `this."))
    assert "Try <code>a &lt;b&gt; c</code>, or `this." in card
    assert "`raw`" in card
