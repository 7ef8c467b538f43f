"""The learning platforms. Each has one file here, which holds all of its rules.

To add a platform:

1. Write one file in this folder, such as `toy.py` below. It needs a subclass of `Export`, a
   subclass of `Platform`, and the name `PLATFORM`. base.py lists what else they may provide.
2. Add the line `"toy",` to `_MODULES` in this file, above `"canvas"`.
3. Follow "A learning platform" in docs/contributing.md, for the test and the manual.

This platform names a file "toy-17-Ada Lovelace-hw1.ipynb", and exports a table with the headings
"Toy id", "Learner" and "Capstone mark":

    import re

    from course_lib.teacher.grading.platforms.base import Export, Platform, Stamp

    class ToyExport(Export):
        grade_heading = r".* mark"

        @staticmethod
        def recognises(header, last_row):
            return "toy id" in header

        def name_columns(self):
            return [self.header.index("learner")]

        def id_columns(self):
            return [self.header.index("toy id")]

    class Toy(Platform):
        name = "Toy"
        exports = (ToyExport,)

        def read_stamp(self, file_name, is_folder):
            match = re.match(r"toy-(?P<id>[0-9]+)-(?P<name>.+?)-", file_name)
            if match is None:
                return None
            return Stamp(self, match["name"], match["id"])

    PLATFORM = Toy()

tests/teacher/grading/test_platforms.py grades a class with this example.
"""

from importlib import import_module
from pathlib import PurePosixPath

from course_lib.homework.project.files import FOLDER as PROJECT_FOLDER
from course_lib.teacher.grading.platforms.base import Export, Platform, Stamp
from course_lib.teacher.grading.sheets import Table

# The first platform that recognises a file wins. Keep Canvas last, because its pattern for
# file names also fits some files of other platforms.
_MODULES = [
    "moodle",
    "brightspace",
    "blackboard",
    "canvas",
]
PLATFORMS: list[Platform] = [import_module(f"{__name__}.{name}").PLATFORM for name in _MODULES]


def stamp_on(path: PurePosixPath) -> Stamp | None:
    """What a platform wrote into this path, or None if no platform recognises it."""
    if path.parts[0] == PROJECT_FOLDER:
        return None
    # The whole download may be inside one more folder, so the second part is tried too.
    for depth, file_name in enumerate(path.parts[:2], start=1):
        is_folder = depth < len(path.parts)
        for platform in PLATFORMS:
            stamp = platform.read_stamp(file_name, is_folder)
            if stamp is not None:
                return stamp
    return None


def as_export(table: Table) -> Export | None:
    """The table as a platform's export, or None if no platform recognises it."""
    header = table.header
    if len(header) < 2 or not header[0] or not header[1]:
        return None
    last_row = table.last_row
    guess = None
    for platform in PLATFORMS:
        for kind in platform.exports:
            if not kind.recognises(header, last_row):
                continue
            if not kind.is_recognised_by_a_guess:
                return kind(platform, table)
            if guess is None:
                guess = kind(platform, table)
    return guess
