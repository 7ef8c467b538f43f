"""Fixes the links that lead to files which a class leaves out.

This reads two forms that lessons are written in: the closing line that starts "**Next:**", and a
table with a row for each lesson. Text in any other form is safe: its dead link becomes plain text.
"""

import posixpath
import re
from collections.abc import Collection
from urllib.parse import quote, unquote

from course_lib.teacher.handout.outline import Lesson

# **Next:** [03 · Limits](03_limits.ipynb), and the rest of that line
_NEXT_LINE = re.compile(r"(?m)^\*\*Next:\*\* \[[^\]]*\]\((?P<address>(?P<number>\d\d)_[^)]*)\).*$")
# | [03 · Limits](03_limits.ipynb) | and the rest of that row |
_LESSON_ROW = re.compile(r"(?m)^\| \[[^\]]*\]\((?P<address>\d\d_[^)]*)\).*\n?")
_CODE = r"(?s:```.*?```)|`[^`\n]*`"  # a block or a span of code
_LINK = r"!?\[(?P<text>[^\]\n]*)\]\((?P<address>[^)\s]+)\)"  # [text](address), or an image
_CODE_OR_LINK = re.compile(f"{_CODE}|{_LINK}")  # Code is matched so that no link in it is changed.
_NOT_A_FILE = re.compile(r"#|\w+:")  # an address that starts like "#recap" or "https:"


class LinkFixer:
    """Fixes the Markdown of the file at `path`. `given` has every path that is in the handout."""

    def __init__(self, path: str, given: Collection[str], lessons: list[Lesson]) -> None:
        self._folder = posixpath.dirname(path)
        self._given = given
        self._lessons = lessons
        self.missing: list[str] = []  # the targets of the links that became plain text

    def fixed(self, markdown: str) -> str:
        markdown = _NEXT_LINE.sub(self._fixed_next_line, markdown)
        markdown = _LESSON_ROW.sub(self._row_or_nothing, markdown)
        return _CODE_OR_LINK.sub(self._fixed_link, markdown)

    def _fixed_next_line(self, line: re.Match[str]) -> str:
        if not self._is_dead(line["address"]):
            return line[0]
        for lesson in self._lessons:
            if lesson.number > line["number"]:
                address = quote(posixpath.basename(lesson.path))
                return f"**Next:** [{lesson.title}]({address})"
        return "This is the last lesson of your class."

    def _row_or_nothing(self, row: re.Match[str]) -> str:
        return "" if self._is_dead(row["address"]) else row[0]

    def _fixed_link(self, match: re.Match[str]) -> str:
        is_code = match["address"] is None
        if is_code or not self._is_dead(match["address"]):
            return match[0]
        self.missing.append(self._target_of(match["address"]))
        return f"{match['text']} (not in this class)"

    def _is_dead(self, address: str) -> bool:
        if _NOT_A_FILE.match(address):
            return False
        return self._target_of(address) not in self._given

    def _target_of(self, address: str) -> str:
        name = unquote(address.partition("#")[0])
        return posixpath.normpath(posixpath.join(self._folder, name))
