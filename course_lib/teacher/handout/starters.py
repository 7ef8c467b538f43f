"""Makes the students' exercises from solutions/. The markers are those of nbgrader."""

import json
import re
from pathlib import Path
from typing import Any

_COPIED = ("assigned.txt", "RUBRIC.md")
_SOLUTION, _HIDDEN = (
    re.compile(rf"(?ims)^([ \t]*)#+ *BEGIN {name}[ \t]*\n(.*?)^[ \t]*#+ *END {name}[ \t]*$")
    for name in ("SOLUTION", "HIDDEN TESTS")
)
_WRITTEN_ANSWER = re.compile(r"(?is)<!-- *BEGIN SOLUTION *-->.*?<!-- *END SOLUTION *-->")
_MARKER = re.compile(r"(?im)^\W*(BEGIN|END)\W*(SOLUTION|HIDDEN)")
_JUDGE = re.compile(r"(?m)^@exercise\(")
_CHECK = re.compile(r"""(?m)^check\(["'](\w+)["']\)""")
STUB = "raise NotImplementedError()"
FOR_STUDENTS = "### FOR STUDENTS"


def student_files(solutions: Path) -> dict[str, bytes]:
    """The content of each file of exercises/, by its path there."""
    files = {n: (solutions / n).read_bytes() for n in _COPIED if (solutions / n).exists()}
    if (path := solutions / "AGENT.md").exists():
        files[path.name] = without_answers(path.read_text("utf-8-sig"), path).encode()
    for path, notebook in homework_in(solutions).items():
        cells = notebook["cells"]
        if code := judges_of(notebook):
            files[f"checks/{path.stem}.py"] = without_answers(code, path).encode() + b"\n"
        for cell in filter(_is_an_unmarked_answer, cells):
            raise ValueError(
                f"In {path}, the answer that starts {source_of(cell)!r:.60} would get out. "
                "Put it between ### BEGIN SOLUTION and ### END SOLUTION."
            )
        notebook["cells"] = [cell for cell in cells if not _is_judge(cell)]
        for cell in notebook["cells"]:
            cell["source"] = without_answers(source_of(cell), path).rstrip().splitlines(True)
        files[path.name] = notebook_bytes(without_outputs(notebook))
    return files


def homework_in(solutions: Path) -> dict[Path, Any]:
    """Each notebook that checks something. A copy, with "-Copy1" or " (2)" in its name, is none."""
    paths = [path for path in sorted(solutions.glob("*.ipynb")) if re.fullmatch(r"\w+", path.stem)]
    notebooks = {path: read_notebook(path.read_bytes(), str(path)) for path in paths}
    return {path: nb for path, nb in notebooks.items() if any(map(checked_by, nb["cells"]))}


def judges_of(notebook: Any) -> str:
    return "\n\n\n".join(source_of(cell) for cell in notebook["cells"] if _is_judge(cell))


def checked_by(cell: Any) -> str:
    match = _CHECK.search(source_of(cell)) if cell["cell_type"] == "code" else None
    return match[1] if match else ""


def hidden_tests_of(cell: Any) -> str:
    return "\n".join(code for _, code in _HIDDEN.findall(source_of(cell)))


def solutions_in(text: str) -> list[str]:
    return [code for _, code in _SOLUTION.findall(text)]


def is_judge(code: str) -> bool:
    return bool(_JUDGE.search(code))


def _is_judge(cell: Any) -> bool:
    return cell["cell_type"] == "code" and is_judge(source_of(cell))


def _is_an_unmarked_answer(cell: Any) -> bool:
    is_answer = cell.get("metadata", {}).get("nbgrader", {}).get("solution")
    return bool(is_answer) and not _MARKER.search(source_of(cell))


def without_answers(text: str, path: Path) -> str:
    def starter(region: re.Match[str]) -> str:
        if _MARKER.search(region[2]):
            return region[0]
        lines = re.findall(r"(?m)^[ \t]*#: ?(.*)$", region[2]) or ["# YOUR CODE HERE", STUB]
        return "\n".join(f"{region[1]}{line}".rstrip() for line in lines)

    text = _HIDDEN.sub("", _SOLUTION.sub(starter, _WRITTEN_ANSWER.sub("YOUR ANSWER HERE", text)))
    text = re.sub(rf"(?i)\A{FOR_STUDENTS}\s*", "", text)
    if marker := _MARKER.search(text):
        line = text[marker.start(1) :].partition("\n")[0]
        raise ValueError(
            f"In {path}, the line {line!r:.60} has no partner, so an answer could get out. Each "
            "### BEGIN SOLUTION or ### BEGIN HIDDEN TESTS needs its ### END in the same cell."
        )
    return text


def has_answers(data: bytes) -> bool:
    return bool(re.search(rb"(?i)(#|<!--) *BEGIN (SOLUTION|HIDDEN TESTS)", data))


def read_notebook(data: bytes, name: str) -> Any:
    try:
        notebook = json.loads(data)
        if all("cell_type" in cell and "source" in cell for cell in notebook["cells"]):
            return notebook
    except (ValueError, KeyError, TypeError):
        pass
    raise ValueError(f"{name} is not a notebook, or it is damaged. Fix it or remove it.")


def source_of(cell: Any) -> str:
    return "".join(cell["source"])


def without_outputs(notebook: Any) -> Any:
    notebook.get("metadata", {}).pop("widgets", None)
    for cell in notebook["cells"]:
        if cell["cell_type"] == "code":
            cell.update(outputs=[], execution_count=None)
    return notebook


def notebook_bytes(notebook: Any) -> bytes:
    return (json.dumps(notebook, indent=1, sort_keys=True, ensure_ascii=False) + "\n").encode()
