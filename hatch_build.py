"""Puts the students' files into a wheel or an sdist, with exercises made from the solutions."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

_ALREADY_IN_AN_SDIST = ("pyproject.toml", "hatch_build.py", "LICENSE")


class CourseFiles(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._folder = TemporaryDirectory()
        if version == "editable":
            return
        is_wheel = self.target_name == "wheel"
        files = _course_files(Path(self.root))
        for number, (name, data) in enumerate(files.items()):
            if not is_wheel and name in _ALREADY_IN_AN_SDIST:
                continue
            temporary_file = Path(self._folder.name, str(number))
            temporary_file.write_bytes(data)
            place = f"course_lib/course_files/{name}" if is_wheel else name
            build_data["force_include"][str(temporary_file)] = place

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._folder.cleanup()


def _course_files(root: Path) -> dict[str, bytes]:
    # The real course_lib/__init__.py imports packages that a build does not have.
    # So an empty package takes its place, and only the modules that we need are loaded.
    package = ModuleType("course_lib")
    package.__path__ = [str(root / "course_lib")]
    sys.modules["course_lib"] = package
    from course_lib.teacher.handout.sources import ORIGINALS, gather, is_handout

    if is_handout(root):
        return {ORIGINALS: (root / ORIGINALS).read_bytes()}
    return gather(root)
