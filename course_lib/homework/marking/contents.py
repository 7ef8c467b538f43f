"""Reads one student's files: which notebook is which homework, and what code is in it."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from hashlib import sha256

from course_lib.homework.catalogue import exercises
from course_lib.homework.marking.files import File, files_in_zip
from course_lib.homework.marking.shown import (
    MANIFEST,
    Shown,
    passed_in_saved_outputs,
    shown_by_submit,
)
from course_lib.homework.project.files import FOLDER, NOTEBOOK, is_project_file, read_project_files

AGENT_MD = "AGENT.md"
MAX_COPIES = 4
MAX_UNPACKED_BYTES = 200_000_000
MAX_NOTEBOOKS = 100
MAX_CODE_CHARACTERS = 500_000
MAX_AGENT_MD_BYTES = 200_000
MAX_ZIP_DEPTH = 2
_UNREADABLE_WORK = (".py", ".html", ".pdf", ".docx", ".rar", ".7z", ".gz", ".png", ".jpg")


@dataclass(frozen=True)
class Version:
    """A homework notebook, with the files that its checks read. A student may hand in several."""

    homework: str
    file: str = field(compare=False)
    cells: list[str]
    files: dict[str, bytes] = field(default_factory=dict)
    saved_as_passed: list[str] = field(default_factory=list, compare=False)

    @property
    def id(self) -> str:
        """The same for the same work, whoever hands it in and whatever it is called."""
        work = (self.homework, self.cells, sorted(self.files.items()))
        return f"work-{sha256(ascii(work).encode()).hexdigest()[:12]}"


@dataclass
class Contents:
    versions: list[Version] = field(default_factory=list)
    agent_mds: dict[bytes, str] = field(default_factory=dict)  # each text, with its file
    projects: list[dict[str, bytes]] = field(default_factory=list)
    shown: Shown = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def is_agent_md(file: File) -> bool:
    return bool(re.search(r"(?i)agent[^/]*\.md(\.txt)?$", file.path.name))


def read_contents(files: list[File]) -> Contents:
    contents = Contents()
    unpacked = count = 0
    other_work = []
    projects: dict[object, list[File]] = defaultdict(list)
    for home, file in _with_zips_opened(files, contents.notes):
        if is_project_file(file):
            projects[home, file.path.parts[: file.path.parts.index(FOLDER)]].append(file)
            continue
        if file.path.name == MANIFEST:
            with suppress(ValueError):
                contents.shown |= shown_by_submit(file.read())
        if file.suffix in _UNREADABLE_WORK:
            other_work.append(file.path.name)
        if not is_agent_md(file) and not re.search(r"(?i)\.ipynb(\.json|\.txt)?$", file.path.name):
            continue
        try:
            data = file.read()
            unpacked, count = unpacked + len(data), count + 1
            if unpacked > MAX_UNPACKED_BYTES or count > MAX_NOTEBOOKS:
                contents.notes.append(
                    f"Reading stopped at {file.path}: the limit is {MAX_NOTEBOOKS} notebooks and "
                    f"{MAX_UNPACKED_BYTES // 1_000_000} MB. Hand in only the homework."
                )
                break
            if not is_agent_md(file):
                contents.versions += _versions(file, data, contents)
            elif len(data) > MAX_AGENT_MD_BYTES:
                raise ValueError(f"it is over the limit of {MAX_AGENT_MD_BYTES // 1_000} kB")
            else:
                contents.agent_mds.setdefault(data, "/".join([*home, str(file.path)]))
        except ValueError as error:
            contents.notes.append(f"{file.path} was not marked: {error}.")
    for project in projects.values():
        try:
            if (read := read_project_files(project)) not in contents.projects:
                contents.projects.append(read)
        except ValueError as error:
            contents.notes.append(f"A folder {FOLDER} was left out: {error}.")
    _pair_with_files(contents)
    if other_work and not contents.versions:
        contents.notes.append(f"Only .ipynb files can be marked, not {', '.join(other_work):.200}.")
    return contents


def _pair_with_files(contents: Contents) -> None:
    """Of several AGENT.md or project folders, each is tried, so that the best can count."""
    texts = [{AGENT_MD: text} for text in sorted(contents.agent_mds, key=len, reverse=True)]
    choices = {exercises()["agent_md"].notebook: texts, NOTEBOOK: contents.projects[::-1]}
    for name, found in zip((AGENT_MD, FOLDER), choices.values(), strict=True):
        if len(found) > MAX_COPIES:
            contents.notes.append(f"{name} came in {len(found)} copies. {MAX_COPIES} were tried.")
    contents.versions = [
        replace(version, files=files)
        for version in contents.versions
        for files in choices.get(version.homework, [])[:MAX_COPIES] or [{}]
    ]


def _with_zips_opened(
    files: list[File], notes: list[str], home: tuple[str, ...] = ()
) -> Iterator[tuple[tuple[str, ...], File]]:
    """Each file, after the zips that it is in."""
    for file in files:
        if ".." in file.path.parts:
            notes.append(f"{file.path} points outside its zip. It was read, but not unpacked.")
        if file.suffix != ".zip" or is_project_file(file):
            yield home, file
            continue
        try:
            if len(home) == MAX_ZIP_DEPTH:
                raise ValueError(f"it lies inside {MAX_ZIP_DEPTH} other zips")
            yield from _with_zips_opened(files_in_zip(file), notes, (*home, str(file.path)))
        except ValueError as error:
            notes.append(f"{file.path} was not marked: {error}.")


def _versions(file: File, data: bytes, contents: Contents) -> list[Version]:
    cells, texts = cells_of(data)
    code = "\n".join(cells)
    if len(code) > MAX_CODE_CHARACTERS:
        raise ValueError(f"it has over {MAX_CODE_CHARACTERS:,} characters of code")
    # File names and cell metadata get lost on the way. The names of the answers do not.
    prose = re.sub(r"(?s)```.*?```", "", "\n".join(texts))
    found = set()
    for exercise in exercises().values():
        lacking = [name for name in exercise.needs if not _defines(code, name)]
        as_text = [name for name in lacking if _defines(prose, name)]
        if as_text or not lacking or re.search(rf"check\(.{exercise.id}.\)", code):
            found.add(exercise.notebook)
        contents.notes += [
            f"{file.path}: `{name}` is in a text cell, which is never run. Make it a Code cell."
            for name in as_text
        ]
    if not found and "notebooks" not in file.path.parts:  # The lessons may have come along.
        raise ValueError("it holds none of the exercises")
    passed = passed_in_saved_outputs(data)
    versions = [Version(name, str(file.path), cells, {}, passed) for name in sorted(found)]
    return [version for version in versions if version not in contents.versions]


def _defines(code: str, name: str) -> bool:
    return name in code and bool(re.search(rf"(?m)^(def {name}\b|{name} *=)", code))


def cells_of(notebook: bytes) -> tuple[list[str], list[str]]:
    """The code cells, and the others."""
    code: list[str] = []
    others: list[str] = []
    try:
        for cell in json.loads(notebook)["cells"]:
            (code if cell["cell_type"] == "code" else others).append(
                "".join(cell.get("source", ""))
            )
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise ValueError("it is not a Jupyter notebook, or it is damaged") from None
    return code, others
