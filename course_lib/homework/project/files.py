"""The folder that goes with the open project: the saved run, and whatever its tools read."""

from collections.abc import Iterable, Iterator
from contextlib import chdir, contextmanager
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory

from course_lib.files import write_files
from course_lib.homework.marking.files import File, files_on_disk

NOTEBOOK = "project"
FOLDER = "project_files"
RUN_FILE = "run.json"
MAX_FILES = 200
MAX_BYTES = 10_000_000


def is_project_file(file: File) -> bool:
    return FOLDER in file.path.parts[:-1]


def read_project_files(files: Iterable[File]) -> dict[str, bytes]:
    """The bytes of each file, by its path from the notebook, such as project_files/run.json."""
    found: dict[str, File] = {}
    for file in files:
        depth_of_folder = file.path.parts.index(FOLDER)
        parts = file.path.parts[depth_of_folder + 1 :]
        if ".." in parts or PureWindowsPath(*parts).drive:
            raise ValueError(f"{file.path} points outside the folder")
        found["/".join([FOLDER, *parts])] = file
        if len(found) > MAX_FILES or sum(f.size for f in found.values()) > MAX_BYTES:
            raise ValueError(f"it has over {MAX_FILES} files or {MAX_BYTES // 1_000_000} MB")
    return {name: file.read() for name, file in found.items()}


def project_files_in(folder: Path) -> Iterator[File]:
    for file in files_on_disk(folder / FOLDER):
        yield File(FOLDER / file.path, file.size, file.load)


@contextmanager
def in_a_copy() -> Iterator[None]:
    """Work in a temporary folder with a copy of the files, so tools cannot change the real ones."""
    files = read_project_files(project_files_in(Path().resolve()))
    with TemporaryDirectory(ignore_cleanup_errors=True) as name, chdir(name):
        write_files(files, Path())
        yield
