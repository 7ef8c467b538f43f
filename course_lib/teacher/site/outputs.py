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
    """Returns a line for each lesson that lacks some."""
    names = [n for n in course.files if n.startswith("notebooks/") and n.endswith(".ipynb")]
    lines = []
    with TemporaryDirectory(ignore_cleanup_errors=True) as copy:
        write_files(course.files, Path(copy))
        pool = ThreadPoolExecutor(os.cpu_count())
        try:
            results = list(pool.map(partial(_with_outputs, Path(copy)), names))
        finally:
            pool.shutdown(cancel_futures=True)
    for name, (data, why_not_all) in zip(names, results, strict=True):
        course.files[name] = data
        if why_not_all:
            lines.append(f"{name} shows no outputs from {why_not_all}")
    return lines


def _with_outputs(folder: Path, name: str) -> tuple[bytes, str]:
    notebook = nbformat.read(folder / name, as_version=4)
    own_part = nbformat.v4.new_notebook()
    own_part.cells = unchanged_code_cells(name, notebook)
    environment = offline_environment() | {"COURSE_DATABASE_URL": f"sqlite:///{folder}/reports.db"}
    if own_part.cells:
        with suppress(CellExecutionError, CellTimeoutError, DeadKernelError):
            execute(folder / name, own_part, environment)
    drop_widgets(notebook)

    why_not_all = ""
    for number, cell in enumerate(notebook.cells, start=1):
        if cell.cell_type != "code" or not cell.source.strip():
            continue
        errors = [output for output in cell.outputs if output.output_type == "error"]
        if errors:  # A traceback names folders of this computer.
            cell.outputs, cell.execution_count = [], None
            why_not_all = f"cell {number} on, which failed here: {errors[0].evalue:.300}"
            break
        if cell.execution_count is None:
            why_not_all = f"cell {number} on. Only the course's own cells are run for the site."
            break
    return nbformat.writes(notebook).encode(), why_not_all
