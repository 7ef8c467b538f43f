"""Gathers the files that students may have. It needs no packages, as a build runs it too."""

import zipfile
from collections.abc import Iterator
from pathlib import Path

from course_lib.config.class_file import NAME, ClassFile, advice_from, read_class_file, refuse
from course_lib.config.folder import LIBRARY, course_folder
from course_lib.files import KEPT_FOLDER
from course_lib.teacher.handout.changes import own_digests
from course_lib.teacher.handout.leaks import refuse_leaks
from course_lib.teacher.handout.starters import (
    has_answers,
    notebook_bytes,
    read_notebook,
    student_files,
    without_outputs,
)

RECORDINGS = "notebooks/recordings/"
PACKED_FILES = LIBRARY / "course_files"  # only in a wheel
ORIGINALS = ".originals.zip"  # A handout's own files as they came, whatever is done to them.
MAX_OWN_FILES, MAX_OWN_BYTES = 3_000, 200_000_000
_OUR_FOLDERS = (
    *("notebooks", "exercises", "slides", "docs", "handout"),
    *("solutions", "course_lib", "tests", "benchmarks", "grades", "dist", KEPT_FOLDER),
)
_NOT_FOR_STUDENTS = ("README.md", "CHANGELOG.md", "conftest.py", "pytest.ini", "PKG-INFO")
_LITTER = ("__pycache__", "Thumbs.db", "desktop.ini", "my_work", "project_files", "node_modules")


def source_folder() -> Path:
    """An instructor gives out their course folder. Anyone else gives out what was installed."""
    if (course_folder() / "solutions").is_dir() and (course_folder() / "notebooks").is_dir():
        return course_folder()
    return PACKED_FILES if PACKED_FILES.exists() else LIBRARY.parent


def is_handout(root: Path) -> bool:
    return (root / ORIGINALS).exists() and not (root / "solutions").exists()


def gather(root: Path) -> dict[str, bytes]:
    """Each file by its path. No notebook has outputs, as they can show anything private."""
    files = _as_saved(root)
    for name, data in files.items():
        if name.lower().endswith(".ipynb"):
            files[name] = notebook_bytes(without_outputs(read_notebook(data, name)))
    return files


def _as_saved(root: Path) -> dict[str, bytes]:
    """None is a copy that somebody may have typed an answer in."""
    if is_handout(root):
        try:
            with zipfile.ZipFile(root / ORIGINALS) as archive:
                return {name: archive.read(name) for name in archive.namelist()}
        except zipfile.BadZipFile:
            raise ValueError(f"{root / ORIGINALS} is damaged. Unpack the zip again.") from None
    patterns = Path(__file__).with_name("files.txt").read_text(encoding="utf-8").split()
    patterns += [name for name in own_digests() if name.startswith(RECORDINGS)]
    paths = [path for pattern in patterns for path in root.glob(pattern)]
    if (root / "solutions").exists():
        made = student_files(root / "solutions")
        refuse_leaks(root / "solutions")
    else:  # in a wheel or an sdist, where they were made when it was built
        made, paths = {}, [*paths, *_files_under(root / "exercises")]
    paths += _own_files(root, read_class_file(root))
    files = {path.relative_to(root).as_posix(): path.read_bytes() for path in sorted(paths)}
    return files | {f"exercises/{name}": data for name, data in made.items()}


def left_out(root: Path, files: dict[str, bytes]) -> list[str]:
    """What looks like an instructor's own work, and is not among the files."""
    if not (root / "solutions").exists():
        return []
    paths = [*_files_under(root / "notebooks"), *_files_under(root / "exercises")]
    paths += [p for p in sorted(root.iterdir()) if p.name not in _OUR_FOLDERS + _NOT_FOR_STUDENTS]
    given = {Path(name) for name in files} | {
        Path(name).parents[-2] for name in files if "/" in name
    }
    given |= {Path("solutions", name.name) for name in given if name.parts[0] == "exercises"}
    names = [path.relative_to(root) for path in (*paths, *sorted(root.glob("solutions/*.ipynb")))]
    return [
        name.as_posix()
        for name in names
        if name not in given and not _is_litter(name.name) and not name.match("submission*.zip")
    ]


def _own_files(root: Path, plan: ClassFile) -> list[Path]:
    named = [("extra_files", name) for name in plan.extra_files]
    found: list[Path] = []
    size = 0
    for key, name in [*named, *([("pages", plan.pages)] if plan.pages else [])]:
        path = root / name
        if not path.parent.is_dir() or path.name not in (p.name for p in path.parent.iterdir()):
            beside = [p.relative_to(root).as_posix() for p in sorted(path.parent.glob("[!.]*"))]
            advice = advice_from(name, beside) if beside else f"Give its path from {NAME}."
            refuse(key, f"There is no {name!r}. {advice}")
        if name.lower() in _OUR_FOLDERS:
            refuse(key, f"{name!r} can hold answers. Name the files in it one by one.")
        if key == "pages" and not path.is_dir():
            refuse(key, f"{name!r} is a file. Put it in a folder, and name the folder.")
        inside = list(_files_under(path)) if path.is_dir() else [path]
        if not inside:
            refuse(key, f"The folder {name!r} is empty. Put files in it, or remove it here.")
        found += inside
        size += sum(file.stat().st_size for file in inside)
        if len(found) > MAX_OWN_FILES or size > MAX_OWN_BYTES:
            limit = f"{MAX_OWN_FILES:,} files or {MAX_OWN_BYTES // 10**6} MB"
            refuse(key, f"With {name!r}, your own files are over {limit}. Give out fewer.")
        for file in inside:
            if _is_secret(file, root):
                shown = file.relative_to(root).as_posix()
                refuse(key, f"{shown} can hold answers, marks or keys. Take it out.")
    return found


def _is_secret(file: Path, root: Path) -> bool:
    real = file.resolve()
    private_folders = [(root / name).resolve() for name in ("solutions", "grades", KEPT_FOLDER)]
    is_private = any(real.is_relative_to(folder) for folder in private_folders)
    return is_private or real.name.startswith(".env") or has_answers(file.read_bytes())


def _files_under(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.rglob("*")):
        if path.is_file() and not any(map(_is_litter, path.relative_to(folder).parts)):
            yield path


def _is_litter(name: str) -> bool:
    return name.startswith((".", "~$")) or name in _LITTER
