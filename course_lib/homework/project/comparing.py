"""When a tool's result on this computer is the same as one that was saved on another."""

import math
import re

# A number that is not a part of a word, such as 12, -0.5 or 5.5e-17.
_NUMBER = re.compile(r"(?<![\w.])-?\d+(?:\.\d+)?(?:e[-+]?\d+)?(?!\w)")
# In "average failed. KeyError: 'a'", this is all from "KeyError" on. A saved run holds a tool's
# exception only as this text, which the model was sent.
_SAVED_EXCEPTION = re.compile(r"(?<= failed\. )(?P<type>\w+): .*", re.DOTALL)
_CLOSE_ENOUGH = 1e-9


class Comparable:
    """Two texts are equal if they differ only as Pythons and systems do.

    That is: in the last digits of a float, in the wording of an exception, in line ends and the
    separators of a path, and in order, as the items of a set or the files of a folder may.
    """

    def __init__(self, text: str) -> None:
        text = _SAVED_EXCEPTION.sub(r"\g<type>", text)
        text = re.sub(r"\b(Windows|Posix)Path\b", "Path", text)
        text = re.sub(r"\\+", "/", text)
        # In JSON, a line end is written with a backslash, which has just become a slash.
        text = text.replace("/r/n", " ").replace("/n", " ")
        self._numbers = sorted(_NUMBER.findall(text), key=lambda number: (float(number), number))
        self._words = sorted(re.findall(r"\w+|\S", _NUMBER.sub(" ", text)))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Comparable):
            return NotImplemented
        if self._words != other._words or len(self._numbers) != len(other._numbers):
            return False
        return all(map(_is_the_same_number, self._numbers, other._numbers))


def _is_the_same_number(one: str, other: str) -> bool:
    if one.lstrip("-").isdecimal() and other.lstrip("-").isdecimal():
        return one == other
    return math.isclose(float(one), float(other), rel_tol=_CLOSE_ENOUGH, abs_tol=_CLOSE_ENOUGH)
