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
from course_lib.providers import quirks
from course_lib.providers.fuse import FUSE
from course_lib.providers.refusals import Refusal
from course_lib.providers.remedies import REMEDIES, Remedy
from course_lib.providers.streams import tidied_stream
from course_lib.providers.thinking import THINKERS
from course_lib.wire.protocol import NOTES, Body
from course_lib.wire.streaming import EVENT_STREAM, response_to

MAX_WAIT_SECONDS = 120  # in all, for one request
MAX_WAITS = 5
MAX_TRIES_FOR_A_USABLE_REPLY = 4

Send = Callable[[Body], httpx2.Response]
# Told the seconds left, several times a second. It may raise, to end the wait.
while_waiting: ContextVar[Callable[[int], None]] = ContextVar("waiting", default=lambda left: None)
_learnt: dict[tuple[str, str], list[Remedy]] = defaultdict(list)


def exchange(send: Send, body: Body, address: str) -> httpx2.Response:
    """The server's response, in the documented shape, with a note on all that was done for it."""
    return _Exchange(send, body, address).response()


class _Exchange:
    def __init__(self, send: Send, body: Body, address: str) -> None:
        self._send = send
        self._notes: list[str] = []
        self._waits: list[float] = []
        self._tries = 1
        self._wasted_tokens = 0
        self._body = quirks.outgoing(body, address)
        messages = self._body.get("messages")
        if (hidden := json.loads(hide_keys(json.dumps(messages)))) != messages:
            self._body["messages"] = hidden
            self._notes.append("A key of yours was in the messages. We did not send it.")
        self._model = (address, str(body.get("model")))
        self._known = _learnt[self._model]
        self._new: list[Remedy] = []
        for remedy in self._known:
            self._apply(remedy)

    def response(self) -> httpx2.Response:
        while True:
            response = self._send(self._body)
            if response.is_success and EVENT_STREAM in response.headers.get("content-type", ""):
                self._learn()
                return tidied_stream(response, self._body, self._model)
            if response.is_success:
                try:
                    return self._completed(response)
                except quirks.NoReply as failure:
                    FUSE.charge(failure.tokens)
                    self._wasted_tokens += failure.tokens
                    response = httpx2.Response(failure.status, json={"error": failure.error})
            refusal = Refusal.of(response)
            if not self._prepared_another_try(refusal):
                if refusal.status == 429 or refusal.is_bad_luck:
                    response.headers["x-should-retry"] = "false"  # The client need not try too.
                return response

    def _completed(self, response: httpx2.Response) -> httpx2.Response:
        completion = quirks.incoming(response.text, self._body)
        FUSE.charge(quirks.billed_tokens(completion))
        self._learn()
        if quirks.THOUGHT_IN_TEXT in completion.get(NOTES, ()):
            THINKERS.add(self._model)
        for count in ("prompt_tokens", "total_tokens"):  # A budget must see the failed tries too.
            completion["usage"][count] += self._wasted_tokens
        completion[NOTES] = [*self._notes, *completion.get(NOTES, ())]
        if self._body.get("stream"):  # The server sent it whole, and the client would read nothing.
            return response_to(self._body, completion)
        return httpx2.Response(200, headers=response.headers, text=json.dumps(completion))

    def _learn(self) -> None:
        for remedy in self._new:  # A loop that is written by hand has no trace to say it in.
            _say(remedy.note)
        self._known += self._new

    def _prepared_another_try(self, refusal: Refusal) -> bool:
        if refusal.is_spent_credit or refusal.is_daily_limit:
            return False
        if refusal.status == 429:
            return self._waited(
                refusal.delay if refusal.delay is not None else 5 << len(self._waits)
            )
        if refusal.is_bad_luck:
            self._tries += 1
            self._notes.append(f"The reply was unusable ({refusal.message:.80}). We asked again.")
            return self._tries <= MAX_TRIES_FOR_A_USABLE_REPLY
        for remedy in REMEDIES if refusal.status in (400, 404, 422) else ():
            if remedy not in self._new and refusal.says(remedy.refusal) and self._apply(remedy):
                self._new.append(remedy)
                return True
        return False

    def _apply(self, remedy: Remedy) -> bool:
        try:
            changed = remedy.change(self._body)
        except (AttributeError, KeyError, TypeError):  # a student's slip, which the server names
            return False
        if changed == self._body:
            return False
        self._body = changed
        self._notes.append(remedy.note)
        return True

    def _waited(self, seconds: float) -> bool:
        self._waits.append(seconds)
        if len(self._waits) > MAX_WAITS or sum(self._waits) > MAX_WAIT_SECONDS:
            return False
        _say(f"The server has a rate limit. Waiting {ceil(seconds)} s. You can interrupt this.")
        until = monotonic() + seconds
        while (left := until - monotonic()) > 0:
            while_waiting.get()(ceil(left))
            sleep(min(left, 0.2))  # On Windows, a kernel's interrupt does not end a sleep.
        self._notes.append(f"We waited {ceil(seconds)} s for the server's rate limit.")
        return True


def _say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
