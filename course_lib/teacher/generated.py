"""Files that a command writes again and again. One that a person has changed is kept first."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path

from course_lib.files import KEPT_FOLDER, keep_copy, write_whole

MAX_NAMED = 10


class GeneratedFiles:
    """It knows a digest of what it wrote last. Any other content is somebody's work."""

    def __init__(self, folder: Path, copies: Path, digests: dict[str, str]) -> None:
        self._folder, self._copies = folder, copies
        self.digests = digests
        self.written: list[Path] = []
        self.kept: dict[Path, Path] = {}  # the copy of each file that was somebody's work

    def write(self, path: Path, data: bytes) -> None:
        if not path.is_file() or path.read_bytes() != data:
            self.keep_if_changed(path)
            write_whole(path, data)
            self.written.append(path)
        self.note(path)

    def remove(self, path: Path) -> None:
        self.keep_if_changed(path)
        path.unlink(missing_ok=True)
        self.digests.pop(self._name_of(path), None)

    def note(self, path: Path) -> None:
        """What is in this file now was made by the command."""
        self.digests[self._name_of(path)] = _digest_of(path)

    def keep_if_changed(self, path: Path) -> None:
        name = self._name_of(path)
        if path.is_file() and _digest_of(path) != self.digests.get(name):
            is_inside = path.resolve().is_relative_to(self._folder.resolve())
            place = (self._copies / name).parent if is_inside else self._copies
            self.kept[path] = keep_copy(path, "old", place)

    def lines_on_copies(self) -> list[str]:
        if len(self.kept) > MAX_NAMED:
            return [
                f"{len(self.kept):,} files were replaced that may hold work of yours. "
                f"The old ones are kept in {self._copies}"
            ]
        return [
            f"{path.name} may hold work of yours, so the old file is kept as {copy}"
            for path, copy in self.kept.items()
        ]

    def _name_of(self, path: Path) -> str:
        real, folder = path.resolve(), self._folder.resolve()
        return (real.relative_to(folder) if real.is_relative_to(folder) else real).as_posix()


@contextmanager
def generated_files(
    folder: Path, copies: Path | None = None, record: str = ".generated.json"
) -> Iterator[GeneratedFiles]:
    """The digests are saved at the end. After a kill, the next run only keeps too many copies."""
    try:
        digests = dict(json.loads((folder / record).read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):
        digests = {}
    files = GeneratedFiles(folder, copies or folder / KEPT_FOLDER, digests)
    try:
        yield files
    finally:
        write_whole(folder / record, json.dumps(files.digests, indent=1).encode())


def _digest_of(path: Path) -> str:
    return sha256(path.read_bytes()).hexdigest()
