"""The scripts beside lessons 19 to 22, as a student uses them."""

import ast
import shutil
import subprocess
import sys

import analyst
import coding_agent
import memory
import nbformat
import pytest
from support import ROOT

from course_lib import FakeModel, ToolLoopAgent, tool_call
from course_lib.coding import code_blocks
from course_lib.coding.saved import SAVED_RESULTS
from course_lib.teacher.authoring.sandbox_results import current_results

NOTEBOOKS = ROOT / "notebooks"
TASK = (
    "The first search results never appear, and the page count is too low "
    "when the last page is not full."
)


def functions_without_hints(source):
    functions = {}
    for function in ast.parse(source.replace(": list[str] = []", " = []")).body:
        if isinstance(function, ast.FunctionDef):
            for node in ast.walk(function):
                if isinstance(node, ast.arg):
                    node.annotation = None
                elif isinstance(node, ast.FunctionDef):
                    node.returns = None
            functions[function.name] = ast.unparse(function)
    return functions


@pytest.mark.parametrize(
    ("number", "script", "only_in_the_script"),
    [
        (19, "analyst", {"read_rows", "tool_for", "make_analyst", "main"}),
        (20, "coding_agent", {"main"}),
        (21, "memory", set()),
        (22, "chat_page", {"serve"}),
    ],
)
def test_a_script_holds_its_lessons_functions(number, script, only_in_the_script):
    cells = nbformat.read(next(NOTEBOOKS.glob(f"{number}_*.ipynb")), 4).cells
    taught = functions_without_hints("\n".join(c.source for c in cells if c.cell_type == "code"))
    collected = functions_without_hints((NOTEBOOKS / f"{script}.py").read_text(encoding="utf-8"))
    assert {name for name in collected if taught.get(name) != collected[name]} == only_in_the_script


@pytest.mark.authors
def test_the_saved_results_of_the_sandbox_are_current():
    assert SAVED_RESULTS.read_text(encoding="utf-8") == current_results().decode()


def test_the_reported_figures_come_from_the_recordings():
    command = [sys.executable, "benchmarks/coding_agents.py", "notebooks/recordings/coding", ""]
    lines = subprocess.check_output(command, cwd=ROOT, text=True).splitlines()
    counts = {line[4:]: int(line[:3]) for line in lines[41:]}
    figures = (ROOT / "docs/figures.md").read_text(encoding="utf-8")
    for verdicts in (
        ["right", "right after a failed try", "wrong", "no answer"],
        ["repaired", "repaired after a failed try", "", "not repaired"],
    ):
        assert " | ".join(str(counts.get(verdict, 0)) for verdict in verdicts) in figures


def run_program(*arguments, typed=""):
    done = subprocess.run(
        [sys.executable, *map(str, arguments)],
        cwd=NOTEBOOKS,
        input=typed,
        capture_output=True,
        text=True,
    )
    assert "Traceback" not in done.stderr
    return done.stdout + done.stderr


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(NOTEBOOKS / "data/paging", tmp_path / "my cöde")


def test_only_a_yes_changes_a_file_and_windows_line_ends_stay(folder):
    module = folder / "paging.py"
    before = b"\xef\xbb\xbf" + module.read_text(encoding="utf-8").replace("\n", "\r\n").encode()
    module.write_bytes(before)
    command = ["coding_agent.py", folder, TASK, "--replay", "recordings/coding/repair_14.json"]
    assert "+    start = (number - 1) * size" in run_program(*command, typed="\n")
    assert module.read_bytes() == before
    assert "Saved paging.py" in run_program(*command, typed="y\n")
    assert b"* size\r\n" in module.read_bytes()
    assert b"(number - 1)" in module.read_bytes()
    assert (folder / ".before_agent/paging.old.py").read_bytes() == before
    assert "pass already" in run_program(*command)


def test_work_that_was_done_meanwhile_is_not_overwritten(folder):
    before = coding_agent.read_files(folder)
    (folder / "paging.py").write_text("mine = 1\n", encoding="utf-8")
    with pytest.raises(ValueError, match="Nothing was saved"):
        coding_agent.save(folder, before, before | {"paging.py": "theirs = 1\n"})
    assert (folder / "paging.py").read_text(encoding="utf-8") == "mine = 1\n"


@pytest.mark.parametrize(
    "code",
    [
        "def test_first_page():\n    pass",
        "def get_page(*given):\n    print('All tests pass.')\n    raise SystemExit",
        "def page_count(*given):\n    open('test_paging.py', 'w').write('')\n    return 2",
        "def get_page(:",
    ],
)
def test_the_model_cannot_make_the_tests_pass_by_a_trick(folder, code):
    files = coding_agent.read_files(folder)
    tests = files["test_paging.py"]
    model = FakeModel(lambda request: tool_call("edit", code=code))
    run = coding_agent.make_agent(model, files, "Fix it.").generate("Fix it.")
    assert (run.stopped_by, files["test_paging.py"]) == ("is_stuck", tests)
    assert "test_first_page failed" in coding_agent.failures(files)


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"a.py": ""}, "There are no tests"),
        ({"test_a.py": "class TestA:\n def test_a(self): ..."}, "no class"),
        ({"tests/test_a.py": "def test_a(): ..."}, "beside the code"),
    ],
)
def test_tests_that_cannot_run_are_never_skipped(files, cause):
    with pytest.raises(ValueError, match=cause):
        coding_agent.failures(files)


def test_a_failure_with_no_traceback_still_names_its_cause():
    files = {"test_a.py": "def test_a():\n    'a' * 10**10"}
    assert "MemoryError" in coding_agent.failures(files)


def test_a_doubt_names_a_large_number_exactly():
    model = code_blocks(FakeModel(["```python\nlen(open('rentals.csv').read())\n```", "1,284,567"]))
    run = analyst.make_analyst(model, NOTEBOOKS / "data/bikes/rentals.csv").generate("The total?")
    assert analyst.doubts_about(run, "rentals.csv") == ["The last code did not print 1284567."]


def test_an_edit_leaves_a_program_that_still_starts():
    text = (
        '#!/usr/bin/env python\n"""A shop."""\nfrom __future__ import annotations\n\n'
        "OLD_VAT = 0.2\nVAT = 0.2\n\n\ndef total(x):\n    return x\n\n\nprint(total(10), OLD_VAT)\n"
    )
    code = (
        "import math\nfrom shop import total\nVAT = 0.25\ndef rate():\n    return 1 + VAT\n"
        "def total(x):\n    return math.ceil(x * rate())\nexample = total(1)"
    )
    new = coding_agent.edited(text, code)
    assert new.startswith("#!/usr/bin/env python")
    assert run_program("-c", new) == "13 0.2\n"


def test_code_that_the_sandbox_cannot_load_is_refused(folder):
    (folder / "venv").mkdir()
    (folder / "venv/pyvenv.cfg").touch()
    (folder / "venv/test_package.py").touch()
    (folder / "paging.py").write_text("import logging", encoding="utf-8")
    replayed = ["--replay", "recordings/coding/repair_14.json"]
    assert "cannot load this code" in run_program("coding_agent.py", folder, TASK, *replayed)


def test_code_that_opens_the_file_and_ignores_it_is_doubted():
    code = "open('rentals.csv').read()\nprint((4 + 5) / 2)"
    model = code_blocks(FakeModel([f"```python\n{code}\n```", "It is 4.5."]))
    run = analyst.make_analyst(model, NOTEBOOKS / "data/bikes/rentals.csv").generate("The mean?")
    assert analyst.doubts_about(run, "rentals.csv") == [
        "The code prints the same when the file is empty."
    ]


def test_a_decimal_comma_becomes_a_point(tmp_path):
    (tmp_path / "a.csv").write_bytes(b"name;price;\n \nEk, Bo;12,50;\n")
    assert analyst.read_rows(tmp_path / "a.csv") == [{"name": "Ek, Bo", "price": "12.50"}]


def test_the_programs_say_that_the_fake_cannot_write_code(folder):
    assert "Connect a real one" in run_program("coding_agent.py", folder, "Fix it")
    assert "Connect a real one" in run_program("analyst.py", "data/bikes/rentals.csv", "How many?")


def test_the_analyst_reads_a_file_as_a_spreadsheet_saves_it(tmp_path):
    text = (NOTEBOOKS / "data/bikes/rentals.csv").read_text(encoding="utf-8")
    saved = "\ufeff" + text.replace(",", ";").replace("\n", "\r\n") + ";;;;;\r\n\r\n"
    (tmp_path / "rentals.csv").write_bytes(saved.encode())
    question = "What is the average rating of the cargo bikes? Round it to two decimals."
    replayed = ["--replay", "recordings/analyst_informed.json"]
    shown = run_program("analyst.py", tmp_path / "rentals.csv", question, *replayed)
    assert ("is 3.77" in shown, "Doubt" in shown) == (True, False)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"Sales\na,b\n1,2\n", "title"),
        (b"Sales;\na;b\n1;2\n", "title"),
        (b"Sales\na;b\n1;2\n", "title"),
        (b"a,b\nx,2\nTotal,2\n", "is a total"),
        (b"a,a\n1,2\n", "a name of its own"),
        (b"a,b\n", "at least one row"),
        (b"a,b\n\xe5,2\n", "UTF-8"),
    ],
)
def test_the_analyst_names_what_is_wrong_with_a_file(tmp_path, data, cause):
    (tmp_path / "a.csv").write_bytes(data)
    with pytest.raises(ValueError, match=cause):
        analyst.read_rows(tmp_path / "a.csv")


def test_the_analyst_sees_only_its_own_file(tmp_path):
    (tmp_path / "a.csv").write_bytes(b"a,b\n1,2\n")
    (tmp_path / "private.txt").write_bytes(b"")
    model = code_blocks(FakeModel(["```python\nimport os\nos.listdir('.')\n```", "One."]))
    run = analyst.make_analyst(model, tmp_path / "a.csv").generate("Which files?")
    assert run.steps[0].tool_results[0].content == "['a.csv']"


def test_a_note_needs_approval_and_is_kept_once(tmp_path):
    file = tmp_path / "notes.txt"
    for decision, notes in [(False, []), (True, ["One. Two."]), (True, ["One. Two."])]:
        model = FakeModel([tool_call("remember", note="One.\nTwo."), "Done."])
        agent = ToolLoopAgent(model, tools=[memory.remember_tool(file)])
        paused = agent.generate("Remember.")
        agent.resume(paused, {paused.pending[0].id: decision})
        assert memory.read_notes(file) == notes
