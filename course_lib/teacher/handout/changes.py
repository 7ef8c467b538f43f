"""Tells the course's own files from those that an instructor has changed or added.

digests.txt has a line for each file that can go out: its name, and a digest of the file or of
each cell. It needs no packages, as a build reads it too.
"""

import json
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

from course_lib.teacher.handout.starters import read_notebook, source_of

DIGESTS = Path(__file__).with_name("digests.txt")
_ITS_OWN_NAME = f"course_lib/teacher/handout/{DIGESTS.name}"
_CODE = "code:"
MAX_NAMED_CELLS = 5


def digests_text(files: dict[str, bytes]) -> str:
    names = sorted(files.keys() - {_ITS_OWN_NAME})
    return "".join(f"{name} {' '.join(_digests_of(name, files[name]))}\n" for name in names)


@cache
def own_digests() -> dict[str, list[str]]:
    lines = [line.split() for line in DIGESTS.read_text(encoding="utf-8").splitlines()]
    return {name: digests for name, *digests in lines}


def changes_in(files: dict[str, bytes]) -> list[str]:
    """A line for each of these files that is not as the course has it."""
    lines = []
    for name in sorted(files.keys() - {_ITS_OWN_NAME}):
        if name not in own_digests():
            lines.append(f"{name} (added)")
        elif _digests_of(name, files[name]) != own_digests()[name]:
            lines.append(f"{name} (changed{_changed_cells(name, files[name])})")
    return lines


def unchanged_code_cells(name: str, notebook: Any) -> list[Any]:
    """From the top, as far as they are the course's own and in the course's order."""
    ours = [digest for digest in own_digests().get(name, []) if digest.startswith(_CODE)]
    code_cells = [cell for cell in notebook["cells"] if cell["cell_type"] == "code"]
    unchanged = []
    for cell, digest in zip(code_cells, ours, strict=False):
        if _digest_of_cell(cell) != digest:
            break
        unchanged.append(cell)
    return unchanged


def _changed_cells(name: str, data: bytes) -> str:
    if not name.endswith(".ipynb"):
        return ""
    numbers = [
        str(number)
        for number, cell in enumerate(read_notebook(data, name)["cells"], start=1)
        if _digest_of_cell(cell) not in own_digests()[name] and source_of(cell).strip()
    ]
    if not 0 < len(numbers) <= MAX_NAMED_CELLS:
        return ""
    return f": cell {', '.join(numbers)}"


def _digests_of(name: str, data: bytes) -> list[str]:
    if not name.endswith(".ipynb"):
        return [_digest(data.replace(b"\r\n", b"\n"))]  # Git on Windows changes the line ends.
    cells = read_notebook(data, name)["cells"]
    return [_digest_of_cell(cell) for cell in cells if source_of(cell).strip()]


def _digest_of_cell(cell: Any) -> str:
    content = json.dumps([source_of(cell), cell.get("attachments") or {}], sort_keys=True)
    return (_CODE if cell["cell_type"] == "code" else "") + _digest(content.encode())


def _digest(data: bytes) -> str:
    return sha256(data).hexdigest()[:10]
