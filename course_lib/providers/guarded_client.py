"""The openai client for a real server, with the token fuse and our fixes inside its HTTP client.

There they also apply to a loop that a student writes by hand.
"""

import json
from contextlib import suppress
from functools import partial
from typing import Any

import httpx2
import openai

from course_lib.config.keys import hide_keys, remember_key
from course_lib.failures import expected
from course_lib.models.tokens import count_text
from course_lib.providers.errors import NO_KEY, explained
from course_lib.providers.exchange import exchange
from course_lib.providers.fuse import FUSE
from course_lib.providers.incoming import billed_tokens
from course_lib.providers.known import Provider, bare_address
from course_lib.wire.in_process import InProcessClient
from course_lib.wire.protocol import Body

UNCOUNTED_REPLY_TOKENS = 1_000  # for a reply that is streamed, or that never arrives
_HEADERS_FOR_ANY_SERVER = {
    "accept",
    "accept-encoding",
    "connection",
    "content-length",
    "content-type",
    "host",
    "user-agent",
    "x-stainless-raw-response",
}


class GuardedClient(openai.OpenAI):
    def post(self, *args: Any, **kwargs: Any) -> Any:
        try:
            return super().post(*args, **kwargs)
        except openai.APIError as error:  # The client's own retries are over by now.
            raise explained(error, self) from None
        except KeyboardInterrupt as interrupt:
            expected(interrupt)
            raise


def guarded_client(provider: Provider, key: str | None, defaults: Body) -> GuardedClient:
    """`defaults` are fields for each chat request that does not have its own."""
    return GuardedClient(
        base_url=provider.address,
        api_key=key or NO_KEY,
        timeout=httpx2.Timeout(provider.timeout_seconds, connect=10),
        http_client=_GuardedHttp(provider, key, defaults),
    )


def guarded(client: openai.OpenAI) -> openai.OpenAI:
    """The client itself if the course made it. Otherwise a guarded client that forwards to it."""
    if isinstance(client, GuardedClient | InProcessClient):
        return client

    def forward(request: httpx2.Request) -> httpx2.Response:
        create = client.chat.completions.with_raw_response.create
        try:
            response = create(**json.loads(request.content)).http_response
        except openai.APIStatusError as error:
            response = error.response
        return _without_keys(response)

    remember_key(client.api_key)
    provider = Provider(bare_address(client.base_url), key_variable=None)
    http = _GuardedHttp(provider, key=None, defaults={}, transport=httpx2.MockTransport(forward))
    return GuardedClient(base_url=provider.address, api_key="-", max_retries=0, http_client=http)


class _GuardedHttp(httpx2.Client):
    def __init__(self, provider: Provider, key: str | None, defaults: Body, **options: Any) -> None:
        super().__init__(**options)
        self._provider = provider
        self._key = key
        self._defaults = defaults

    def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        self._remove_openai_headers(request)
        if request.url.path.endswith("/chat/completions") and request.method == "POST":
            body = self._with_defaults(json.loads(request.content))
            send = partial(self._send_once, request, options)
            response = exchange(send, body, bare_address(self._provider.address))
        else:
            response = self._send_once(request, options)
            with suppress(ValueError, httpx2.ResponseNotRead):
                FUSE.charge(billed_tokens(response.json()))
        response.request = request
        return response

    def _with_defaults(self, body: Body) -> Body:
        merged = self._defaults | body
        if "max_completion_tokens" in body:  # The request has a limit of its own.
            merged.pop("max_tokens", None)
        return {key: value for key, value in merged.items() if value is not None}

    def _send_once(
        self, request: httpx2.Request, options: dict[str, Any], chat_body: Body | None = None
    ) -> httpx2.Response:
        FUSE.check()
        estimated_tokens = count_text(json.dumps(chat_body)) + UNCOUNTED_REPLY_TOKENS
        if chat_body:
            request = _with_body(request, chat_body)
        try:
            response = super().send(request, **options)
        except (httpx2.ReadTimeout, openai.APITimeoutError, KeyboardInterrupt):
            FUSE.charge(estimated_tokens)  # The server may finish it, and bill it.
            raise
        content_type = response.headers.get("content-type", "text/plain")
        if response.is_success and "event-stream" in content_type:
            FUSE.charge(estimated_tokens)
            return response
        is_text = content_type.startswith(("application/json", "text/"))
        if response.is_success and not chat_body and not is_text:  # such as audio
            return response
        response.read()
        return _without_keys(response)

    def _remove_openai_headers(self, request: httpx2.Request) -> None:
        """The client sends the OPENAI_* variables to any server. Only OpenAI may get them."""
        if self._provider.key_variable == "OPENAI_API_KEY":
            return
        for header in set(request.headers) - _HEADERS_FOR_ANY_SERVER:
            del request.headers[header]
        if self._key:
            request.headers["authorization"] = f"Bearer {self._key}"


def _without_keys(response: httpx2.Response) -> httpx2.Response:
    """A copy with no key in it, and with no header that would be wrong for another body."""
    stale = ("content-encoding", "content-length", "transfer-encoding")
    headers = {name: value for name, value in response.headers.items() if name not in stale}
    headers["content-type"] = "application/json"
    plain = httpx2.Response(response.status_code, headers=headers, text=hide_keys(response.text))
    plain.headers.pop("content-length", None)
    return plain


def _with_body(request: httpx2.Request, body: Body) -> httpx2.Request:
    headers = {name: value for name, value in request.headers.items() if name != "content-length"}
    content = json.dumps(body).encode()
    return httpx2.Request(
        request.method, request.url, headers=headers, content=content, extensions=request.extensions
    )
