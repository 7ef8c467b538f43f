"""One chat request to a real server, tried again where that can help."""

import json
import sys
from collections import defaultdict
from collections.abc import Callable
from contextvars import ContextVar
from math import ceil
from time import monotonic, sleep

import httpx2

from course_lib.config.keys import hide_keys
from course_lib.providers import ollama
from course_lib.providers.fuse import FUSE
from course_lib.providers.incoming import NoReply, billed_tokens, tidied_reply
from course_lib.providers.known import ServedModel
from course_lib.providers.outgoing import prepared_request
from course_lib.providers.refusals import Refusal
from course_lib.providers.remedies import (
    CALLED_DESPITE_NONE,
    HIDE_FORBIDDEN_TOOLS,
    REMEDIES,
    THINKING_OFF,
    Remedy,
)
from course_lib.providers.responses_in import chat_response
from course_lib.providers.responses_out import responses_request, without_items
from course_lib.providers.schemas import with_plain_schemas
from course_lib.providers.streams import tidied_stream
from course_lib.providers.thinking import MODELS_THAT_THINK_IN_TEXT
from course_lib.wire.protocol import NOTES, Body
from course_lib.wire.streaming import EVENT_STREAM, response_to

FIRST_WAIT_SECONDS = 5  # if the server names no time. Each later wait is twice as long.
MAX_WAIT_SECONDS = 120  # in all, for one request
MAX_WAITS = 5
MAX_TRIES_FOR_A_USABLE_REPLY = 4
_STATUSES_WITH_A_REMEDY = (400, 404, 422)
CHAT = "/chat/completions"
RESPONSES = "/responses"
_RESPONSES_NOTE = "The server demands the Responses API for this model, so we used it."

Send = Callable[[str, Body], httpx2.Response]  # It takes CHAT or RESPONSES, and the body.
# This function is called with the seconds left, several times a second. It may raise to end a wait.
while_waiting: ContextVar[Callable[[int], None]] = ContextVar("waiting", default=lambda left: None)
learnt_remedies: dict[ServedModel, list[Remedy]] = defaultdict(list)
models_on_responses: set[ServedModel] = set()


def exchange(send: Send, fetch: ollama.Fetch, body: Body, address: str) -> httpx2.Response:
    """The server's response, in the documented shape, with a note on all that was done for it."""
    return _Exchange(send, fetch, body, address).response()


class _Exchange:
    def __init__(self, send: Send, fetch: ollama.Fetch, body: Body, address: str) -> None:
        self._send = send
        self._model = ServedModel(address, str(body.get("model")))
        self._ollama = ollama.Ollama(address, fetch)
        self._first_body = prepared_request(body, address)
        self._uses_responses = self._model in models_on_responses
        self._demand_for_responses: httpx2.Response | None = None
        self._waits: list[float] = []
        self._tries = 1
        self._wasted_tokens = 0
        self._start()

    def _start(self) -> None:
        """Take the caller's request, and change it as we already know that this model needs."""
        self._body = dict(self._first_body)
        self._notes = [_RESPONSES_NOTE] if self._uses_responses else []
        self._new_remedies: list[Remedy] = []
        self._hide_keys_in_messages()
        if ollama.is_ollama(self._model.address):
            self._body = with_plain_schemas(self._body)
            self._apply(HIDE_FORBIDDEN_TOOLS)
            if self._body.get("stream"):  # We need the count, to see whether the reply fitted.
                self._body["stream_options"] = {"include_usage": True}
        for remedy in learnt_remedies[self._model]:
            if not (self._uses_responses and remedy is THINKING_OFF):
                self._apply(remedy)

    def _hide_keys_in_messages(self) -> None:
        messages = self._body.get("messages")
        without_keys = json.loads(hide_keys(json.dumps(messages)))
        if without_keys != messages:
            self._body["messages"] = without_keys
            self._notes.append("A key of yours was in the messages. We did not send it.")

    def response(self) -> httpx2.Response:
        while True:
            try:
                response = self._try_once()
            except NoReply as failure:
                FUSE.charge(failure.tokens)
                self._wasted_tokens += failure.tokens
                response = httpx2.Response(failure.status, json={"error": failure.error})
            if response.is_success:
                return response
            refusal = Refusal.of(response)
            if refusal.names_the_responses_api and not self._uses_responses:
                self._demand_for_responses = response
            if self._prepare_another_try(refusal):
                continue
            lacks_the_route = self._uses_responses and refusal.status in (404, 405)
            if lacks_the_route and self._demand_for_responses and not refusal.says("model"):
                return self._demand_for_responses
            if refusal.status == 429 or refusal.is_unusable_reply:
                response.headers["x-should-retry"] = "false"  # The client need not try too.
            return response

    def _try_once(self) -> httpx2.Response:
        FUSE.check()
        self._refuse_what_ollama_would_cut()
        if not self._uses_responses:
            response = self._send(CHAT, without_items(self._body))
            return self._accept(response) if response.is_success else response
        try:
            request = responses_request(self._body)
        except (AttributeError, KeyError, TypeError) as error:
            raise NoReply(f"A message or a tool has a wrong shape: {error!r}") from None
        response = self._send(RESPONSES, request)
        if not response.is_success:
            return response
        return self._accept(chat_response(response, self._body, self._model.address))

    def _refuse_what_ollama_would_cut(self, spent_tokens: int = 0) -> None:
        if ollama.is_ollama(self._model.address) and self._ollama.would_cut(self._body):
            message = f"The request does not fit in the context of {self._model.name}"
            raise NoReply({"message": message, "code": ollama.CONTEXT_TOO_SHORT}, spent_tokens)

    def _refuse_an_overflow(self, tokens: int) -> None:
        """Ollama also forgets the start when the reply fills the context."""
        if not ollama.is_ollama(self._model.address):
            return
        context = self._ollama.context_in_use(self._model.name)
        if context and tokens > context:
            message = f"The request and its reply have {tokens:,} tokens, but {context:,} fit"
            raise NoReply({"message": message, "code": ollama.CONTEXT_TOO_SHORT}, tokens)

    def _check(self, completion: Body) -> None:
        """Raise NoReply for a reply that looks right, but is not."""
        tokens = billed_tokens(completion)
        address = self._model.address
        is_from_ollama = completion.get("system_fingerprint") == ollama.FINGERPRINT
        if is_from_ollama and not ollama.is_ollama(address):
            ollama.SEEN_AT.add(address)
            self._refuse_what_ollama_would_cut(tokens)
        self._refuse_an_overflow(tokens)
        has_calls = "tool_calls" in completion["choices"][0]["message"]
        if has_calls and self._body.get("tool_choice") == "none":
            raise NoReply({"message": "It called a tool", "code": CALLED_DESPITE_NONE}, tokens)

    def _accept(self, response: httpx2.Response) -> httpx2.Response:
        """Tidy a response with status 200. It raises NoReply if the response holds no reply."""
        if EVENT_STREAM in response.headers.get("content-type", ""):
            self._remember_remedies()
            return tidied_stream(response, self._first_body, self._model, self._refuse_an_overflow)

        reply = tidied_reply(response.text, self._body)
        completion = reply.completion
        self._check(completion)
        FUSE.charge(billed_tokens(completion))
        self._remember_remedies()
        if reply.had_thinking_in_text:
            MODELS_THAT_THINK_IN_TEXT.add(self._model)
            self._notes.append("The model's thinking came inside its text. We took it out.")
        # A budget must see the failed tries too.
        completion["usage"]["prompt_tokens"] += self._wasted_tokens
        completion["usage"]["total_tokens"] += self._wasted_tokens
        completion[NOTES] = [*self._notes, *completion.get(NOTES, ())]
        if self._body.get("stream"):  # The server sent it whole, but the client expects a stream.
            return response_to(self._first_body, completion)
        return httpx2.Response(200, headers=response.headers, text=json.dumps(completion))

    def _remember_remedies(self) -> None:
        if self._uses_responses and self._model not in models_on_responses:
            models_on_responses.add(self._model)
            _say(_RESPONSES_NOTE)
        for remedy in self._new_remedies:
            _say(remedy.note)  # A loop that is written by hand has no trace to show the note in.
            if remedy.is_remembered:
                learnt_remedies[self._model].append(remedy)

    def _prepare_another_try(self, refusal: Refusal) -> bool:
        """Wait, or change the request, if that can help. Returns whether to try again."""
        if refusal.outlasts_a_wait:
            return False
        if refusal.status == 429:
            return self._wait(refusal.delay)
        if refusal.is_unusable_reply:
            self._tries += 1
            self._notes.append(f"The reply was unusable ({refusal.message:.80}). We asked again.")
            return self._tries <= MAX_TRIES_FOR_A_USABLE_REPLY
        if refusal.status in _STATUSES_WITH_A_REMEDY:
            return self._try_a_remedy(refusal) or self._try_the_responses_api(refusal)
        return False

    def _try_the_responses_api(self, refusal: Refusal) -> bool:
        if self._uses_responses or self._demand_for_responses is None:
            return False
        # The server may have offered reasoning_effort="none" as another way, and then refused it.
        if not (refusal.names_the_responses_api or refusal.says("reasoning.effort")):
            return False
        self._uses_responses = True
        self._start()
        return True

    def _try_a_remedy(self, refusal: Refusal) -> bool:
        for remedy in REMEDIES:
            if remedy in self._new_remedies or not refusal.says(remedy.pattern):
                continue
            if self._apply(remedy):
                self._new_remedies.append(remedy)
                return True
        return False

    def _apply(self, remedy: Remedy) -> bool:
        """Returns whether the remedy changed the request."""
        try:
            changed = remedy.change(self._body)
        except (AttributeError, KeyError, TypeError):
            return False  # The request has a wrong shape, and the server's error will say so.
        if changed == self._body:
            return False
        self._body = changed
        self._notes.append(remedy.note)
        return True

    def _wait(self, seconds: float | None) -> bool:
        """Wait for a rate limit to end. Returns False at once if that would take too long."""
        if seconds is None:
            seconds = FIRST_WAIT_SECONDS * 2 ** len(self._waits)
        self._waits.append(seconds)
        if len(self._waits) > MAX_WAITS or sum(self._waits) > MAX_WAIT_SECONDS:
            return False
        _say(f"The server has a rate limit. Waiting {ceil(seconds)} s. You can interrupt this.")
        _count_down(seconds)
        self._notes.append(f"We waited {ceil(seconds)} s for the server's rate limit.")
        return True


def _count_down(seconds: float) -> None:
    show_seconds_left = while_waiting.get()
    until = monotonic() + seconds
    while (left := until - monotonic()) > 0:
        show_seconds_left(ceil(left))
        sleep(min(left, 0.2))  # On Windows, a kernel's interrupt does not end a sleep.


def _say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
