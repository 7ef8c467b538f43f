"""The openai client for a real server, with the fuse and the quirks underneath it.

Down here they also cover a loop that a student writes by hand.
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
from course_lib.providers import quirks
from course_lib.providers.errors import NO_KEY, explained
from course_lib.providers.exchange import exchange
from course_lib.providers.fuse import FUSE
from course_lib.providers.known import Provider, bare_address, provider_at
from course_lib.wire.in_process import InProcessClient
from course_lib.wire.protocol import Body

UNCOUNTED_REPLY_TOKENS = 1_000  # for a reply that is streamed, or that never arrives
_PLAIN_HEADERS = {
    *("host", "accept", "accept-encoding", "connection", "content-length", "content-type"),
    *("user-agent", "x-stainless-raw-response"),
}


class GuardedClient(openai.OpenAI):
    def post(self, *args: Any, **kwargs: Any) -> Any:
        try:
            return super().post(*args, **kwargs)
        except openai.APIError as error:  # The client's own retries are over by now.
            raise explained(error, self, provider_at(self.base_url)) from None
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
    """A client that has the guard: this one if it is ours, or else one in front of it."""
    if isinstance(client, GuardedClient | InProcessClient):
        return client

    def forward(request: httpx2.Request) -> httpx2.Response:
        create = client.chat.completions.with_raw_response.create
        try:
            response = create(**json.loads(request.content)).http_response
        except openai.APIStatusError as error:
            response = error.response
        return _plain(response)

    remember_key(client.api_key)
    provider = Provider(bare_address(client.base_url), None)
    http = _GuardedHttp(provider, None, {}, transport=httpx2.MockTransport(forward))
    return GuardedClient(base_url=provider.address, api_key="-", max_retries=0, http_client=http)


class _GuardedHttp(httpx2.Client):
    def __init__(self, provider: Provider, key: str | None, defaults: Body, **options: Any) -> None:
        super().__init__(**options)
        self._provider, self._key, self._defaults = provider, key, defaults

    def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        self._keep_headers_apart(request)
        if request.url.path.endswith("/chat/completions") and request.method == "POST":
            body = json.loads(request.content)
            if "max_completion_tokens" in body:
                body["max_tokens"] = None  # The request has a limit of its own.
            body = {key: v for key, v in (self._defaults | body).items() if v is not None}
            send = partial(self._send_once, request, options)
            response = exchange(send, body, bare_address(self._provider.address))
        else:
            response = self._send_once(request, options)
            with suppress(ValueError, httpx2.ResponseNotRead):
                FUSE.charge(quirks.billed_tokens(response.json()))
        response.request = request
        return response

    def _send_once(
        self, request: httpx2.Request, options: dict[str, Any], body: Body | None = None
    ) -> httpx2.Response:
        FUSE.check()
        guess = count_text(json.dumps(body)) + UNCOUNTED_REPLY_TOKENS
        try:
            response = super().send(_with_body(request, body) if body else request, **options)
        except (httpx2.ReadTimeout, openai.APITimeoutError, KeyboardInterrupt):
            FUSE.charge(guess)  # The server may finish it, and bill it.
            raise
        kind = response.headers.get("content-type", "text/plain")
        if response.is_success and "event-stream" in kind:
            FUSE.charge(guess)
            return response
        if response.is_success and not body and not kind.startswith(("application/json", "text/")):
            return response
        response.read()
        return _plain(response)

    def _keep_headers_apart(self, request: httpx2.Request) -> None:
        # The openai client adds headers from OPENAI_* variables, whatever the server.
        if self._provider.key_variable != "OPENAI_API_KEY":
            for header in set(request.headers) - _PLAIN_HEADERS:
                del request.headers[header]
            if self._key:
                request.headers["authorization"] = f"Bearer {self._key}"


def _plain(response: httpx2.Response) -> httpx2.Response:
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
