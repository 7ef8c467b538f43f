"""What the supervisor asks a worker to do."""

import pickle
from dataclasses import dataclass
from pathlib import Path

from course_lib.homework.case_runner import Outcome
from course_lib.homework.marking.events import Place

# The supervisor writes this file before any student's code runs, so it is safe to unpickle.
_JOB_FILE = "job.pickle"


@dataclass(frozen=True)
class NotebookJob:
    version: int
    cells: list[str]
    tests: dict[str, str]  # the code of each exercise's test


@dataclass(frozen=True)
class Job:
    notebooks: list[NotebookJob]
    code_to_skip: set[Place]  # the cells and statements in which an earlier worker died
    tests_to_skip: dict[Place, Outcome]  # the tests in which one died, with the outcome to report
    seconds: float  # for one statement
    has_hidden_cases: bool
    own_checks: dict[str, str]


def save_job(job: Job, folder: Path) -> None:
    (folder / _JOB_FILE).write_bytes(pickle.dumps(job))


def load_job(folder: Path) -> Job:
    job: Job = pickle.loads((folder / _JOB_FILE).read_bytes())
    return job


def given_files_folder(folder: Path, version: int) -> Path:
    """Where the supervisor puts the files that came with a notebook."""
    return folder / "given" / str(version)
