"""A page as the fake researcher sees it: a title, passages and links."""

import re
from dataclasses import dataclass
from functools import lru_cache

SENTENCES_A_PASSAGE = 3
_URL = re.compile(r"https?://[^\s)>\]]*[^\s)>\].,]")
_NO_PROSE = re.compile(r"[-*] .*https?://|.* corrects(?: https?://|$)|.*call \w+ with \{")


@dataclass(frozen=True)
class Page:
    """A page that was read, or a search result whose text is its snippet."""

    url: str
    title: str
    text: str

    @classmethod
    def read_from(cls, url: str, text: str) -> "Page":
        heading = re.match(r"#+ *(.*)", text.strip())
        return cls(url, heading[1].strip() if heading else url, text)

    @property
    def site(self) -> str:
        match = re.match(r"https?://(?:www\.)?([^/.]+)", self.url)
        return match[1] if match else ""

    @property
    def passages(self) -> list[str]:
        return [passage for _, passage in _passages(self.text)]

    @property
    def headings(self) -> list[str]:
        """For each passage, the title and the heading that it stands under."""
        return [f"{self.title} {heading}" for heading, _ in _passages(self.text)]

    @property
    def links(self) -> list[tuple[str, str]]:
        """Each address on the page, with the words around it."""
        parts = re.split(r"\n|(?<=[.!?]) ", self.text)
        found = [(url, _URL.sub("", part)) for part in parts for url in _URL.findall(part)]
        return [(url, words) for url, words in found if url not in self.corrects]

    @property
    def corrects(self) -> list[str]:
        return re.findall(rf"corrects ({_URL.pattern})", self.text)


@lru_cache(maxsize=1024)
def _passages(text: str) -> list[tuple[str, str]]:
    """Each paragraph, or each few sentences of a long one, after its section's heading."""
    sections = ["", *re.split(r"(?m)^##+ *(.*)$", text)]
    return [
        (heading, " ".join(sentences[start : start + SENTENCES_A_PASSAGE]))
        for heading, section in zip(sections[::2], sections[1::2], strict=True)
        for sentences in map(sentences_in, re.split(r"\n\s*\n", section))
        for start in range(0, len(sentences), SENTENCES_A_PASSAGE)
    ]


def sentences_in(text: str) -> list[str]:
    """Sentences and list items. No headings, links, tool calls, notes in brackets or cut pieces."""
    blocks = re.split(r"\n\s*\n|\n(?=\s*[-*] )", re.sub(r"(?m)^(#.*|\[.*\])$", "", text))
    parts = [part for block in blocks for part in re.split(r"(?<=[.!?]) ", " ".join(block.split()))]
    whole = [part for part in parts if not (part.startswith("...") or part.endswith("..."))]
    return [
        part.lstrip("-* ") for part in whole if 3 < len(part) < 600 and not _NO_PROSE.match(part)
    ]
