"""Web pages. The readers of Word and reStructuredText make HTML too, and end here."""

import warnings
from copy import copy
from pathlib import Path
from typing import TYPE_CHECKING

from course_lib.research.formats.content import Content, UnreadableDocument
from course_lib.research.formats.scripts import subscript, superscript

if TYPE_CHECKING:
    from bs4 import BeautifulSoup, Tag

MAX_COLUMNS = 1_000  # as in a browser


def read_html(path: Path) -> Content:
    from bs4 import BeautifulSoup, UnusualUsageWarning

    text = _decoded(path.read_bytes())
    # bs4 would print advice for programmers, for example on a page that starts with "<?xml".
    with warnings.catch_warnings(action="ignore", category=UnusualUsageWarning):
        # html5lib follows the rules of a browser, so it knows where a missing end tag belongs.
        page = BeautifulSoup(text, "html5lib")
    return Content([as_markdown(page)])


def _decoded(data: bytes) -> str:
    """The text, in the encoding that the file declares. With no declaration, it must be UTF-8."""
    import webencodings
    from bs4.dammit import EncodingDetector

    data, encoding = EncodingDetector.strip_byte_order_mark(data)
    label = EncodingDetector.find_declared_encoding(data, is_html=True)
    declared = webencodings.lookup(label or "")  # A browser reads "latin1" as windows-1252.
    # A declaration that can be read as ASCII is not in UTF-16, whatever it says.
    if encoding is None and declared and not declared.name.startswith("utf-"):
        if not data.isascii() and _is_utf_8(data):
            raise UnreadableDocument(
                f"It declares the encoding {label}, but seems to be UTF-8. "
                'Save it as UTF-8, with <meta charset="utf-8"> in place of that declaration.'
            )
        encoding = declared.codec_info.name
    try:
        text = data.decode(encoding or "utf-8")
    except UnicodeDecodeError:
        text = None
    if text is None or "<\0" in text:  # UTF-16 can pass as UTF-8, with a null beside each letter.
        raise UnreadableDocument(
            f"It is not saved as {encoding or 'UTF-8'}, and declares no other known encoding. "
            'Save it as UTF-8, with <meta charset="utf-8">.'
        )
    return text


def _is_utf_8(data: bytes) -> bool:
    try:
        data.decode()
    except UnicodeDecodeError:
        return False
    return True


def as_markdown(page: "BeautifulSoup") -> str:
    from markdownify import MarkdownConverter

    title = " ".join(page.title.get_text().split()) if page.title else ""
    for tag in page.select("title, nav, [role=navigation], .system-message > p"):
        tag.extract()
    _mark_scripts(page)
    for table in page.find_all("table"):
        _repeat_tall_cells(table)
    only_the_text = ["a", "img", "b", "strong", "i", "em"]
    converter = MarkdownConverter(
        heading_style="atx", escape_asterisks=False, escape_underscores=False, strip=only_the_text
    )
    try:
        text = str(converter.convert_soup(page)).strip()
    except RecursionError:
        raise UnreadableDocument(
            "It has hundreds of tags inside one another. Open it, and save it as PDF."
        ) from None
    if title and text and not text.startswith("# "):
        return f"# {title}\n\n{text}"
    return text


def _mark_scripts(page: "BeautifulSoup") -> None:
    for tag in reversed(page.find_all(["sup", "sub"])):  # An inner one comes before its outer one.
        if tag.name == "sup":
            tag.string = superscript(tag.get_text())
        else:
            before = tag.find_previous(string=True) or ""
            tag.string = subscript(tag.get_text(), str(before))


def _repeat_tall_cells(table: "Tag") -> None:
    """Copy a cell into each row that it spans. Otherwise the cells beside it change column."""
    from_above: dict[int, Tag] = {}  # by column
    for row in table.select(":scope > tr, :scope > * > tr"):
        own_cells = list(reversed(row.find_all(["td", "th"], recursive=False)))
        for_below = {}
        column = 0
        while own_cells or column in from_above:
            if column in from_above:
                cell = copy(from_above[column])
                cell["rowspan"] = str(_span(cell, "rowspan") - 1)
                if own_cells:
                    own_cells[-1].insert_before(cell)
                else:
                    row.append(cell)
            else:
                cell = own_cells.pop()
            if _span(cell, "rowspan") > 1:
                for_below[column] = cell
            column += min(_span(cell, "colspan"), MAX_COLUMNS)
        from_above = for_below


def _span(cell: "Tag", attribute: str) -> int:
    value = str(cell.get(attribute, "")).strip()
    return max(1, int(value)) if value.isdecimal() else 1
