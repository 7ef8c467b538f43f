"""One document in parts, which knows the pages or slides that each part is on."""

from bisect import bisect_right
from dataclasses import dataclass
from itertools import accumulate

from course_lib.research.formats.content import Content, Unit
from course_lib.research.parts import split


@dataclass(frozen=True)
class Document:
    parts: list[str]  # They add up to its text, whose first line is the title.
    places: list[str]  # for each part, such as "pages 3 to 4". It is empty if there are no pages.

    @classmethod
    def of(cls, content: Content, name: str) -> "Document":
        """`name` becomes the title, unless the text starts with one."""
        numbers = [number for number, page in enumerate(content.pages, start=1) if page]
        pages = [f"{page}\n\n" for page in content.pages if page]
        pages[-1] = pages[-1].removesuffix("\n\n")
        if not pages[0].startswith("#"):
            pages[0] = f"# {name}\n\n{pages[0]}"

        if content.unit == "slide":  # A slide is short, so a part would hold dozens of them.
            parts = [part for page in pages for part in _parts_of_slide(page)]
        else:
            parts = split("".join(pages))
        if content.unit is None:
            return cls(parts, [])

        page_ends = list(accumulate(map(len, pages)))
        places = []
        start = 0
        for part in parts:
            first = bisect_right(page_ends, start + len(part) - len(part.lstrip()))
            last = bisect_right(page_ends, start + len(part.rstrip()) - 1)
            places.append(_place(content.unit, numbers[first], numbers[max(first, last)]))
            start += len(part)
        return cls(parts, places)


def _parts_of_slide(text: str) -> list[str]:
    """The empty line after the slide stays in its last part, and never becomes a part itself."""
    parts = split(text.rstrip())
    parts[-1] += text[len(text.rstrip()) :]
    return parts


def _place(unit: Unit, first: int, last: int) -> str:
    return f"{unit} {first}" if first == last else f"{unit}s {first} to {last}"
