"""Saves a file in --out, with advice for the case that a spreadsheet has it open."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from course_lib.files import write_whole

FOR_EXCEL = "utf-8-sig"  # Excel reads UTF-8 only if the file starts with a byte order mark.


def save(path: Path, text: str, encoding: str = "utf-8") -> None:
    with advice_on_open_files():
        write_whole(path, text.encode(encoding, "replace"))


@contextmanager
def advice_on_open_files() -> Iterator[None]:
    try:
        yield
    except PermissionError as error:
        raise ValueError(
            f"{error.filename} cannot be written. Close it in Excel, check that it is not "
            "read-only, and run the command again. The marks so far are kept."
        ) from None
