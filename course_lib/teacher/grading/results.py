"""Each student's marks, saved as soon as they are known. An interrupted batch goes on from here."""

import json
import re
from dataclasses import asdict, dataclass, field
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

from course_lib.config.folder import LIBRARY
from course_lib.homework.case_runner import Outcome
from course_lib.homework.marking.marks import Doubt, Marks
from course_lib.teacher.grading.sheets import save


@dataclass
class Reading:
    """What the instructor's pages show of the work itself."""

    agent_mds: dict[str, str] = field(default_factory=dict)  # by a heading. The best is first.
    shapes: dict[str, list[int]] = field(default_factory=dict)  # by notebook, for finding copies
    questions: list[str] = field(default_factory=list)


class Results:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def is_current(self, name: str, fingerprint: str) -> bool:
        try:
            return bool(self._record(name)["fingerprint"] == fingerprint)
        except (OSError, ValueError, KeyError):
            return False

    def put(self, name: str, fingerprint: str, marks: Marks, reading: Reading) -> None:
        """Marks that may be the computer's fault are never current, so the next run tries again."""
        record = {"fingerprint": "" if marks.doubts else fingerprint, "reading": asdict(reading)}
        save(self._path(name), json.dumps(record | asdict(marks)))

    def marks(self, name: str) -> Marks:
        record = self._record(name)
        outcomes = {key: Outcome(**outcome) for key, outcome in record["outcomes"].items()}
        doubts = {key: Doubt(**doubt) for key, doubt in record["doubts"].items()}
        return Marks(outcomes, record["notes"], doubts, record["attempts"])

    def reading(self, name: str) -> Reading:
        return Reading(**self._record(name)["reading"])

    def _record(self, name: str) -> Any:
        return json.loads(self._path(name).read_bytes())

    def _path(self, name: str) -> Path:
        return self._folder / f"{file_name(name)}.json"


def file_name(student: str) -> str:
    """Safe on every system, and different for names that differ only in case or punctuation."""
    readable = re.sub(r"\W+", "_", student).strip("_")[:50]
    return f"{readable}_{sha256(student.encode()).hexdigest()[:6]}"


def fingerprint_of(*inputs: object) -> str:
    """Changes when the submission, the tests, the limits or the library do."""
    return sha256(ascii((_library_digest(), inputs)).encode()).hexdigest()


@cache
def _library_digest() -> str:
    sources = sorted(path for path in LIBRARY.rglob("*") if path.suffix in (".py", ".txt", ".md"))
    return sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()
