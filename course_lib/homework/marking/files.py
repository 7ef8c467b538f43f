"""Files on disk and inside zips, behind one type. Nothing is ever unpacked to disk."""

import io
import os
import unicodedata
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath

from course_lib.files import is_junk

MAX_FILE_BYTES = 50_000_000


@dataclass(frozen=True)
class File:
    path: PurePosixPath
    size: int
    load: Callable[[], bytes]

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower()

    def read(self) -> bytes:
        if self.size > MAX_FILE_BYTES:
            raise ValueError(f"it is over the limit of {MAX_FILE_BYTES // 1_000_000} MB")
        try:
            return self.load()
        except Exception as error:  # A damaged zip can fail in any of its decompressors.
            raise ValueError(f"it cannot be read ({error})") from None


def files_on_disk(folder: Path, skip: Path | None = None) -> Iterator[File]:
    """Every file in this folder and below it, except junk and what is in the folder `skip`."""
    for parent, folders, names in os.walk(folder):
        here = Path(parent)
        wanted = [name for name in folders if not _is_left_out(name)]
        # os.walk enters only the folders that stay in this list.
        folders[:] = sorted(name for name in wanted if (here / name).resolve() != skip)
        for name in sorted(names):
            if not _is_left_out(name) and (here / name).is_file():
                yield file_on_disk(here / name, folder)


def file_on_disk(path: Path, folder: Path) -> File:
    return File(_tidy(path.relative_to(folder).as_posix()), path.stat().st_size, path.read_bytes)


def files_in_zip(source: Path | File) -> list[File]:
    stream = source if isinstance(source, Path) else io.BytesIO(source.read())
    try:
        archive = zipfile.ZipFile(stream)
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        raise ValueError("it is not a zip file, or it is damaged") from None
    files = []
    for entry in archive.infolist():
        path = _tidy(entry.filename)
        is_folder = entry.filename.endswith(("/", "\\")) or not path.parts
        if not is_folder and not any(_is_left_out(part) for part in path.parts):
            files.append(File(path, entry.file_size, partial(_read_entry, archive, entry)))
    return files


def _read_entry(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    with archive.open(entry) as stream:
        return stream.read(entry.file_size)  # An entry may be larger than it says it is.


def _tidy(path: str) -> PurePosixPath:
    """The same path for the same file, whichever system it came from."""
    path = path.encode(errors="replace").decode()  # A name on disk may not be valid text.
    path = path.replace("\\", "/").lstrip("/")
    return PurePosixPath(unicodedata.normalize("NFC", path))


def _is_left_out(name: str) -> bool:
    """Some students hand in their whole Python environment, which has thousands of files."""
    return is_junk(name) or name == "site-packages"
