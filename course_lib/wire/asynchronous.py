"""An `openai.AsyncOpenAI` in front of one of our clients, so it has the same model and guards."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable
from functools import partial
from typing import Any

import httpx2
import openai

from course_lib.wire.in_process import InProcessClient


def async_client(client: openai.OpenAI) -> openai.AsyncOpenAI:
    async def call(function: Callable[[], Any]) -> Any:
        # A server is waited for in a thread. A model in this process may be asking you for input.
        in_process = isinstance(client, InProcessClient)
        return function() if in_process else await asyncio.to_thread(function)

    async def pieces(response: httpx2.Response) -> AsyncIterator[bytes]:
        next_piece = partial(next, response.iter_bytes(), None)
        try:
            while (piece := await call(next_piece)) is not None:
                yield piece
        finally:
            response.close()

    async def forward(request: httpx2.Request) -> httpx2.Response:
        path = str(request.url).removeprefix(str(client.base_url))
        send: Any = partial(client.get, path)
        if request.method != "GET":
            body = json.loads(request.content)
            send = partial(client.post, path, body=body, stream=bool(body.get("stream")))
        response = await call(partial(send, cast_to=httpx2.Response))
        kind = {"content-type": response.headers.get("content-type", "application/json")}
        return httpx2.Response(200, headers=kind, content=pieces(response))

    return openai.AsyncOpenAI(
        api_key="the-key-stays-in-the-client-behind",
        base_url=client.base_url,
        max_retries=0,
        http_client=httpx2.AsyncClient(transport=httpx2.MockTransport(forward), trust_env=False),
    )
