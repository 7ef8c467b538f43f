"""The adapter between our Request and Reply and any Chat Completions server."""

import json
from typing import TYPE_CHECKING, Any

from course_lib.models.history import call_ids, safe_arguments, text_of, with_unique_ids
from course_lib.models.rules import FAKE_ADDRESS
from course_lib.models.types import (
    TOOL_CHOICE_MODES,
    Message,
    ProviderFields,
    Reply,
    Request,
    ToolCall,
    Usage,
)

if TYPE_CHECKING:
    import openai

_STANDARD_MESSAGE_FIELDS = {
    *("role", "content", "tool_calls", "refusal", "annotations", "audio", "function_call")
}
_STANDARD_CALL_FIELDS = {"id", "type", "function", "custom", "index"}


class OpenAIModel:
    """A model on a Chat Completions server, reached through an `openai.OpenAI` client.

    Without a client it uses the server in COURSE_BASE_URL, or else OpenAI's.
    """

    def __init__(self, name: str, client: "openai.OpenAI | None" = None) -> None:
        from course_lib.models.servers import default_client, provider_at

        self.name = name
        self.client = client or default_client()
        self._address = str(self.client.base_url).rstrip("/")
        self.source = "fake" if self._address == FAKE_ADDRESS else provider_at(self._address)

    def __call__(self, request: Request) -> Reply:
        import openai

        try:
            completion = self.client.chat.completions.create(**self._body(request))
        except openai.APIStatusError as error:
            raise _in_plain_words(error) from None
        # Servers bend the response types, so this reads what they sent and not what is typed.
        body = completion.to_dict(warnings=False) if hasattr(completion, "to_dict") else {}
        return with_unique_ids(self._reply(body), call_ids(request.messages))

    def __repr__(self) -> str:
        return f"OpenAIModel({self.name!r})"

    def _body(self, request: Request) -> dict[str, Any]:
        messages = [self._outgoing(message) for message in request.messages]
        body: dict[str, Any] = {"model": self.name, "messages": messages}
        if request.tools:  # Some servers refuse an empty list, or a choice among no tools.
            body["tools"] = request.tools
            body["tool_choice"] = (
                request.tool_choice
                if request.tool_choice in TOOL_CHOICE_MODES
                else {"type": "function", "function": {"name": request.tool_choice}}
            )
        return body

    def _outgoing(self, message: Message) -> Message:
        message = self._with_own_fields(message)
        if message.get("tool_calls"):
            message["tool_calls"] = [self._with_own_fields(call) for call in message["tool_calls"]]
            for call in message["tool_calls"]:
                arguments = safe_arguments(call["function"]["arguments"])
                call["function"] = {**call["function"], "arguments": arguments}
        return message

    def _with_own_fields(self, entry: dict[str, Any]) -> dict[str, Any]:
        """Give this server back its own opaque fields, and those of no other."""
        standard = dict(entry)
        return {**standard.pop("provider_fields", {}).get(self._address, {}), **standard}

    def _reply(self, body: dict[str, Any]) -> Reply:
        import openai

        choice = (body.get("choices") or [{}])[0]
        message = choice.get("message")
        if message is None:
            error = body.get("error") or "Check that the address ends in /v1."
            reason = error.get("message", error) if isinstance(error, dict) else error
            raise openai.OpenAIError(f"The server sent no reply from {self.name}: {reason}")
        return Reply(
            text_of(message) or message.get("refusal") or "",
            tool_calls=[self._call(call) for call in message.get("tool_calls") or ()],
            usage=_usage(body.get("usage") or {}),
            finish_reason=choice.get("finish_reason") or "stop",
            provider_fields=self._opaque(message, _STANDARD_MESSAGE_FIELDS),
        )

    def _call(self, call: dict[str, Any]) -> ToolCall:
        function = call.get("function") or call.get("custom") or {}
        arguments = function.get("arguments") or function.get("input") or "{}"
        return ToolCall(
            str(call.get("id") or ""),
            function.get("name") or "unnamed",
            arguments if isinstance(arguments, str) else json.dumps(arguments),
            provider_fields=self._opaque(call, _STANDARD_CALL_FIELDS),
        )

    def _opaque(self, entry: dict[str, Any], standard: set[str]) -> ProviderFields:
        fields = {k: v for k, v in entry.items() if k not in standard and v is not None}
        return {self._address: fields} if fields else {}


def _usage(usage: dict[str, Any]) -> Usage | None:
    read, written = usage.get("prompt_tokens") or 0, usage.get("completion_tokens") or 0
    # Thinking is paid for as output, and some servers count it only in the total.
    written = max(written, (usage.get("total_tokens") or 0) - read)
    return Usage(read, written) if read + written else None


def _in_plain_words(error: "openai.APIStatusError") -> "openai.APIStatusError":
    """The same kind of error, with the server's sentence in place of its whole JSON body."""
    reason = error.body.get("message") if isinstance(error.body, dict) else error.body
    text = f"Error code: {error.status_code} - {reason or error.message!s:.600}"
    return type(error)(text, response=error.response, body=error.body)
