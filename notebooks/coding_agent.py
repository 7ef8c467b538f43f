"""A small coding agent, from lesson 20. It repairs the Python in a folder until the tests pass."""

import argparse
import ast
import difflib
import re
import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from openai import OpenAIError

from course_lib import Step, StepOverrides, ToolLoopAgent, get_model, replay, step_count_is
from course_lib.agent.log import printable
from course_lib.agent.prepare import StepContext
from course_lib.coding import code_blocks, python_tool, read_folder
from course_lib.files import decode_text, keep_copy, write_files, write_whole
from course_lib.models.types import Model

Files = dict[str, str]  # the text of each file, by its name
INSTRUCTIONS = "You repair Python code, so that it does what its docstrings say. Be brief."


def read_files(folder: Path) -> Files:
    found = sorted(read_folder(folder).items())
    kinds = (".py", ".csv", ".json", ".txt")
    return {name: decode_text(data, name) for name, data in found if name.endswith(kinds)}


def is_test(name: str) -> bool:
    return Path(name).match("test_*.py") or Path(name).match("*_test.py")


def editable(files: Files) -> list[str]:
    return [name for name in files if name.endswith(".py") and not is_test(name)]


def tests_in(files: Files) -> list[tuple[str, str]]:
    tests = []
    for name in filter(is_test, files):
        for node in ast.parse(files[name], name).body:
            if isinstance(node, ast.ClassDef | ast.AsyncFunctionDef) or "/" in name:
                raise ValueError(f"{name} must be beside the code, and have no class or async.")
            if isinstance(node, ast.FunctionDef) and node.name.startswith("test"):
                tests.append((name.removesuffix(".py"), node.name))
    if not tests:
        raise ValueError("There are no tests. Write `def test_it():` in a file named test_it.py.")
    return tests


def failures(files: Files) -> str:
    """Run each test in a sandbox of its own. The text is empty if they all pass."""
    lines = []
    with TemporaryDirectory() as folder:
        write_files({name: text.encode() for name, text in files.items()}, Path(folder))
        for module, test in tests_in(files):
            error = python_tool(folder)(f"from {module} import {test}\n{test}()").error
            if error:
                error_lines = error.splitlines()
                # A traceback's first three lines are about our own call. A timeout has only one.
                cause = error_lines[3:] or error_lines
                lines += [f"{test} failed:", *cause[-5:]]
    return "\n".join(lines)


def first_line_of(node: ast.stmt) -> int:
    return min(part.lineno for part in [node, *getattr(node, "decorator_list", [])])


def parts_of(text: str) -> dict[str, str]:
    """The text of each function, class and CONSTANT, by its name."""
    parts = {}
    for node in ast.parse(text).body:
        source = "\n".join(text.split("\n")[first_line_of(node) - 1 : node.end_lineno])
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            parts[node.name] = source
        elif isinstance(node, ast.Assign) and ast.unparse(node.targets[0]).isupper():
            parts[ast.unparse(node.targets[0])] = source
    return parts


def with_imports(text: str, code: str) -> str:
    """The text, with the new imports of `code` after its own imports."""
    lines = text.split("\n")
    own_names = set(parts_of(text))  # A file must not import these from itself.
    imports = [line for line in code.split("\n") if line.startswith(("import ", "from "))]
    new = [line for line in imports if line not in lines and not own_names & set(line.split())]
    opening = ast.Import | ast.ImportFrom | ast.Expr  # A docstring is an Expr.
    start = min(first_line_of(n) for n in ast.parse(text).body if not isinstance(n, opening))
    return "\n".join([*lines[: start - 1], *new, "", *lines[start - 1 :]]) if new else text


def edited(text: str, code: str) -> str:
    """The text with its parts replaced by those in `code`. New parts go before the first one."""
    old, new = parts_of(text), parts_of(code)
    additions = "".join(f"{new[name]}\n\n\n" for name in new if name not in old)
    text = f"\n{text}\n"  # so that we can look for whole lines
    for name in old:
        if name in new:
            text = text.replace(f"\n{old[name]}\n", f"\n{additions}{new[name]}\n", 1)
            additions = ""
    return with_imports(text[1:-1], code)


def tools_for(files: Files) -> list[Callable[..., str]]:
    def list_files() -> str:
        """List the files."""
        return "\n".join(files)

    def read_file(name: str) -> str:
        """Show a file."""
        return files[name]

    def run_tests() -> str:
        """Run the tests."""
        return failures(files) or "All tests pass."

    def edit(code: str) -> str:
        """Its functions replace those of the same names in the files, and then the tests run."""
        new = set(parts_of(code))
        names = [name for name in editable(files) if new & set(parts_of(files[name]))]
        if len(names) != 1:
            raise ValueError("Send whole functions or classes of one file that is not a test.")
        files[names[0]] = edited(files[names[0]], code)
        return run_tests()

    return [list_files, read_file, run_tests, edit]


def briefing(files: Files, task: str) -> str:
    """The first message. It holds the code too, unless that is long."""
    code = "\n".join(f"{name}:\n```python\n{files[name]}```" for name in editable(files))
    shown = code if len(code) < 6_000 else f"The files are: {', '.join(files)}"
    request = "First explain the bug in two sentences. Then write the corrected function."
    return f"{shown}\n\n{failures(files)}\n\n{task}\n{request}"


def times_repeated(steps: list[Step]) -> int:
    """How many steps have had the same results as the newest one."""
    results = [[result.content for result in step.tool_results] for step in steps]
    return results.count(results[-1]) if results else 0


def make_agent(model: Model, files: Files, task: str) -> ToolLoopAgent:
    def tests_pass(steps: list[Step]) -> bool:
        return not failures(files)

    def is_stuck(steps: list[Step]) -> bool:
        return times_repeated(steps) >= 3

    def start_again(context: StepContext) -> StepOverrides | None:
        if times_repeated(context.steps) < 2:
            return None
        advice = "This code is still wrong. Write the function in a different way."
        message = {"role": "user", "content": briefing(files, f"{task}\n{advice}")}
        return StepOverrides(messages=[message])

    return ToolLoopAgent(
        model,
        instructions=INSTRUCTIONS,
        tools=tools_for(files),
        stop_when=[tests_pass, is_stuck, step_count_is(6)],
        token_budget=50_000,
        prepare_step=start_again,
    )


def diff(before: Files, after: Files) -> str:
    lines: list[str] = []
    for name in before:
        old, new = before[name].splitlines(), after[name].splitlines()
        lines += difflib.unified_diff(old, new, name, name, lineterm="")
    return "\n".join(lines)


def save(folder: Path, before: Files, after: Files) -> None:
    if read_files(folder) != before:
        raise ValueError("The files were changed while the agent worked. Nothing was saved.")
    for name in [name for name in before if after[name] != before[name]]:
        backup = keep_copy(folder / name, "old", folder / ".before_agent")
        ending = "\r\n" if b"\r\n" in backup.read_bytes() else "\n"
        write_whole(folder / name, after[name].replace("\n", ending).encode())
        print(f"Saved {name}. The old file is {backup.relative_to(folder).as_posix()}.")


def main() -> str | None:
    """Returns why nothing was saved, or None if all is well."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("task", help="what is wrong, in a sentence")
    parser.add_argument("--replay", metavar="RUN", help="a saved run, in place of a model")
    given = parser.parse_args()
    if not given.replay and get_model().source == "fake":
        return "The fake model cannot write code. Connect a real one, as in lesson 09."

    before = read_files(given.folder)
    files = dict(before)
    errors = failures(files)
    print(printable(errors))
    if not errors:
        return "All tests pass already. Add a test that shows the fault."
    if re.search("ModuleNotFoundError|NotImplementedError.*monty|SyntaxError", errors):
        return "The sandbox cannot load this code. See the error above, and lesson 20's limits."
    model = replay(given.replay) if given.replay else code_blocks(get_model())
    for step in make_agent(model, files, given.task).stream(briefing(files, given.task)):
        print(step)
    if failures(files):
        return "The tests still fail. Your files are unchanged."
    print(printable(diff(before, files)))
    if input("The tests pass. Save this change? [y/N] ").strip().lower() not in ("y", "yes"):
        return "Your files are unchanged."
    save(given.folder, before, files)
    return None


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (ValueError, SyntaxError, OSError, EOFError, OpenAIError) as error:
        sys.exit(str(error))
