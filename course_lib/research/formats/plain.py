"""Text, Markdown and reStructuredText."""

from pathlib import Path

from course_lib.files import read_text
from course_lib.research.formats.content import Content, UnreadableDocument
from course_lib.research.formats.html import as_markdown

_NOT_UTF_8 = "It is not saved as UTF-8. Save it again as UTF-8."


def read_plain_text(path: Path) -> Content:
    return Content([_text_of(path)])


def read_rst(path: Path) -> Content:
    from bs4 import BeautifulSoup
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
    parts = publish_parts(_text_of(path), writer="html5", settings_overrides=settings)
    return Content([as_markdown(BeautifulSoup(parts["html_body"], "html.parser"))])


def _text_of(path: Path) -> str:
    try:
        text = read_text(path)
    except ValueError:
        raise UnreadableDocument(_NOT_UTF_8) from None
    # UTF-16 can pass as UTF-8, with a null beside each letter. A stray null does no harm.
    if text.rstrip("\0").count("\0") > len(text) / 4:
        raise UnreadableDocument(_NOT_UTF_8)
    return text
