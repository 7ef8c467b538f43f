"""Sorts the files of a download into hand-ins: all that came under one name or one id."""

import json
import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from course_lib.homework.catalogue import exercises
from course_lib.homework.marking.contents import AGENT_MD
from course_lib.homework.marking.files import File, file_on_disk, files_in_zip, files_on_disk
from course_lib.homework.marking.shown import MANIFEST
from course_lib.homework.project.files import FOLDER
from course_lib.teacher.grading.platforms.file_names import BLACKBOARD, CANVAS, Stamp, stamp_on
from course_lib.teacher.grading.spelling import exact, without_copy_number


@dataclass(eq=False)
class HandIn:
    label: str  # how the instructor names it in owners.csv
    name: str
    mark: str  # what tells it from another of that name
    platform: str = ""
    ids: list[str] = field(default_factory=list)  # the platform's. Several, if it is not sure.
    files: list[File] = field(default_factory=list)
    stamps: list[Stamp] = field(default_factory=list)

    @property
    def is_anonymous(self) -> bool:
        return self.platform == CANVAS and self.stamps[0].name == "anon"

    @property
    def names_in_manual(self) -> set[str]:
        """Every name under which a gradebook of any release may have had a row for it."""
        names = {self.name, self.label, f"{self.name} ({self.mark})"}
        for top in {Path(file.path.parts[0]) for file in self.files}:
            names |= {top.name, top.stem, _name_in(top.stem), f"{self.name} ({top.name})"}
        return set(map(exact, names))


def find_hand_ins(source: Path, skip: Path | None = None) -> list[HandIn]:
    """`source` is a folder, a zip of a class, or one student's zip or notebook."""
    if source.is_dir():
        files = [inner for file in files_on_disk(source, skip) for inner in _opened(file, source)]
    else:
        files = _opened(file_on_disk(source, source.parent), source.parent, is_only_file=True)
    nameless = source.resolve().name if source.is_dir() else source.stem
    stamps = [stamp_on(file.path) for file in files]
    groups: dict[str, HandIn] = {}
    for file, stamp in zip(files, stamps, strict=True):
        if not stamp and any(stamps) and file.path.name.lower() == "index.html":
            continue  # Brightspace's list of the download
        if new := _from_platform(stamp) if stamp else _from_its_name(file, nameless):
            hand_in = groups.setdefault(exact(new.label), new)
            hand_in.files.append(file)
            hand_in.stamps += [stamp] if stamp else []
    _find_usernames([hand_in for hand_in in groups.values() if hand_in.platform == BLACKBOARD])
    return sorted(groups.values(), key=lambda hand_in: (exact(hand_in.name), hand_in.label))


def _from_platform(stamp: Stamp) -> HandIn:
    name = f"anon {stamp.id}" if stamp.name == "anon" else stamp.name or stamp.id
    label = "_".join(filter(None, [stamp.name, stamp.id]))
    return HandIn(label, name, stamp.id, stamp.platform, [stamp.id] if stamp.id else [])


def _from_its_name(file: File, nameless: str) -> HandIn | None:
    top = file.path.parts[0]
    if len(file.path.parts) > 1 and top != FOLDER:
        return HandIn(f"{top}/", top, "folder")
    if file.suffix == ".zip" and top != FOLDER:
        stem = without_copy_number(file.path.stem)
        name = _name_in_manifest(file) or stem.removeprefix("submission_").replace("_", " ")
        return HandIn(f"{name} ({stem}.zip)", name, f"{stem}.zip")
    is_ours = top == FOLDER or file.suffix == ".ipynb" or top.lower().endswith("agent.md")
    if not is_ours and file.suffix in (".txt", ".csv", ".md", ".toml", ".json", ".xlsx", ".xls"):
        return None  # a roster, say
    name = nameless if top == FOLDER else _name_in(file.path.stem) or nameless
    return HandIn(name, name, "loose files")


def _find_usernames(hand_ins: list[HandIn]) -> None:
    """Both a title and a username can hold _, so the name of a file does not say where to cut."""
    pieces = [hand_in.mark.split("_") for hand_in in hand_ins]
    shared = Counter(tuple(words[:end]) for words in pieces for end in range(len(words)))
    for hand_in, words in zip(hand_ins, pieces, strict=True):
        cuts = [end for end in range(1, len(words)) if shared[tuple(words[:end])] == len(pieces)]
        hand_in.ids = ["_".join(words[end:]) for end in cuts or range(len(words))]
        hand_in.name = hand_in.ids[-1]
        for file in hand_in.files:
            if re.search(r"\d\.txt$", file.path.name):  # Its first line is "Name: Ada (ada1)".
                with suppress(ValueError):
                    first = file.read().decode("utf-8-sig").partition("\n")[0].strip()
                    match = re.fullmatch(r"[^:]+: (.{1,100}) \((.+)\)", first)
                    if match and hand_in.mark.endswith(f"_{match[2]}"):
                        hand_in.name, hand_in.ids = match[1], [match[2]]
        hand_in.mark = hand_in.ids[-1]


def _opened(file: File, folder: Path, is_only_file: bool = False) -> list[File]:
    """A zip of a whole class is replaced by its files. A student's own zip stays shut."""
    if file.suffix != ".zip" or len(file.path.parts) > 1 or stamp_on(file.path):
        return [file]
    try:
        inner = files_in_zip(folder / file.path)
    except (ValueError, OSError):
        return [file]
    if any(stamp_on(f.path) for f in inner):
        return inner
    if not is_only_file:
        return [file]
    while (
        inner
        and all(len(f.path.parts) > 1 for f in inner)
        and len({f.path.parts[0] for f in inner}) == 1
    ):
        inner = [File(f.path.relative_to(f.path.parts[0]), f.size, f.load) for f in inner]
    tops = {f.path.parts[0] for f in inner}
    is_one_student = tops & {"exercises", AGENT_MD, MANIFEST, FOLDER, ".."} or not any(
        f.suffix == ".zip" or len(f.path.parts) > 1 or _name_in(f.path.stem) for f in inner
    )
    return [file] if is_one_student else inner


def _name_in(stem: str) -> str:
    """What is left of a file's name without the homework's: "ada_hw3 (1)" gives "ada"."""
    notebooks = "|".join({exercise.notebook for exercise in exercises().values()})
    ours = (
        rf"{notebooks}|(?<![a-z])(?:hw[ _-]?\d+|homework[ _-]?\d*|agent|copy(?: of|\d*))(?![a-z])"
    )
    return re.sub(rf"(?i){ours}|\(\d+\)", "", stem).strip(" _-.")


def _name_in_manifest(file: File) -> str:
    with suppress(ValueError, StopIteration, KeyError, TypeError):
        manifest = next(f for f in files_in_zip(file) if f.path.name == MANIFEST)
        name = str(json.loads(manifest.read())["name"]).encode(errors="replace").decode()
        return " ".join(name.split())[:100]
    return ""
