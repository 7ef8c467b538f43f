"""`course submit`: marks the saved notebooks as the instructor will, and writes the zip."""

import re
from dataclasses import replace
from pathlib import Path
from threading import Event

from course_lib.agent.log import one_line
from course_lib.browser import IN_BROWSER
from course_lib.browser.download import download
from course_lib.config.class_file import Assignment
from course_lib.config.folder import course_folder
from course_lib.files import KEPT_FOLDER, keep_copy, write_whole, zipped
from course_lib.homework.assignments import ASSIGNED_FILE, assignments_in
from course_lib.homework.marking.contents import Contents, Version, is_agent_md, read_contents
from course_lib.homework.marking.files import files_on_disk
from course_lib.homework.marking.limits import Limits
from course_lib.homework.marking.marks import Marks, mark
from course_lib.homework.marking.scheme import MarkingScheme, visible_scheme
from course_lib.homework.marking.shown import MANIFEST, Shown, manifest_of
from course_lib.homework.project.files import project_files_in


def make_submission(start: Path, name: str) -> str:
    """Write the zip, and return what to tell the student."""
    folder = start if (start / ASSIGNED_FILE).exists() else course_folder() / "exercises"
    if not (folder / ASSIGNED_FILE).exists():
        raise ValueError(f"Your homework is not in {folder}. Run this in your course folder.")
    key, name = visible_scheme(folder), " ".join(name.split())[:100]
    assignments = assignments_in(folder)
    assigned = dict.fromkeys(exercise for each in assignments for exercise in each.exercises)
    key = replace(key, assignment=Assignment(exercises=tuple(assigned)))
    if name.casefold() in ("your name", "name", "..."):
        raise ValueError(f"Put your own name in place of {name!r}, as it is on the class list.")
    # Only the homework goes in. Other files, such as .env, are none of the instructor's business.
    files = [
        file
        for file in files_on_disk(folder)
        if len(file.path.parts) == 1 and (file.suffix == ".ipynb" or is_agent_md(file))
    ]
    contents = read_contents([*files, *project_files_in(folder)])
    marks, counted = mark(contents, key, Limits(), Event())

    label = re.sub(r"\W+", "_", name).strip("_")
    target = folder / (f"submission_{label}.zip" if label else "submission.zip")
    used = {version.file for version in contents.versions}
    entries = {str(f.path): f.read() for f in files if str(f.path) in used or is_agent_md(f)}
    entries[MANIFEST] = manifest_of(name, _shown(contents, marks, counted))
    data = zipped(entries | next(iter(contents.projects), {}))

    lines = [*_summary(marks, key, assignments), *marks.notes, *marks.attempts]
    if target.exists() and target.read_bytes() != data:  # It may be the only copy of older work.
        kept = keep_copy(target, "old", folder / KEPT_FOLDER)
        lines.append(f"Your earlier zip is kept as {kept.resolve()}")
    write_whole(target, data)
    lines.append(
        "The zip holds what was saved. If a tab shows unsaved work, save and submit again."
    )
    if not name:
        lines.append("The zip has no name in it. Give yours, unless you upload it while logged in.")
    last = download(target) if IN_BROWSER else f"Hand in this file: {target.resolve()}"
    return "\n".join([*lines, last])


def _shown(contents: Contents, marks: Marks, counted: dict[str, Version]) -> Shown:
    shown: Shown = {}
    for version in contents.versions:
        shown[version.id] = {
            exercise: outcome.status == "passed" and counted[exercise] == version
            for exercise, outcome in marks.outcomes.items()
            if counted[exercise].homework == version.homework
        }
    return shown


def _summary(marks: Marks, key: MarkingScheme, assignments: list[Assignment]) -> list[str]:
    def line(exercise: str) -> str:
        outcome = marks.outcomes.get(exercise)
        why = f" ({one_line(outcome.got)})" if outcome and outcome.got else ""
        return f"  {exercise}: {outcome.status if outcome else 'missing'}{why}"

    lines = []
    for assignment in assignments:
        own = replace(key, assignment=assignment)
        score, bonus = (marks.points(key.tests, ids) for ids in (own.assigned, own.bonus))
        lines.append(
            (f"{assignment.name}{assignment.when}: " if assignment.name else "")
            + f"{score:g} of {own.max_score:g} points on the visible cases, and {bonus:g} bonus."
        )
        lines += map(line, own.assigned)
    tried = [name for name, outcome in marks.outcomes.items() if outcome.status != "not started"]
    others = [line(exercise) for exercise in tried if exercise not in key.assigned]
    return lines + (["Also in the zip, but not assigned:", *others] if others else [])
