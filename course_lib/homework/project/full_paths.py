"""Finds a full path in a student's code. It would work on their computer, and nowhere else."""

import os
from collections.abc import Iterator
from pathlib import Path
from types import CodeType
from typing import Any

from course_lib.homework.exercise import Wrong
from course_lib.homework.project.files import FOLDER


def demand_no_full_path(function: Any) -> None:
    code = getattr(function, "__code__", None)
    if code is None:
        return
    for text in _texts_in(code, getattr(function, "__globals__", {})):
        path = Path(text)
        is_full = path.is_absolute() and len(path.parts) > 2  # "/" or "/help" may be plain text.
        # Unlike Path.exists, this does not raise for a text that is too long to be a path.
        if is_full and os.path.exists(path):  # noqa: PTH110
            hint = f'Your instructor does not have it. Write a short path: "{FOLDER}/{path.name}".'
            raise Wrong("no full path", str(text), hint)


def _texts_in(code: CodeType, global_variables: dict[str, Any]) -> Iterator[str | Path]:
    """The texts and paths that this code and its inner functions hold, or read from a global."""
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _texts_in(constant, global_variables)
        elif isinstance(constant, str):
            yield constant
    for name in code.co_names:
        value = global_variables.get(name)
        if isinstance(value, str | Path):
            yield value
