"""What a reader returns, and what it raises."""

from dataclasses import dataclass, field
from typing import Literal

Unit = Literal["page", "slide"]


@dataclass(frozen=True)
class Content:
    pages: list[str]  # the text of each page or slide
    unit: Unit | None = None  # None if the file has no fixed pages. Then `pages` has one text.
    unread: list[str] = field(default_factory=list)  # what was left out, such as "pictures"


class UnreadableDocument(Exception):
    """The message says why, and what to do."""
