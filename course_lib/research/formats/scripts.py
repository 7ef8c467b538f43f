"""Superscripts and subscripts in plain text, where 10 and a raised 6 must not become 106."""

import re

# These are clear without a mark: the ending of "1st", a trade mark, and a note such as "[2]".
_CLEAR = re.compile(r"st|nd|rd|th|[®™©°*†‡]+|\[.*\]|")


def superscript(text: str) -> str:
    if _CLEAR.fullmatch(text.strip()):
        return text
    return _marked("^", text)


def subscript(text: str, before: str) -> str:
    """H2O is clear as it is. A subscript needs a mark only where it would join a number."""
    if before[-1:].isdecimal() and text[:1].isdecimal():
        return _marked("_", text)
    return text


def _marked(mark: str, text: str) -> str:
    bare = text.strip()
    space_after = text[len(text.rstrip()) :]
    if bare.isalnum():
        return f"{mark}{bare}{space_after}"
    return f"{mark}({bare}){space_after}"
