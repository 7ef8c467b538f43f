"""The text of each document in a folder, as Markdown with a title, and what had to be skipped."""

import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from hashlib import sha256
from itertools import islice
from pathlib import Path

from course_lib.config.settings import SettingsError

MAX_FILES = 2_000
MAX_FILE_BYTES = 30_000_000
MAX_CHARACTERS = 30_000_000  # in all files together
MAX_PDF_PAGES = 2_000
_pages_of_known_pdfs: dict[bytes, list[str]] = {}


@dataclass
class Documents:
    texts: dict[Path, str] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)  # why, by the name in the folder


def read_folder(folder: Path) -> Documents:
    documents, size = Documents(), 0
    for path in _files_in(folder):
        name = path.relative_to(folder)
        try:
            text, gap = _text_of(path)
        except Exception as error:  # A damaged file can fail anywhere in a library that reads it.
            documents.skipped[name.as_posix()] = _reason(error)
            continue
        documents.texts[name] = text if text.startswith("#") else f"# {path.stem}\n\n{text}"
        documents.skipped |= {name.as_posix(): gap} if gap else {}
        if (size := size + len(text)) > MAX_CHARACTERS:
            raise SettingsError(
                f"{folder} holds over {MAX_CHARACTERS:,} characters. Choose a smaller folder."
            )
    if not documents.texts:
        reasons = [f"{name}: {why}" for name, why in list(documents.skipped.items())[:5]]
        count = f"{len(documents.skipped):,} skipped, such as:" if reasons else ""
        headline = f"{folder} has no file to read ({', '.join(_READERS)}). {count}"
        raise SettingsError("\n".join([headline, *reasons]))
    return documents


class _Skip(Exception):
    """Says why, and what to do."""


def _reason(error: Exception) -> str:
    if isinstance(error, _Skip):
        return str(error)
    if isinstance(error, UnicodeDecodeError):
        return "It is not saved as UTF-8. Save it again as UTF-8."
    return f"It is damaged or locked ({type(error).__name__}). Open it, and save a new copy."


def _files_in(folder: Path) -> list[Path]:
    def visible(here: Path) -> Iterator[Path]:
        for path in here.iterdir():
            if not path.name.startswith((".", "~$")) and path.name != "__pycache__":
                yield from visible(path) if path.is_dir() and not path.is_symlink() else [path]

    if folder.is_file():
        raise SettingsError(f"{folder} is one file. Give the folder that it is in.")
    if not folder.is_dir():
        raise SettingsError(f"There is no folder {folder.resolve()}. Check its name.")
    paths = list(islice(visible(folder), 10 * MAX_FILES + 1))
    if len(paths) > 10 * MAX_FILES or sum(p.suffix.lower() in _READERS for p in paths) > MAX_FILES:
        raise SettingsError(
            f"{folder} has over {MAX_FILES:,} documents or {10 * MAX_FILES:,} files. "
            "Choose a smaller folder."
        )
    return sorted(paths)


def _text_of(path: Path) -> tuple[str, str]:
    """The text, and a sentence on any part that is missing from it."""
    if path.suffix.lower() not in _READERS or not path.is_file():
        raise _Skip("This kind of file is not read. Save it as PDF or as text.")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise _Skip(f"It is over {MAX_FILE_BYTES // 10**6} MB. Split it.")
    pages = [page.strip() for page in _READERS[path.suffix.lower()](path)]
    if not any(pages):
        raise _Skip("It has no text. If it is a scan, it needs text recognition (OCR) first.")
    blank = ", ".join(str(number) for number, page in enumerate(pages, start=1) if not page)
    gap = blank and f"Read only in part. These pages have no text, and may be scans: {blank:.100}."
    return "\n\n".join(filter(None, pages)), gap


def _plain(path: Path) -> list[str]:
    return [path.read_text(encoding="utf-8-sig")]


def _html(path: Path) -> list[str]:
    return [_from_html(path.read_bytes())]


def _rst(path: Path) -> list[str]:
    from docutils.core import publish_parts

    # A document must not pull in other files. Markup that only Sphinx knows is kept as text.
    safe = {"file_insertion_enabled": False, "raw_enabled": False, "_disable_config": True}
    quiet = {"report_level": 3, "halt_level": 5, "warning_stream": False}
    parts = publish_parts(_plain(path)[0], writer="html5", settings_overrides=safe | quiet)
    return [_from_html(parts["html_body"])]


def _pdf(path: Path) -> list[str]:
    """Reading one takes seconds, and the checks of a project build its agent many times."""
    digest = sha256(path.read_bytes()).digest()
    if digest not in _pages_of_known_pdfs:
        _pages_of_known_pdfs[digest] = _pages_of_pdf(path)
    return _pages_of_known_pdfs[digest]


def _pages_of_pdf(path: Path) -> list[str]:
    from pypdf import PdfReader

    logging.getLogger("pypdf").setLevel(logging.ERROR)
    pages = PdfReader(path).pages
    if len(pages) > MAX_PDF_PAGES:
        raise _Skip(f"It has over {MAX_PDF_PAGES:,} pages. Split it.")
    return [page.extract_text().encode(errors="replace").decode() for page in pages]


def _from_html(html: str | bytes) -> str:
    from bs4 import BeautifulSoup
    from markdownify import MarkdownConverter

    page = BeautifulSoup(html, "html.parser")
    title = " ".join(page.title.get_text().split()) if page.title else ""
    for tag in page.select("title, nav, [role=navigation], .system-message > p"):
        tag.extract()
    only_the_text = ["a", "img", "b", "strong", "i", "em"]
    converter = MarkdownConverter(
        heading_style="atx", escape_asterisks=False, escape_underscores=False, strip=only_the_text
    )
    text = str(converter.convert_soup(page)).strip()
    return text if text.startswith("# ") or not (title and text) else f"# {title}\n\n{text}"


_READERS: dict[str, Callable[[Path], list[str]]] = {
    **dict.fromkeys((".md", ".txt"), _plain),
    **dict.fromkeys((".html", ".htm"), _html),
    ".rst": _rst,
    ".pdf": _pdf,
}
