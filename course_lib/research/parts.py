"""A long page is read in parts. The address of the third is the page's own, with `#3` after it."""

import re

from course_lib.research.web import WebError

MAX_PART_CHARACTERS = 4_000
_BREAKS = ("\n#", "\n\n", "\n", ". ", "。", " ")  # best first


def split(text: str, size: int = MAX_PART_CHARACTERS) -> list[str]:
    """Pieces that add up to the text. Each ends at the best break in its second half."""
    pieces = []
    start = 0
    while len(text) - start > size:
        end = _best_break(text, start + size // 2, start + size)
        pieces.append(text[start:end])
        start = end
    pieces.append(text[start:])
    return pieces


def _best_break(text: str, earliest: int, latest: int) -> int:
    for mark in _BREAKS:
        position = text.rfind(mark, earliest, latest)
        if position >= 0:
            return position + 1
    return latest


def part_url(url: str, number: int) -> str:
    return url if number == 1 else f"{url}#{number}"


def page_and_number(url: str) -> tuple[str, int]:
    """The address of the page, and the number of the part. It is the reverse of `part_url`."""
    match = re.fullmatch(r"(?P<page>.+)#(?P<number>[0-9]{1,6})", url.strip())
    if match is None:
        return url.strip(), 1
    return match["page"], int(match["number"])


def part_of(parts: list[str], url: str, number: int) -> str:
    """One part, under the page's title, with a last line that says how to go on."""
    if not 1 <= number <= len(parts):
        raise WebError(f"404, {url:.200} has no part {number}. Its last is {len(parts)}.")
    if len(parts) == 1:
        return parts[0]
    blocks = []
    if number > 1 and parts[0].startswith("#"):
        title, _, _ = parts[0].partition("\n")
        blocks.append(title[:200])
    if text := parts[number - 1].strip():
        blocks.append(text)
    onward = f"To go on, read {part_url(url, number + 1)}" if number < len(parts) else "The end."
    blocks.append(f"[Part {number} of {len(parts)}. {onward}]")
    return "\n\n".join(blocks)
