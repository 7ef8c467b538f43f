"""Reads a `.env` file line by line."""

import io
from dataclasses import dataclass
from pathlib import Path

# python-dotenv does not document this module. But its public functions return only the last value
# of each name, without line numbers or comments, and `connect` and `course doctor` need those.
# If a new version changes the module, this file raises an error and tests/config fails.
from dotenv.parser import parse_stream

from course_lib.files import read_text


@dataclass(frozen=True)
class EnvLine:
    number: int
    text: str  # as it was typed, with any empty lines before it
    name: str  # in capitals, or "" if the line sets nothing
    value: str
    is_malformed: bool  # It is neither NAME=value nor a comment.


def read_env_file(path: Path) -> list[EnvLine]:
    lines = []
    for binding in parse_stream(io.StringIO(read_text(path))):
        text = binding.original.string
        space_before = text.removesuffix(text.lstrip())
        has_no_equals_sign = binding.key is not None and binding.value is None
        line = EnvLine(
            number=binding.original.line + space_before.count("\n"),
            text=text,
            name=(binding.key or "").upper(),
            value=binding.value or "",
            is_malformed=binding.error or has_no_equals_sign,
        )
        lines.append(line)
    return lines
