"""What the name of a file in a platform's download says about whose it is."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import PurePosixPath

from course_lib.homework.project.files import FOLDER

CANVAS, MOODLE, BRIGHTSPACE, BLACKBOARD = "Canvas", "Moodle", "Brightspace", "Blackboard"
_CANVAS_END = r"(?:(?P<file>[1-9]\d{0,17})_|(?:text|link)\.html$)"
_CANVAS_LATE = r"^LATE_|_(LATE|late)_\d"
_PATTERNS = [
    (MOODLE, r"(?P<name>.+?)(?:_(?P<id>\d+))?_assignsubmission_"),
    (BRIGHTSPACE, r"(?P<id>\d+)-\d+ - (?P<name>.+?) - (?P<time>(?:(?! - ).)*\d{4}(?:(?! - ).)*)"),
    (BLACKBOARD, r"(?P<id>.+?)_[^\W\d_]+_(?P<time>\d{4}(?:-\d\d){5})(?:_|\.txt$)"),
    (CANVAS, rf"(?:LATE_)?(?P<name>anon)_(?P<id>[A-Za-z0-9]+)_{_CANVAS_END}"),
    (CANVAS, rf"(?P<name>\w*?)_(?:LATE_|late_)?(?P<id>[1-9]\d*)_{_CANVAS_END}"),
]


@dataclass(frozen=True)
class Stamp:
    platform: str
    name: str
    id: str  # For Blackboard it is the assignment's title and the username, with _ between them.
    feedback: str  # the name under which the platform takes a page back, if it does
    order: tuple[int, datetime]  # greater for a later attempt, as far as the name tells
    is_late: bool = False  # Canvas gives no time, but it says this.


def stamp_on(path: PurePosixPath) -> Stamp | None:
    for index, part in enumerate(path.parts[:2] if path.parts[0] != FOLDER else ()):
        is_folder = index + 1 < len(path.parts)
        for platform, pattern in _PATTERNS:
            if (match := re.match(pattern, part)) and not (platform == CANVAS and is_folder):
                found = {key: value or "" for key, value in match.groupdict().items()}
                feedback = _feedback_name(platform, match[0], found, is_folder)
                order = (int(found.get("file") or 0), _time_in(found.get("time", "")))
                is_late = platform == CANVAS and bool(re.search(_CANVAS_LATE, match[0]))
                return Stamp(platform, found.get("name", ""), found["id"], feedback, order, is_late)
    return None


def _feedback_name(platform: str, start: str, found: dict[str, str], is_folder: bool) -> str:
    if platform == CANVAS and found["file"]:
        return f"{start}feedback.html"
    if platform == MOODLE and found["id"]:
        return f"{start}file/feedback.html"
    if platform == BRIGHTSPACE:
        return f"{start}/feedback.html" if is_folder else f"{start} - feedback.html"
    return ""


def _time_in(text: str) -> datetime:
    """Brightspace's "Feb 2, 2027 905 PM", or Blackboard's "2027-02-02-21-05-00"."""
    for form in ("%b %d, %Y %I%M %p", "%Y-%m-%d-%H-%M-%S"):
        with suppress(ValueError):
            return datetime.strptime(re.sub(r" (\d{3}) ", r" 0\1 ", text), form)
    return datetime.min
