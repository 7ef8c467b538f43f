"""The text of each document in a folder, as Markdown with a title, and what had to be skipped."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path

from course_lib.browser import NotInBrowser
from course_lib.config.settings import SettingsError
from course_lib.files import is_junk
from course_lib.research.document import Document
from course_lib.research.formats import READERS, advice_for
from course_lib.research.formats.content import Content, UnreadableDocument

MAX_DOCUMENTS = 2_000
MAX_FILES = 20_000  # of any kind
MAX_FILE_BYTES = 30_000_000
MAX_CHARACTERS = 30_000_000  # in all files together


@dataclass
class Documents:
    read: dict[Path, Document] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)  # why, by the name in the folder


def read_folder(folder: Path) -> Documents:
    documents = Documents()
    characters = 0
    for path in _files_in(folder):
        name = path.relative_to(folder)
        try:
            content = _content_of(path)
        except UnreadableDocument as error:
            documents.skipped[name.as_posix()] = str(error)
            continue
        if note := _note_on_the_unread(content):
            documents.skipped[name.as_posix()] = note
        documents.read[name] = Document.of(content, path.stem)
        characters += sum(map(len, content.pages))
        if characters > MAX_CHARACTERS:
            raise SettingsError(
                f"{folder} holds over {MAX_CHARACTERS:,} characters. Choose a smaller folder."
            )
    if not documents.read:
        raise SettingsError(_nothing_to_read(folder, documents.skipped))
    return documents


def _files_in(folder: Path) -> list[Path]:
    if folder.is_file():
        raise SettingsError(f"{folder} is one file. Give the folder that it is in.")
    if not folder.is_dir():
        raise SettingsError(f"There is no folder {folder.resolve()}. Check its name.")
    paths = list(islice(_walk(folder), MAX_FILES + 1))
    documents = [path for path in paths if path.suffix.lower() in READERS]
    if len(paths) > MAX_FILES or len(documents) > MAX_DOCUMENTS:
        raise SettingsError(
            f"{folder} has over {MAX_DOCUMENTS:,} documents or {MAX_FILES:,} files. "
            "Choose a smaller folder."
        )
    return sorted(paths)


def _walk(folder: Path) -> Iterator[Path]:
    for path in folder.iterdir():
        if is_junk(path.name):
            continue
        if path.is_dir() and not path.is_symlink():
            yield from _walk(path)
        else:
            yield path


def _content_of(path: Path) -> Content:
    """The text of each page. At least one of them is not empty."""
    try:
        content = _read(path)
    except UnreadableDocument:
        raise
    except NotInBrowser as error:
        raise UnreadableDocument(str(error)) from None
    except Exception as error:  # A damaged file can fail anywhere in a library that reads it.
        raise UnreadableDocument(
            f"It is damaged or locked ({type(error).__name__}). Open it, and save a new copy."
        ) from None
    pages = [page.strip() for page in content.pages]
    if not any(pages):
        raise UnreadableDocument(_note_on_no_text(content))
    return replace(content, pages=pages)


def _read(path: Path) -> Content:
    suffix = path.suffix.lower()
    reader = READERS.get(suffix)
    if reader is None or not path.is_file():
        raise UnreadableDocument(f"This kind of file is not read. {advice_for(suffix)}")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise UnreadableDocument(f"It is over {MAX_FILE_BYTES // 10**6} MB. Split it.")
    return reader(path)


def _note_on_no_text(content: Content) -> str:
    notes = ["It has no text."]
    if content.unread:
        notes.append(f"Not read: {'; '.join(content.unread)}.")
    if content.unit == "page" or "pictures" in content.unread:
        notes.append("If it is a scan, it needs text recognition (OCR) first.")
    return " ".join(notes)


def _note_on_the_unread(content: Content) -> str:
    """It is empty if the whole file was read."""
    notes = []
    blank = [str(number) for number, page in enumerate(content.pages, start=1) if not page]
    if blank and content.unit == "slide":
        notes.append(f"These slides have no text: {', '.join(blank):.100}.")
    elif blank:
        notes.append(f"These pages have no text, and may be scans: {', '.join(blank):.100}.")
    if content.unread:
        notes.append(f"Not read: {'; '.join(content.unread)}.")
    return " ".join(["Read only in part.", *notes]) if notes else ""


def _nothing_to_read(folder: Path, skipped: dict[str, str]) -> str:
    message = f"{folder} has no file to read ({', '.join(READERS)})."
    if skipped:
        message += f" {len(skipped):,} skipped, such as:"
    for name, why in islice(skipped.items(), 5):
        message += f"\n{name}: {why}"
    return message
