"""Clients for real servers. Each server gets its own key and nothing that is meant for another."""

from typing import Any
from urllib.parse import urlsplit

import httpx2
import openai

from course_lib.models.settings import SettingsError, key_setting, setting

OPENAI_ADDRESS = "https://api.openai.com/v1"
TIMEOUT = httpx2.Timeout(120, connect=10)
_PLAIN_HEADERS = {
    *("host", "accept", "accept-encoding", "connection", "content-length", "content-type"),
    "user-agent",
}


def connect(model_name: str) -> tuple[str, openai.OpenAI]:
    """The name that the server knows a model by, and a client for that server."""
    if setting("COURSE_BASE_URL"):
        return model_name, default_client()
    provider, _, model_id = (part.strip() for part in model_name.partition("/"))
    if provider.lower() != "openai" or not model_id:
        raise SettingsError(
            f"{model_name!r:.60} is not a model name that the course knows. Use 'cheap', "
            "'strong', 'fake' or 'openai/<model id>'. For any other server, also set "
            "COURSE_BASE_URL. See docs/settings.md."
        )
    return model_id, default_client()


def default_client() -> openai.OpenAI:
    if address := setting("COURSE_BASE_URL"):
        if not address.lower().startswith(("http://", "https://")):
            raise SettingsError(
                "COURSE_BASE_URL must start with http:// or https://, "
                "as in http://localhost:11434/v1."
            )
        return _client(address, key_setting("COURSE_API_KEY"), is_openai=False)
    key = key_setting("OPENAI_API_KEY")
    if key is None:
        raise SettingsError(
            "OPENAI_API_KEY is not set. Put your key in .env as OPENAI_API_KEY=..., "
            "or set COURSE_MODEL=fake to work without one."
        )
    return _client(setting("OPENAI_BASE_URL") or OPENAI_ADDRESS, key, is_openai=True)


def provider_at(address: str) -> str:
    return "openai" if urlsplit(address).hostname == "api.openai.com" else "server"


def _client(address: str, key: str | None, *, is_openai: bool) -> openai.OpenAI:
    return openai.OpenAI(
        base_url=address,
        api_key=key or "no-key",
        timeout=TIMEOUT,
        http_client=_KeySafeHttp(key, is_openai),
    )


class _KeySafeHttp(httpx2.Client):
    """Sits under the openai client, so that it also covers a loop written by hand."""

    def __init__(self, key: str | None, is_openai: bool) -> None:
        super().__init__(timeout=TIMEOUT)
        self._key = key
        self._is_openai = is_openai

    def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        if not self._is_openai:
            # The openai client adds headers from OPENAI_* variables, whatever the server.
            for header in set(request.headers) - _PLAIN_HEADERS:
                del request.headers[header]
            if self._key:
                request.headers["authorization"] = f"Bearer {self._key}"
        response = super().send(request, **options)
        if self._key and response.is_error:  # Some servers repeat the key in their complaint.
            content = response.read().replace(self._key.encode(), b"[your key]")
            headers = response.headers.copy()
            for stale in ("content-encoding", "content-length"):
                headers.pop(stale, None)
            return httpx2.Response(
                response.status_code, headers=headers, content=content, request=request
            )
        return response
