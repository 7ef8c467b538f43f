"""The words of a query, and how to find those that an English search does not know."""

import re
import unicodedata

MIN_FRAGMENT = 5
MIN_NON_ASCII_WORD = 3
LETTERS_IN_AN_ENDING = 2
_FIRST_SYLLABLE_CHARACTER = "\u3040"  # Japanese, Chinese and Korean start here in Unicode.
_STOP_WORDS = """
    a about all also am an and any anything are as at be been by can could did do does for from had
    has have held how i if in into is it its me my of on or our please s should so some tell than
    that the their them then there these they this to up us was we were what when where which who
    whom why will with would you your
"""
# Thai, Lao, Burmese, Khmer, Japanese and Chinese put no spaces between words. Korean joins endings.
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u9fff\uac00-\ud7af]")
_ACCENTS = re.compile("[\u0300-\u036f\u064b-\u0652]")


def search_words(query: str) -> list[str]:
    """The words in lower case. Stop words are left out, unless there are no other words."""
    text = unicodedata.normalize("NFC", query).lower()
    words = "".join(c if _is_part_of_a_word(c) else " " for c in text).split()
    stop_words = _STOP_WORDS.split()
    return [word for word in words if word not in stop_words] or words


def _is_part_of_a_word(character: str) -> bool:
    """A letter, mark or number. \\w has no marks, so it would cut a Hindi word at its vowels."""
    return unicodedata.category(character).startswith(("L", "M", "N"))


def folded(text: str) -> str:
    """Without case or accents, so that Straße is strasse."""
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text.casefold()))
    return unicodedata.normalize("NFC", bare)


def fragments_of(word: str) -> list[str]:
    """What to look for inside other words, as in "Urlaubsantrag", or in text with no spaces."""
    word = folded(word)
    if _UNSPACED.search(word):
        size = 2 if word >= _FIRST_SYLLABLE_CHARACTER else 3  # two syllables, or three letters
        if len(word) <= size:
            return [word]
        return [word[start : start + size] for start in range(len(word) - size + 1)]
    min_length = MIN_FRAGMENT if word.isascii() else MIN_NON_ASCII_WORD
    if len(word) < min_length or word.isdecimal():
        return []
    length = max(MIN_FRAGMENT, len(word) - LETTERS_IN_AN_ENDING)  # The ending may differ.
    return [word[:length]]
