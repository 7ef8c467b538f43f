"""Saves what the lessons' code gives in the sandbox, for places where the sandbox cannot run.

Run with: uv run python -m course_lib.teacher.authoring.sandbox_results
"""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat

from course_lib.coding.folder import read_folder
from course_lib.coding.saved import SAVED_RESULTS, digest_of, key_of
from course_lib.config.folder import LIBRARY
from course_lib.config.settings import offline_environment
from course_lib.files import read_text, write_whole
from course_lib.teacher.authoring.refresh import execute

LESSONS = ("19", "20", "21")


def record_into(file: str) -> None:
    """In a lesson's kernel: add a line to the file for each run in the sandbox."""
    from course_lib.coding.sandbox import Sandbox

    usual_run = Sandbox.run

    def run(self: Sandbox, code: str) -> tuple[str, str | None]:
        key = key_of(code, digest_of(read_folder(self.folder)))
        output, error = usual_run(self, code)
        files_after = digest_of(read_folder(self.folder))
        entry = {"output": output, "error": error, "files_after": files_after}
        with Path(file).open("a", encoding="utf-8") as lines:
            print(json.dumps({key: entry}), file=lines)
        return output, error

    Sandbox.run = run  # type: ignore[method-assign]


def current_results() -> bytes:
    results: dict[str, object] = {}
    with TemporaryDirectory() as folder:
        file = Path(folder, "results.jsonl")
        start = f"from {__spec__.name} import record_into\nrecord_into({str(file)!r})"
        for number in LESSONS:
            [path] = (LIBRARY.parent / "notebooks").glob(f"{number}_*.ipynb")
            notebook = nbformat.read(path, as_version=4)
            notebook.cells.insert(0, nbformat.v4.new_code_cell(start))
            execute(path, notebook, offline_environment())
        for line in read_text(file).splitlines():
            results |= json.loads(line)
    return f"{json.dumps(results, indent=1, sort_keys=True)}\n".encode()


if __name__ == "__main__":
    write_whole(SAVED_RESULTS, current_results())
