"""The one reader of the time estimates that authors write in notebooks.

A lesson opens with "(about 20 minutes)", and a task has a line "*Warm-up · about 10 minutes*".
These are a stored format: the manual tells instructors to write that line in their own exercises.
We read the number where students read it, so that nobody has to type it twice.
"""

import re

_MINUTES = re.compile(r"about (\d+) minutes")
# "*Medium · about 10 minutes*", or "*Medium · 3 points · about 10 minutes*"
_TASK_LINE = re.compile(
    r"^\*(?P<level>[^*·\n]+) · "
    r"(?:[\d.]+ (?:bonus )?points? · )?"
    r"(?P<time>about \d+ minutes)\*",
    re.MULTILINE,
)


def minutes_in(text: str) -> int:
    """The first estimate in the text, or 0 if it has none."""
    match = _MINUTES.search(text)
    return int(match[1]) if match else 0


def has_task_line(text: str) -> bool:
    return bool(_TASK_LINE.search(text))


def with_points_in_task_line(text: str, points: str) -> str:
    """The text with `points`, such as "3 points", in place of any points in its task line."""
    return _TASK_LINE.sub(lambda line: f"*{line['level']} · {points} · {line['time']}*", text)
