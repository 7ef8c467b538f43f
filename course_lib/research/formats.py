"""The text of one document, as Markdown. Each reader returns a list with the text of each page."""

import logging
from collections.abc import Callable
from hashlib import sha256
from pathlib import Path

from course_lib.files import read_text

MAX_PDF_PAGES = 2_000
_pages_of_known_pdfs: dict[bytes, list[str]] = {}


class UnreadableDocument(Exception):
    """The message says why, and what to do."""


def _read_plain_text(path: Path) -> list[str]:
    try:
        return [read_text(path)]
    except ValueError:
        raise UnreadableDocument("It is not saved as UTF-8. Save it again as UTF-8.") from None


def _read_html(path: Path) -> list[str]:
    return [_html_as_markdown(path.read_bytes())]


def _read_rst(path: Path) -> list[str]:
    from docutils.core import publish_parts

    settings = {
        # A document must not pull in other files.
        "file_insertion_enabled": False,
        "raw_enabled": False,
        "_disable_config": True,  # Despite its name, docutils documents this setting.
        # Markup that only Sphinx knows is kept as text, and gives no warning.
        "report_level": 3,
        "halt_level": 5,
        "warning_stream": False,
    }
    [source] = _read_plain_text(path)
    parts = publish_parts(source, writer="html5", settings_overrides=settings)
    return [_html_as_markdown(parts["html_body"])]


def _read_pdf(path: Path) -> list[str]:
    # Reading one takes seconds, and the checks of a project build its agent many times.
    digest = sha256(path.read_bytes()).digest()
    if digest not in _pages_of_known_pdfs:
        _pages_of_known_pdfs[digest] = _pages_of_pdf(path)
    return _pages_of_known_pdfs[digest]


def _pages_of_pdf(path: Path) -> list[str]:
    from pypdf import PdfReader

    logging.getLogger("pypdf").setLevel(logging.ERROR)
    pages = PdfReader(path).pages
    if len(pages) > MAX_PDF_PAGES:
        raise UnreadableDocument(f"It has over {MAX_PDF_PAGES:,} pages. Split it.")
    # A PDF can hold half of a character, which SQLite would refuse. It becomes "?".
    return [page.extract_text().encode(errors="replace").decode() for page in pages]


def _html_as_markdown(html: str | bytes) -> str:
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
    if title and text and not text.startswith("# "):
        return f"# {title}\n\n{text}"
    return text


READERS: dict[str, Callable[[Path], list[str]]] = {
    ".md": _read_plain_text,
    ".txt": _read_plain_text,
    ".html": _read_html,
    ".htm": _read_html,
    ".rst": _read_rst,
    ".pdf": _read_pdf,
}
