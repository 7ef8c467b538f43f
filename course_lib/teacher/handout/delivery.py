"""Writes a handout into a folder or a zip. In a folder, it never loses a student's work."""

import json
import time
import zipfile
from hashlib import sha256
from itertools import count
from pathlib import Path
from typing import Any

from course_lib.agent.log import counted
from course_lib.config.folder import is_course_folder
from course_lib.files import keep_copy, write_whole, zipped

MANIFEST = ".handout.json"
FORMAT = 1
_EXECUTABLE = "start.command"
# The course would not work, or would show other deadlines, with an old copy of one of these.
_ALWAYS_OURS = (
    *("course_lib/", "exercises/checks/", "exercises/assigned.txt", ".originals.zip"),
    *("class.toml", "pyproject.toml", "uv.lock", "hatch_build.py"),
)


def made_at(source: Path) -> float:
    """A handout that copies itself keeps its age. From the sources, it is new."""
    return float(_read_manifest(source).get("made", time.time()))


def write_folder(files: dict[str, bytes], folder: Path, made: float = 0) -> list[str]:
    """Make or update a handout, and return what to tell the user."""
    manifest = _read_manifest(folder)
    _check_place(folder, files, is_handout=bool(manifest))
    if manifest.get("made", 0) > made and (folder / "course_lib").is_dir() and made:
        raise ValueError(
            f"{folder} is newer than this copy of the course, so nothing was changed. To update, "
            "start the new one, and run the command in its terminal with the old folder's path."
        )
    delivered, digests = manifest.get("files", {}), _digests(files)
    ours = {name: {digest} for name, digest in delivered.items()}
    for name, more in manifest.get("under_way", {}).items():
        ours.setdefault(name, set()).update(more)
    # Noted first, so that after a kill these files are not taken for the student's.
    under_way = {n: sorted({*ours.get(n, ()), digests.get(n, "")}) for n in {*ours, *digests}}
    write_whole(folder / MANIFEST, _manifest(delivered, made, under_way=under_way))

    lines, written, removed = [], [], []
    for name, data in files.items():
        path, known = folder / name, {*ours.get(name, ()), digests[name]}
        if _digest_of(path) == digests[name]:
            continue
        if path.exists() and _digest_of(path) not in known:
            if delivered.get(name) == digests[name] and not name.startswith(".originals"):
                continue  # Edited, but we have nothing new.
            if name.startswith(_ALWAYS_OURS):
                kept = keep_copy(path, "mine")
                lines.append(f"Replaced {name}, which must be current. Yours is {kept.name}.")
            else:
                path = _place_for_new(path, known)
                lines.append(f"Kept your {name}. The new version is {path.name}.")
        write_whole(path, data)
        written.append(path.relative_to(folder).as_posix())
    for name in ours.keys() - files.keys():
        path = folder / name
        if path.resolve().is_relative_to(folder.resolve()) and _digest_of(path) in ours[name]:
            path.unlink()
            removed.append(name)
    if _EXECUTABLE in files:
        (folder / _EXECUTABLE).chmod(0o755)
    write_whole(folder / MANIFEST, _manifest(digests, made))
    if any(line.startswith("Kept") for line in lines):
        lines.append(
            "Go on working in your own files. Read the task in a .new file, and copy over any "
            "cell that you lack. If you answer in both, `submit` counts the better answer."
        )
    if removed:
        lines.append(f"Removed, as the course no longer has them: {_listed(removed)}.")
    if 0 < len(written) < len(files):
        lines.append(f"Updated: {_listed(written)}.")
    return [*lines, f"Wrote {len(written)} of {len(files)} files in {folder}."]


def _listed(names: list[str]) -> str:
    library = [name for name in names if name.startswith("course_lib/")]
    shown = sorted(set(names) - set(library))
    if library:
        shown.append(f"{counted(len(library), 'file')} in course_lib")
    return ", ".join(shown)


def write_zip(files: dict[str, bytes], path: Path, made: float) -> list[str]:
    """From the files themselves, so that nothing else in a folder can come along."""
    lines = []
    if path.exists() and not _is_an_untouched_handout(path):
        kept = keep_copy(path, "old")
        lines.append(f"{path.name} may hold work of yours, so the old file is kept as {kept}")
    files = {**files, MANIFEST: _manifest(_digests(files), made)}
    write_whole(path, zipped({f"{path.stem}/{name}": data for name, data in files.items()}))
    return lines


def _is_an_untouched_handout(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            names = archive.namelist()
            if f"{path.stem}/{MANIFEST}" not in names:
                return False
            files = {name.removeprefix(f"{path.stem}/"): archive.read(name) for name in names}
        delivered = json.loads(files.pop(MANIFEST))["files"]
        return bool(delivered == _digests(files))
    except (zipfile.BadZipFile, ValueError, KeyError):
        return False


def _check_place(folder: Path, files: dict[str, bytes], is_handout: bool) -> None:
    if (folder / "solutions").exists():
        raise ValueError(f"{folder} holds the solutions. Give a new folder, or an older handout.")
    if is_handout:
        return
    tops, parent = {name.partition("/")[0] for name in files}, folder.resolve().parent
    is_course = (parent / MANIFEST).exists() or (parent / "solutions").exists()
    if is_course and folder.resolve().name in {*tops, "solutions"}:
        raise ValueError(f"{folder} is a part of the course in {parent}. Give a whole folder.")
    for manifest in folder.glob(f"*/{MANIFEST}"):
        raise ValueError(f"There is a course in {manifest.parent}. To update it, give that folder.")
    if any(folder.glob("[!.]*")) and not is_course_folder(folder):
        raise ValueError(
            f"{folder} holds other files. Give a new folder, such as {folder / 'agents-course'}"
        )


def _place_for_new(path: Path, replaceable: set[str]) -> Path:
    """The first "name.new.ext" that is free, or that holds nothing to lose."""
    marks = (f"new{number if number > 1 else ''}" for number in count(1))
    places = (path.with_name(f"{path.stem}.{mark}{path.suffix}") for mark in marks)
    return next(p for p in places if not p.exists() or _digest_of(p) in replaceable)


def _read_manifest(folder: Path) -> dict[str, Any]:
    try:
        manifest = dict(json.loads((folder / MANIFEST).read_bytes()))
        return manifest | {"files": dict(manifest["files"])}
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return {}  # Then every file that differs counts as edited.


def _manifest(digests: dict[str, str], made: float, **more: object) -> bytes:
    return json.dumps({"format": FORMAT, "made": made, "files": digests, **more}, indent=1).encode()


def _digests(files: dict[str, bytes]) -> dict[str, str]:
    return {name: sha256(data).hexdigest() for name, data in files.items()}


def _digest_of(path: Path) -> str:
    return sha256(path.read_bytes()).hexdigest() if path.is_file() else "no file"
