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
from course_lib.providers.fuse import FUSE
from course_lib.providers.incoming import NoReply, billed_tokens, tidied_reply
from course_lib.providers.known import ServedModel
from course_lib.providers.outgoing import prepared_request
from course_lib.providers.refusals import Refusal
from course_lib.providers.remedies import REMEDIES, Remedy
from course_lib.providers.streams import tidied_stream
from course_lib.providers.thinking import MODELS_THAT_THINK_IN_TEXT
from course_lib.wire.protocol import NOTES, Body
from course_lib.wire.streaming import EVENT_STREAM, response_to

FIRST_WAIT_SECONDS = 5  # if the server names no time. Each later wait is twice as long.
MAX_WAIT_SECONDS = 120  # in all, for one request
MAX_WAITS = 5
MAX_TRIES_FOR_A_USABLE_REPLY = 4
_STATUSES_WITH_A_REMEDY = (400, 404, 422)

Send = Callable[[Body], httpx2.Response]
# This function is called with the seconds left, several times a second. It may raise to end a wait.
while_waiting: ContextVar[Callable[[int], None]] = ContextVar("waiting", default=lambda left: None)
learnt_remedies: dict[ServedModel, list[Remedy]] = defaultdict(list)


def exchange(send: Send, body: Body, address: str) -> httpx2.Response:
    """The server's response, in the documented shape, with a note on all that was done for it."""
    return _Exchange(send, body, address).response()


class _Exchange:
    def __init__(self, send: Send, body: Body, address: str) -> None:
        self._send = send
        self._model = ServedModel(address, str(body.get("model")))
        self._body = prepared_request(body, address)
        self._notes: list[str] = []
        self._waits: list[float] = []
        self._tries = 1
        self._wasted_tokens = 0
        self._new_remedies: list[Remedy] = []
        self._hide_keys_in_messages()
        for remedy in learnt_remedies[self._model]:
            self._apply(remedy)

    def _hide_keys_in_messages(self) -> None:
        messages = self._body.get("messages")
        without_keys = json.loads(hide_keys(json.dumps(messages)))
        if without_keys != messages:
            self._body["messages"] = without_keys
            self._notes.append("A key of yours was in the messages. We did not send it.")

    def response(self) -> httpx2.Response:
        while True:
            response = self._send(self._body)
            if response.is_success:
                try:
                    return self._accept(response)
                except NoReply as failure:
                    FUSE.charge(failure.tokens)
                    self._wasted_tokens += failure.tokens
                    response = httpx2.Response(failure.status, json={"error": failure.error})
            refusal = Refusal.of(response)
            if not self._prepare_another_try(refusal):
                if refusal.status == 429 or refusal.is_unusable_reply:
                    response.headers["x-should-retry"] = "false"  # The client need not try too.
                return response

    def _accept(self, response: httpx2.Response) -> httpx2.Response:
        """Tidy a response with status 200. It raises NoReply if the response holds no reply."""
        if EVENT_STREAM in response.headers.get("content-type", ""):
            self._remember_remedies()
            return tidied_stream(response, self._body, self._model)

        reply = tidied_reply(response.text, self._body)
        completion = reply.completion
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
            return response_to(self._body, completion)
        return httpx2.Response(200, headers=response.headers, text=json.dumps(completion))

    def _remember_remedies(self) -> None:
        for remedy in self._new_remedies:
            _say(remedy.note)  # A loop that is written by hand has no trace to show the note in.
        learnt_remedies[self._model] += self._new_remedies

    def _prepare_another_try(self, refusal: Refusal) -> bool:
        """Wait, or change the request, if that can help. Returns whether to try again."""
        if refusal.is_spent_credit or refusal.is_daily_limit:
            return False
        if refusal.status == 429:
            return self._wait(refusal.delay)
        if refusal.is_unusable_reply:
            self._tries += 1
            self._notes.append(f"The reply was unusable ({refusal.message:.80}). We asked again.")
            return self._tries <= MAX_TRIES_FOR_A_USABLE_REPLY
        if refusal.status in _STATUSES_WITH_A_REMEDY:
            return self._try_a_remedy(refusal)
        return False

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
