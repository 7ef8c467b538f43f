"""A client's request to the Responses API, when a real server is behind the client.

Many servers have only Chat Completions, and our fixes for servers are made for that format.
So the request goes that way, unless it needs something that only the server's /responses has.
"""

import json
from collections.abc import Callable

import httpx2
import openai

from course_lib.config.keys import hide_keys
from course_lib.wire.protocol import DONE_TOOLS, UNSUPPORTED, Body
from course_lib.wire.responses.events import whole_or_streamed
from course_lib.wire.responses.reply import ID_PREFIX, response_from
from course_lib.wire.responses.request import chat_request

Send = Callable[[Body], httpx2.Response]
_NO_SUCH_ROUTE = (404, 405, 501)


def relay(body: Body, to_chat: Send, to_responses: Send) -> httpx2.Response:
    # The server has never seen an id of ours. Ollama would answer without the history.
    follows_our_reply = str(body.get("previous_response_id")).startswith(ID_PREFIX)
    try:
        chat_body = chat_request(body)
    except openai.BadRequestError as refusal:
        if refusal.code == UNSUPPORTED and not follows_our_reply:
            response = to_responses(body)
            if response.status_code not in _NO_SUCH_ROUTE:
                return response
        return httpx2.Response(400, json={"error": refusal.body})

    if body.get("store"):
        response = to_responses(body)
        if response.status_code not in _NO_SUCH_ROUTE:
            return response
    response = to_chat(chat_body)
    if not response.is_success:
        return response
    return whole_or_streamed(response_from(response.json(), body), body)


def send_untranslated(send: Send, defaults: Body, body: Body) -> httpx2.Response:
    """Send a request to the server's own /responses, with your settings and without your keys."""
    body = json.loads(hide_keys(json.dumps(body)))
    body.pop(DONE_TOOLS, None)
    if defaults.get("max_tokens"):
        body.setdefault("max_output_tokens", defaults["max_tokens"])
    if defaults.get("temperature") is None or "temperature" in body:
        return send(body)
    response = send(body | {"temperature": defaults["temperature"]})
    # A model that reasons refuses any temperature.
    if response.status_code == 400 and "temperature" in response.text:
        return send(body)
    return response
