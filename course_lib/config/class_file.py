"""Reads `class.toml`, where an instructor makes the class their own."""

import re
import tomllib
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import date, datetime, time
from difflib import get_close_matches
from pathlib import Path, PureWindowsPath
from typing import Any, NoReturn

NAME = "class.toml"
MAX_BYTES, MAX_TEXT = 100_000, 100
MAX_MANUAL_POINTS = 1_000
END_OF_DAY = time(23, 59, 59)
_EXAMPLES = {
    "title": '"AI for developers"',
    "teacher": '"Ada Lovelace"',
    "lessons": '["00", "01", "02"]',
    "pages": '"our_pages"',
    "extra_files": '["notebooks/intro.ipynb"]',
    "scale": "[1, 10]",
    "assignments": '{ week1 = { exercises = ["one_call"] } }',
}
_ASSIGNMENT_EXAMPLES = {
    "due": "2027-02-01, or 2027-02-01 17:00:00",
    "exercises": '["one_call", "limits"]',
    "manual_points": "10",
}


@dataclass(frozen=True)
class Assignment:
    name: str = ""
    exercises: tuple[str, ...] = ()
    due: datetime | None = None
    manual_points: float = 0

    @property
    def deadline(self) -> str:
        if self.due is None:
            return ""
        clock = "" if self.due.time() == END_OF_DAY else f", {self.due:%H:%M}"
        return f"{self.due.day} {self.due:%B %Y}{clock}"

    @property
    def when(self) -> str:
        """To follow its name."""
        return f", due {self.deadline}" if self.due else ""


@dataclass(frozen=True)
class ClassFile:
    title: str = "LLM agents, from the loop up"
    teacher: str = ""
    lessons: tuple[str, ...] | None = None  # None for all
    pages: str = ""
    extra_files: tuple[str, ...] = ()
    scale: tuple[float, float] | None = None
    assignments: list[Assignment] = field(default_factory=list)


def read_class_file(folder: Path) -> ClassFile:
    if (folder / f"{NAME}.txt").exists():
        raise ValueError(f"{folder / NAME}.txt is not read. Save it as {NAME}, with no .txt.")
    return parse_class_file((folder / NAME).read_bytes() if (folder / NAME).exists() else b"")


def parse_class_file(data: bytes) -> ClassFile:
    given = _Table(_toml(data), _EXAMPLES)
    lessons = given.items("lessons", str | int)
    if lessons == []:
        refuse("lessons", "The list is empty. Name a lesson, or remove the line to get them all.")
    scale = given.items("scale", int | float)
    if scale is not None and not (len(scale) == 2 and 0 <= scale[0] < scale[1] <= 1_000):
        given.show_how("scale", "Give the lowest grade and then the highest, from 0 to 1000.")
    assignments = (given.get("assignments", dict) or {}).items()
    pages = given.get("pages", str)
    return ClassFile(
        title=given.text("title") or ClassFile.title,
        teacher=given.text("teacher"),
        lessons=(lessons and tuple(str(lesson).strip().lower() for lesson in lessons)) or None,
        pages=_path("pages", pages) if pages else "",
        extra_files=tuple(_path("extra_files", p) for p in given.items("extra_files", str) or ()),
        scale=(scale[0], scale[1]) if scale else None,
        assignments=[_assignment(name, table) for name, table in assignments],
    )


def refuse(key: str, problem: str) -> NoReturn:
    raise ValueError(f"{NAME}, {key}: {problem}")


def advice_from(name: str, choices: Collection[str]) -> str:
    close = get_close_matches(name, choices, n=1)
    return f"Did you mean {close[0]!r}?" if close else f"Choose from: {', '.join(choices)}."


def _toml(data: bytes) -> dict[str, Any]:
    if len(data) > MAX_BYTES:
        raise ValueError(f"{NAME} is over the limit of {MAX_BYTES // 1_000} kB. Shorten it.")
    try:
        return tomllib.loads(text := data.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise ValueError(f"{NAME} is not saved as UTF-8. Save it again as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        number = re.search(r"line (\d+)", str(error))
        line = text.rstrip().split("\n")[: int(number[1]) if number else None][-1].strip()
        key = line.partition("=")[0].strip().lower()
        example = (_EXAMPLES | _ASSIGNMENT_EXAMPLES).get(key)
        raise ValueError(
            f"{NAME} cannot be read: {error}.\n  {line:.200}\n"
            + (f"Write it like this: {key} = {example}\n" if example else "")
            + 'Give each key once. Put text in straight quotes ("), and use / in paths.'
        ) from None


class _Table:
    """The keys of one table, whatever their letter case."""

    def __init__(self, values: dict[str, Any], examples: dict[str, str], place: str = "") -> None:
        self._values = {key.lower().replace("-", "_"): value for key, value in values.items()}
        self._examples, self._place = examples, place
        if len(self._values) < len(values):
            refuse(place.rstrip(".") or "at the top", "A key is given twice. Remove one.")
        for key in (key for key in self._values if key not in examples):
            advice = advice_from(key, examples)
            if key in _EXAMPLES:
                advice = "Move it up, above the first line that starts with [."
            elif key in _ASSIGNMENT_EXAMPLES:
                advice = "Put it under a line such as [assignments.week1]."
            refuse(place + key, f"There is no such key here. {advice}")

    def show_how(self, key: str, problem: str = "This value does not fit.") -> NoReturn:
        refuse(self._place + key, f"{problem} Write it like this: {key} = {self._examples[key]}")

    def get(self, key: str, kind: Any) -> Any:
        value = self._values.get(key)
        if value is not None and (not isinstance(value, kind) or isinstance(value, bool)):
            self.show_how(key)
        return value

    def items(self, key: str, kind: Any) -> list[Any] | None:
        items: list[Any] | None = self.get(key, list)
        if any(not isinstance(item, kind) or isinstance(item, bool) for item in items or ()):
            self.show_how(key)
        return items

    def text(self, key: str) -> str:
        text = " ".join((self.get(key, str) or "").split())
        if len(text) > MAX_TEXT:
            refuse(key, f"It is over {MAX_TEXT} characters, which no slide can hold. Shorten it.")
        return text


def _assignment(name: str, values: object) -> Assignment:
    if not isinstance(values, dict) or not 0 < len(name) <= MAX_TEXT or not name.isprintable():
        refuse("assignments", "Give each a short name, in a line such as [assignments.week1].")
    given = _Table(values, _ASSIGNMENT_EXAMPLES, f"assignments.{name}.")
    due = given.get("due", str | date)
    if isinstance(due, str):
        try:
            due = (datetime if ":" in due else date).fromisoformat(due.strip())
        except ValueError:
            given.show_how("due", "This is not a date with its year first.")
    if due and not isinstance(due, datetime):
        due = datetime.combine(due, END_OF_DAY)
    if due and due.tzinfo:
        given.show_how("due", "Give the time on your platform's clock, with no time zone.")
    exercises = given.items("exercises", str)
    if exercises == []:
        given.show_how("exercises", "The list is empty.")
    manual_points = given.get("manual_points", int | float) or 0
    if not 0 <= manual_points <= MAX_MANUAL_POINTS:
        given.show_how("manual_points", f"It must be from 0 to {MAX_MANUAL_POINTS}.")
    return Assignment(name, tuple(exercises or ()), due, manual_points)


def _path(key: str, text: str) -> str:
    path = PureWindowsPath(text.strip())  # It takes both / and \.
    if not text.isprintable():
        refuse(key, f"{text!r} holds a special character. Write / in place of \\.")
    if path.anchor or not path.parts or ".." in path.parts or text.startswith("~"):
        refuse(key, f"{text!r} is not inside the course folder. Copy it there, and name the copy.")
    return path.as_posix()
