"""The openai client for a real server, with the token fuse and our fixes inside its HTTP client.

There they also apply to a loop that a student writes by hand.
"""

import json
from contextlib import suppress
from functools import partial
from typing import Any
from urllib.parse import parse_qsl

import httpx2
import openai

from course_lib.config.keys import hide_keys, remember_key
from course_lib.failures import expected
from course_lib.models.spending import DirectRequest, report
from course_lib.models.tokens import count_text
from course_lib.models.types import Usage
from course_lib.providers.errors import NO_KEY, explained
from course_lib.providers.exchange import CHAT, RESPONSES, exchange
from course_lib.providers.fuse import FUSE
from course_lib.providers.incoming import billed_tokens
from course_lib.providers.known import Provider, bare_address, provider_at
from course_lib.providers.ollama import Fetch
from course_lib.providers.proxies import needs_no_proxy
from course_lib.wire.in_process import InProcessClient
from course_lib.wire.protocol import Body
from course_lib.wire.responses.relay import relay, send_untranslated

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
    address, _, query = provider.address.partition("?")  # The client would add its path to a query.
    # With a transport of its own, httpx2 uses no proxy.
    transport = httpx2.HTTPTransport() if needs_no_proxy(address) else None
    return GuardedClient(
        base_url=address,
        default_query=dict(parse_qsl(query, keep_blank_values=True)),
        api_key=key or NO_KEY,
        timeout=httpx2.Timeout(provider.timeout_seconds, connect=10),
        http_client=_GuardedHttp(provider, key, defaults, transport=transport),
    )


def guarded(client: openai.OpenAI) -> openai.OpenAI:
    """The client itself if the course made it. Otherwise a guarded client that forwards to it."""
    if isinstance(client, GuardedClient | InProcessClient):
        return client

    def forward(request: httpx2.Request) -> httpx2.Response:
        body = json.loads(request.content) if request.content else None
        if body is None or not request.url.path.endswith(CHAT):
            return _without_keys(fetcher(client)(str(request.url), body))
        create = client.chat.completions.with_raw_response.create
        try:
            response = create(**body).http_response
        except openai.APIStatusError as error:
            response = error.response
        return _without_keys(response)

    remember_key(client.api_key)
    provider = Provider(bare_address(client.base_url), key_variable=None)
    http = _GuardedHttp(provider, key=None, defaults={}, transport=httpx2.MockTransport(forward))
    return GuardedClient(base_url=provider.address, api_key="-", max_retries=0, http_client=http)


def fetcher(client: openai.OpenAI) -> Fetch:
    """A function for other routes of the client's server. An error status is no exception."""

    def fetch(url: str, body: Body | None) -> httpx2.Response:
        try:
            if body is None:
                return client.get(url, cast_to=httpx2.Response, options={"max_retries": 0})
            return client.post(url, body=body, cast_to=httpx2.Response)
        except openai.APIStatusError as error:
            return error.response

    return fetch


class _GuardedHttp(httpx2.Client):
    def __init__(self, provider: Provider, key: str | None, defaults: Body, **options: Any) -> None:
        super().__init__(**options)
        self._provider = provider
        self._key = key
        self._defaults = defaults

    def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        self._remove_openai_headers(request)
        if request.url.path.endswith(CHAT) and request.method == "POST":
            body = self._with_defaults(json.loads(request.content))
            send = partial(self._send_to_route, request, options)
            fetch = partial(self._fetch, request)
            response = exchange(send, fetch, body, bare_address(self._provider.address))
            self._tell_the_run_around_it(body, response)
        elif request.url.path.endswith(RESPONSES) and request.method == "POST":
            response = self._answer_responses(request, options)
        else:
            response = self._send_once(request, options)
            with suppress(ValueError, httpx2.ResponseNotRead):
                FUSE.charge(billed_tokens(response.json()))
        response.request = request
        return response

    def _answer_responses(
        self, request: httpx2.Request, options: dict[str, Any]
    ) -> httpx2.Response:
        def send(body: Body) -> httpx2.Response:
            response = self._send_once(_like(request, request.url, body), options, body)
            with suppress(ValueError, httpx2.ResponseNotRead):
                FUSE.charge(billed_tokens(response.json()))
            self._tell_the_run_around_it(body, response)
            return response

        def to_chat(body: Body) -> httpx2.Response:
            path = request.url.path.removesuffix(RESPONSES) + CHAT
            chat = _like(request, request.url.copy_with(path=path), body)
            return self.send(chat, **options)

        to_responses = partial(send_untranslated, send, self._defaults)
        if provider_at(self._provider.address) == "openai":
            return to_responses(json.loads(request.content))
        return relay(json.loads(request.content), to_chat, to_responses)

    def _tell_the_run_around_it(self, body: Body, response: httpx2.Response) -> None:
        """A tool or a `prepare_step` may send a request itself, and the budget must see that."""
        if response.is_success:
            source = provider_at(self._provider.address)
            report(DirectRequest(str(body.get("model")), source, _usage_of(body, response)))

    def _send_to_route(
        self, chat: httpx2.Request, options: dict[str, Any], route: str, body: Body
    ) -> httpx2.Response:
        url = chat.url
        if route != CHAT:
            url = url.copy_with(path=url.path.removesuffix(CHAT) + route)
        return self._send_once(_like(chat, url, body), options, body)

    def _fetch(self, chat: httpx2.Request, url: str, body: Body | None) -> httpx2.Response:
        with_login = httpx2.URL(url).copy_with(userinfo=chat.url.userinfo)
        return _without_keys(super().send(_like(chat, with_login, body)))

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


def _like(request: httpx2.Request, url: httpx2.URL, body: Body | None) -> httpx2.Request:
    """A new request with the same headers and time limits. With no body it is a GET request."""
    headers = {name: value for name, value in request.headers.items() if name != "content-length"}
    if body is None:
        return httpx2.Request("GET", url, headers=headers, extensions=request.extensions)
    content = json.dumps(body).encode()
    return httpx2.Request(
        "POST", url, headers=headers, content=content, extensions=request.extensions
    )


def _usage_of(body: Body, response: httpx2.Response) -> Usage:
    """A stream has not been read yet, so its tokens are estimated, as for the fuse."""
    with suppress(ValueError, httpx2.ResponseNotRead):
        match response.json():
            case {"usage": {"prompt_tokens": int(read), "completion_tokens": int(written)}}:
                return Usage(read, written)
            case {"usage": {"input_tokens": int(read), "output_tokens": int(written)}}:
                return Usage(read, written)
    return Usage(count_text(json.dumps(body)), UNCOUNTED_REPLY_TOKENS, estimated=True)
