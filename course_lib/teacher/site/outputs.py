"""The outputs that the site shows: from a new run on the fake, and never from a saved notebook.

Only the course's own cells are run. An instructor's cell could read any file on their computer.
"""

import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat
from nbclient.exceptions import CellExecutionError, CellTimeoutError, DeadKernelError

from course_lib.config.settings import offline_environment
from course_lib.files import write_files
from course_lib.teacher.authoring.refresh import drop_widgets, execute
from course_lib.teacher.handout.changes import unchanged_code_cells
from course_lib.teacher.handout.contents import Course


def add_outputs(course: Course) -> list[str]:
    """Run the lessons and keep their outputs. Returns a line for each one that stopped early."""
    names = [
        name for name in course.files if name.startswith("notebooks/") and name.endswith(".ipynb")
    ]
    with TemporaryDirectory(ignore_cleanup_errors=True) as copy:
        write_files(course.files, Path(copy))
        pool = ThreadPoolExecutor(os.cpu_count())
        try:
            notebooks = list(pool.map(partial(_run_own_cells, Path(copy)), names))
        finally:
            pool.shutdown(cancel_futures=True)

    lines = []
    for name, notebook in zip(names, notebooks, strict=True):
        problem = _first_problem(notebook)
        if problem:
            lines.append(f"{name} shows no outputs from {problem}")
        _clear_failed_cells(notebook)
        course.files[name] = nbformat.writes(notebook).encode()
    return lines


def _run_own_cells(folder: Path, name: str) -> nbformat.NotebookNode:
    notebook: nbformat.NotebookNode = nbformat.read(folder / name, as_version=4)
    # It shares its cells with `notebook`, so the outputs appear there too.
    own_part = nbformat.v4.new_notebook()
    own_part.cells = unchanged_code_cells(name, notebook)
    environment = offline_environment() | {"COURSE_DATABASE_URL": f"sqlite:///{folder}/reports.db"}
    if own_part.cells:
        with suppress(CellExecutionError, CellTimeoutError, DeadKernelError):
            execute(folder / name, own_part, environment)
    drop_widgets(notebook)
    return notebook


def _first_problem(notebook: nbformat.NotebookNode) -> str:
    """From which cell on there are no outputs, and why. It is "" if every cell ran."""
    for number, cell in enumerate(notebook.cells, start=1):
        if cell.cell_type != "code" or not cell.source.strip():
            continue
        errors = _errors_of(cell)
        if errors:
            return f"cell {number} on, which failed here: {errors[0].evalue:.300}"
        if cell.execution_count is None:
            return f"cell {number} on. Only the course's own cells are run for the site."
    return ""


def _clear_failed_cells(notebook: nbformat.NotebookNode) -> None:
    """A traceback names folders of this computer, so it must not be published."""
    for cell in notebook.cells:
        if _errors_of(cell):
            cell.outputs = []
            cell.execution_count = None


def _errors_of(cell: nbformat.NotebookNode) -> list[nbformat.NotebookNode]:
    return [output for output in cell.get("outputs", []) if output.output_type == "error"]
