"""Tells the course's own files from those that an instructor has changed or added.

digests.txt has a line for each file that can go out: its name, and a digest of the file or of
each cell.
"""

import json
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

from course_lib.teacher.handout.notebook_json import read_notebook, source_of

DIGESTS = Path(__file__).with_name("digests.txt")
_ITS_OWN_NAME = f"course_lib/teacher/handout/{DIGESTS.name}"
_CODE = "code:"  # starts the digest of a code cell
MAX_NAMED_CELLS = 5


def digests_text(files: dict[str, bytes]) -> str:
    """The content of digests.txt for these files."""
    lines = []
    for name in sorted(files.keys() - {_ITS_OWN_NAME}):
        digests = " ".join(_digests_of(name, files[name]))
        lines.append(f"{name} {digests}\n")
    return "".join(lines)


@cache
def own_digests() -> dict[str, list[str]]:
    """The digests of each of the course's own files, by its name."""
    lines = [line.split() for line in DIGESTS.read_text(encoding="utf-8").splitlines()]
    return {name: digests for name, *digests in lines}


def changes_in(files: dict[str, bytes]) -> list[str]:
    """A line for each of these files that is not as the course has it."""
    lines = []
    for name in sorted(files.keys() - {_ITS_OWN_NAME}):
        if name not in own_digests():
            lines.append(f"{name} (added)")
        elif _digests_of(name, files[name]) != own_digests()[name]:
            cells = _changed_cells(name, files[name])
            if 0 < len(cells) <= MAX_NAMED_CELLS:
                lines.append(f"{name} (changed: cell {', '.join(map(str, cells))})")
            else:
                lines.append(f"{name} (changed)")
    return lines


def unchanged_code_cells(name: str, notebook: Any) -> list[Any]:
    """The code cells before the first one that an instructor has changed, added or moved."""
    ours = [digest for digest in own_digests().get(name, []) if digest.startswith(_CODE)]
    code_cells = [cell for cell in notebook["cells"] if cell["cell_type"] == "code"]
    unchanged = []
    for cell, digest in zip(code_cells, ours, strict=False):
        if _digest_of_cell(cell) != digest:
            break
        unchanged.append(cell)
    return unchanged


def _changed_cells(name: str, data: bytes) -> list[int]:
    """The numbers of the cells that are not the course's own, if the file is a notebook."""
    if not name.endswith(".ipynb"):
        return []
    numbers = []
    for number, cell in enumerate(read_notebook(data, name)["cells"], start=1):
        if source_of(cell).strip() and _digest_of_cell(cell) not in own_digests()[name]:
            numbers.append(number)
    return numbers


def _digests_of(name: str, data: bytes) -> list[str]:
    if not name.endswith(".ipynb"):
        return [_digest(data.replace(b"\r\n", b"\n"))]  # Git on Windows changes the line ends.
    cells = read_notebook(data, name)["cells"]
    return [_digest_of_cell(cell) for cell in cells if source_of(cell).strip()]


def _digest_of_cell(cell: Any) -> str:
    content = json.dumps([source_of(cell), cell.get("attachments") or {}], sort_keys=True)
    prefix = _CODE if cell["cell_type"] == "code" else ""
    return prefix + _digest(content.encode())


def _digest(data: bytes) -> str:
    return sha256(data).hexdigest()[:10]
