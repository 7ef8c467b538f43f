"""Undoes what typesetting does to a word: ligatures, soft hyphens and breaks at a line's end."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import pairwise

_LETTER = r"[^\W\d_]"
_HYPHEN = r" ?[-\u2010\u00ad] *\n\s*"
_BROKEN_WORD = re.compile(rf"(?<={_LETTER}){_HYPHEN}(?={_LETTER})")
_BROKEN_AT_THE_END = re.compile(rf"{_LETTER}{_HYPHEN}\Z")
_INVISIBLE = re.compile("[\u00ad\u200b\u2060\ufeff]")
# Ligatures, letters of full width, and the bold and italic letters of formulas. NFKC on all of a
# text would also turn 10⁶ into 106.
_TYPESET = re.compile("[\u0132\u0133\ufb00-\ufdff\ufe70-\ufefc\uff01-\uffdc\U0001d400-\U0001d7ff]+")
# Many fonts keep these two ligatures at private codes, which NFKC does not know.
_PRIVATE_LIGATURES = str.maketrans({"\uf001": "fi", "\uf002": "fl"})


def normalised(text: str) -> str:
    text = text.translate(_PRIVATE_LIGATURES)
    text = _TYPESET.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text)
    text = _BROKEN_WORD.sub("", text)
    return unicodedata.normalize("NFC", _INVISIBLE.sub("", text))


def normalised_pieces(pieces: Sequence[str]) -> list[str]:
    """The pieces of one text. A word that is broken between two is whole in the first."""
    texts = []
    for piece, following in pairwise([*pieces, ""]):
        if following.strip() and _BROKEN_AT_THE_END.search(piece):
            piece += following.split()[0]
        texts.append(normalised(piece))
    return texts
