"""An expected failure shows in a few lines, in a terminal and in a notebook."""

import subprocess
import sys

import nbformat
import pytest
from imitations import error
from nbclient import NotebookClient
from support import calling

SCRIPT = """from course_lib import *
def stop():
    raise KeyboardInterrupt
agent = ToolLoopAgent(get_model(), tools=[stop])
agent.generate("Go")
"""
COSTLY = {**calling("nothing"), "usage": {"total_tokens": 600_000}}
CASES = {
    "key": (
        [calling("nothing"), error("No \x1b[2J", 401)],
        "AuthenticationError: The server wants",
    ),
    "server": ([calling("nothing"), *[error("Oh", 503)] * 3], "InternalServerError: The server is"),
    "limit": (
        [calling("nothing"), error("Retry in 999s", 429)],
        "RateLimitError: You have reached",
    ),
    "fuse": ([COSTLY], "TokenFuseError: The token fuse"),
    "interrupt": ([calling("stop")], "KeyboardInterrupt: You stopped it."),
}


def assert_is_short_error(lines, start):
    assert lines[0].startswith(start)
    assert len(lines) <= 5
    assert lines[-2] == 'It happened at line 5: agent.generate("Go")'
    assert lines[-1].startswith("The run so far is in your agent's last_run (1 step,")
    assert "\x1b" not in "".join(lines)


def in_a_terminal(folder, script):
    (folder / "mine.py").write_text(script, encoding="utf-8")
    done = subprocess.run([sys.executable, "mine.py"], cwd=folder, capture_output=True, text=True)
    assert done.returncode != 0
    return done.stderr.splitlines()


@pytest.mark.parametrize("case", CASES)
def test_in_a_terminal(real, tmp_path, case):
    answers, start = CASES[case]
    real.play(*answers)
    assert_is_short_error(in_a_terminal(tmp_path, SCRIPT), start)


def test_in_a_notebook(real):
    cases = [CASES[name] for name in ("key", "interrupt", "fuse")]
    all_answers = []
    for answers, _ in cases:
        all_answers += answers
    real.play(*all_answers)
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(SCRIPT) for _ in cases])
    NotebookClient(notebook, allow_errors=True).execute()
    for cell, (_, start) in zip(notebook.cells, cases, strict=True):
        assert_is_short_error(cell.outputs[-1].traceback, start)


def test_a_bug_of_your_own_keeps_its_traceback(tmp_path):
    caught = "from course_lib import *\ntry: get_model('x')\nexcept ValueError: pass\n1 / 0"
    assert in_a_terminal(tmp_path, caught)[0] == "Traceback (most recent call last):"


def test_the_command_saves_the_run_so_far(real, tmp_path, monkeypatch):
    from typer.testing import CliRunner

    from course_lib import load_run
    from course_lib.cli import app

    monkeypatch.setattr("course_lib.research.store.default_file", lambda: tmp_path / "reports.db")
    real.play(*CASES["key"][0])
    result = CliRunner().invoke(app, ["research", "Why?"])
    assert result.exit_code == 1
    assert len(result.stderr.splitlines()) == 2
    assert str(tmp_path / "last_run.json") in result.stderr
    assert len(load_run(tmp_path / "last_run.json").steps) == 1
