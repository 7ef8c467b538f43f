"""Which files of a folder the sandbox gets."""

import os
from codecs import BOM_UTF8
from pathlib import Path

from course_lib.files import is_junk

MAX_FILES = 2_000
MAX_MEGABYTES = 100


def read_folder(folder: str | Path) -> dict[str, bytes]:
    """The files by name. Hidden files such as .env, links and installed packages are left out."""
    top = Path(folder).expanduser().resolve()
    if not top.is_dir():
        raise ValueError(f"{folder} is not a folder. Give the folder that holds your files.")
    files: dict[str, bytes] = {}
    size = 0
    for parent, folders, names in os.walk(top):
        folders[:] = [name for name in folders if _belongs(Path(parent, name))]
        for name in names:
            path = Path(parent, name)
            if not (_belongs(path) and path.is_file()):
                continue
            size += path.stat().st_size
            if len(files) == MAX_FILES or size > MAX_MEGABYTES * 1_000_000:
                raise ValueError(
                    f"{folder} holds more than {MAX_FILES:,} files or {MAX_MEGABYTES} MB. "
                    "Put the files that the code needs in a smaller folder."
                )
            # Excel writes this mark first. It would become a part of the first column's name.
            files[path.relative_to(top).as_posix()] = path.read_bytes().removeprefix(BOM_UTF8)
    return files


def _belongs(path: Path) -> bool:
    is_link = path.resolve() != path  # This also finds the junctions of Windows.
    holds_packages = path.name == "node_modules" or (path / "pyvenv.cfg").exists()
    return not (is_junk(path.name) or is_link or holds_packages)
