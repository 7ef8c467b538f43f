"""Notebooks as plain JSON. The build of a wheel uses this, and it does not have nbformat."""

import json
from typing import Any


def read_notebook(data: bytes, name: str) -> Any:
    try:
        notebook = json.loads(data)
        is_whole = all("cell_type" in cell and "source" in cell for cell in notebook["cells"])
    except (ValueError, KeyError, TypeError):
        is_whole = False
    if not is_whole:
        raise ValueError(f"{name} is not a notebook, or it is damaged. Fix it or remove it.")
    return notebook


def notebook_bytes(notebook: Any) -> bytes:
    return (json.dumps(notebook, indent=1, sort_keys=True, ensure_ascii=False) + "\n").encode()


def source_of(cell: Any) -> str:
    return "".join(cell["source"])


def set_source(cell: Any, text: str) -> None:
    cell["source"] = text.splitlines(keepends=True)


def remove_outputs(notebook: Any) -> None:
    notebook.get("metadata", {}).pop("widgets", None)
    for cell in notebook["cells"]:
        if cell["cell_type"] == "code":
            cell.update(outputs=[], execution_count=None)
