"""Reads what a worker has reported so far."""

import json
from pathlib import Path
from typing import Any

from course_lib.homework.marking.guard import EVENTS_FILE


def events_in(folder: Path) -> list[dict[str, Any]]:
    whole_lines = (folder / EVENTS_FILE).read_bytes().split(b"\n")[:-1]
    return [json.loads(line) for line in whole_lines]
