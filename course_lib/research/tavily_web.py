"""The live web, through Tavily. Tavily fetches the pages, so this computer never does."""

from collections.abc import Iterator
from contextlib import contextmanager

import requests
from tavily import TavilyClient, errors

from course_lib.config.keys import hide_keys, remember_key
from course_lib.research.web import MAX_RESULTS, SearchResult, WebError

TIMEOUT_SECONDS = 30.0
SNIPPET_CHARACTERS = 300


class TavilyWeb:
    def __init__(
        self, key: str, address: str | None = None, timeout: float = TIMEOUT_SECONDS
    ) -> None:
        remember_key(key)
        self._timeout = timeout
        self._client = TavilyClient(api_key=key, api_base_url=address)

    def search(self, query: str) -> list[SearchResult]:
        if not query.strip():
            return []
        with self._explaining_errors():
            found = self._client.search(query, max_results=MAX_RESULTS, timeout=self._timeout)
        return [
            {
                "title": result.get("title") or result["url"],
                "url": result["url"],
                "snippet": (result.get("content") or "")[:SNIPPET_CHARACTERS],
            }
            for result in found["results"][:MAX_RESULTS]
        ]

    def read(self, url: str) -> str:
        with self._explaining_errors():
            found = self._client.extract([url], timeout=self._timeout)
        for result in found["results"]:
            if result.get("raw_content"):
                return str(result["raw_content"])
        failures = found["failed_results"]
        why = failures[0].get("error") if failures else None
        raise self._error(
            f"Could not read {url:.200}: {why or 'it has no text'}. Try another page."
        )

    @contextmanager
    def _explaining_errors(self) -> Iterator[None]:
        try:
            yield
        except errors.InvalidAPIKeyError:
            raise self._error("Tavily refused the key. Check TAVILY_API_KEY in .env.") from None
        except (errors.UsageLimitExceededError, errors.ForbiddenError) as error:
            raise self._error(
                f"Tavily's quota is spent, or it refuses this request ({error}). Wait, or leave "
                "COURSE_SEARCH blank to use the bundled pages."
            ) from None
        except errors.TimeoutError:
            raise self._error(f"Tavily took over {self._timeout:g} seconds. Try again.") from None
        except (errors.BadRequestError, requests.RequestException) as error:
            raise self._error(
                f"Tavily failed ({error}). Check the request and the network."
            ) from None

    def _error(self, message: str) -> WebError:
        return WebError(hide_keys(message)[:600])
