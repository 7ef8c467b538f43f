"""The text of one document, as Markdown. There is one reader for each kind of file."""

from collections.abc import Callable
from pathlib import Path

from course_lib.research.formats.content import Content
from course_lib.research.formats.html import read_html
from course_lib.research.formats.pdf import read_pdf
from course_lib.research.formats.plain import read_plain_text, read_rst
from course_lib.research.formats.powerpoint import read_powerpoint
from course_lib.research.formats.word import read_word

READERS: dict[str, Callable[[Path], Content]] = {
    ".md": read_plain_text,
    ".txt": read_plain_text,
    ".html": read_html,
    ".htm": read_html,
    ".rst": read_rst,
    ".pdf": read_pdf,
    ".docx": read_word,
    ".pptx": read_powerpoint,
}
_SAVE_AS_DOCX = "Open it in Word or LibreOffice, and save it as .docx."
_SAVE_AS_PPTX = "Open it in PowerPoint or LibreOffice, and save it as .pptx."


def advice_for(suffix: str) -> str:
    """What to do with a kind of file that has no reader."""
    if suffix in (".doc", ".docm", ".odt", ".rtf"):
        return _SAVE_AS_DOCX
    if suffix in (".ppt", ".pptm", ".pps", ".ppsx", ".odp"):
        return _SAVE_AS_PPTX
    return "Save it as PDF or as text."
