"""Models as a server for Chat Completions and the Responses API, for clients in any language."""

import json
from collections.abc import Callable, Iterator, Mapping

import openai
from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse, StreamingResponse

from course_lib.models.types import Model, source_of
from course_lib.wire.protocol import Body, complete, refuse
from course_lib.wire.responses.events import response_events
from course_lib.wire.responses.server import respond
from course_lib.wire.streaming import EVENT_STREAM, events

MAX_BODY_BYTES = 2_000_000


def chat_routes(models: Mapping[str, Callable[[], Model]]) -> APIRouter:
    """Each request gets a new model, so clients share nothing."""
    routes = APIRouter(prefix="/v1")

    @routes.get("/models")
    def listing() -> Body:
        data = [
            {"object": "model", "created": 0, "id": name, "owned_by": source_of(new_model())}
            for name, new_model in models.items()
        ]
        return {"object": "list", "data": data}

    @routes.post("/chat/completions")
    async def chat(request: Request) -> Response:
        return await answer(request, complete, events)

    @routes.post("/responses")
    async def responses(request: Request) -> Response:
        return await answer(request, respond, lambda reply, _: response_events(reply))

    async def answer(
        request: Request,
        ask: Callable[[Model, Body], Body],
        events_of: Callable[[Body, Body], Iterator[bytes]],
    ) -> Response:
        try:
            body = await _body_of(request)
            name = body.get("model")
            if not isinstance(name, str) or name not in models:
                message = f"There is no model {name!r:.80}. Choose from: {', '.join(models)}."
                return _error(404, message, "model_not_found")
            reply = await run_in_threadpool(ask, models[name](), body)
        except openai.BadRequestError as error:
            return JSONResponse({"error": error.body}, 400)
        except RuntimeError as error:  # such as an endless loop. After a 500 it would try again.
            return _error(400, str(error))
        if body.get("stream"):
            return StreamingResponse(events_of(reply, body), media_type=EVENT_STREAM)
        return Response(json.dumps(reply), media_type="application/json")

    return routes


async def _body_of(request: Request) -> Body:
    if not request.headers.get("content-type", "").lower().startswith("application/json"):
        refuse("Add the header Content-Type: application/json.")
    data = b""
    async for chunk in request.stream():
        data += chunk
        if len(data) > MAX_BODY_BYTES:
            refuse(f"The request is over {MAX_BODY_BYTES:,} bytes. Trim the history.")
    try:
        body = json.loads(data)
    except (ValueError, RecursionError):
        body = None
    if not isinstance(body, dict):
        refuse('The body must be one JSON object, such as {"model": "fake", "messages": [...]}.')
    return body


def _error(status: int, message: str, code: str | None = None) -> Response:
    error = {"message": message, "type": "invalid_request_error", "code": code}
    return JSONResponse({"error": error}, status)
