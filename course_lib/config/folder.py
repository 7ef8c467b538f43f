"""The one rule for where the course folder is. Settings are never read or written above it."""

from pathlib import Path

from course_lib.browser import DRIVE, IN_BROWSER

LIBRARY = Path(__file__).parents[1]
# A folder that holds any of these is a copy of the course.
_SIGNS = ("course_lib", "class.toml", "exercises/assigned.txt", "solutions/assigned.txt")


def course_folder() -> Path:
    """The nearest copy of the course, from the working folder upwards.

    Outside every copy, it is the copy that holds this library. If the library was installed
    from a wheel, there is no such copy, and it is the working folder.
    """
    if IN_BROWSER:
        return Path(DRIVE)
    here = Path.cwd()
    for folder in (here, *here.parents):
        if is_course_folder(folder):
            return folder
    return here if is_from_a_wheel() else LIBRARY.parent


def is_course_folder(folder: Path) -> bool:
    return any((folder / sign).exists() for sign in _SIGNS)


def is_from_a_wheel() -> bool:
    return not (LIBRARY.parent / "pyproject.toml").exists()
