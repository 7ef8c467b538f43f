"""Models as a Chat Completions server over HTTP, for clients in any language."""

import json
from collections.abc import Callable, Mapping

import openai
from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse, StreamingResponse

from course_lib.models.types import Model, source_of
from course_lib.wire.protocol import ONLY_CHAT, Body, complete, refuse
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
        try:
            body = await _body_of(request)
            name = body.get("model")
            if not isinstance(name, str) or name not in models:
                message = f"There is no model {name!r:.80}. Choose from: {', '.join(models)}."
                return _error(404, message, "model_not_found")
            completion = await run_in_threadpool(complete, models[name](), body)
        except openai.BadRequestError as error:
            return JSONResponse({"error": error.body}, 400)
        except RuntimeError as error:  # such as an endless loop. After a 500 it would try again.
            return _error(400, str(error))
        if body.get("stream"):
            return StreamingResponse(events(completion, body), media_type=EVENT_STREAM)
        return Response(json.dumps(completion), media_type="application/json")

    @routes.post("/responses")
    def responses() -> Response:
        return _error(400, ONLY_CHAT)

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
