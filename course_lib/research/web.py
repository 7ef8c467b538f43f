"""What the research tools need from a source of pages."""

from typing import Protocol, TypedDict

MAX_RESULTS = 5
MAX_QUERY_CHARACTERS = 400


class SearchResult(TypedDict):
    title: str
    url: str
    snippet: str


class WebError(RuntimeError):
    """A search or a page failed. The model reads the message."""


class Web(Protocol):
    def search(self, query: str) -> list[SearchResult]: ...

    def read(self, url: str) -> str: ...
