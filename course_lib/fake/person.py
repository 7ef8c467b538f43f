"""A model that is you. It prints what a model would be sent, and asks for the reply."""

import json
from contextlib import suppress

from course_lib.agent.log import counted, message_text, printable
from course_lib.failures import expected
from course_lib.models.fields import Field, Form, forms_for, may_answer
from course_lib.models.history import repeated_in
from course_lib.models.types import PERSON, Message, Reply, Request, ToolSchema


class Person:
    name = "you"
    source = PERSON

    def __init__(self) -> None:
        self._messages: list[Message] = []
        self._tools: list[ToolSchema] = []

    def __call__(self, request: Request) -> Reply:
        print(printable(self._describe(request)), flush=True)
        form = _ask_for_tool(request)
        if form is None:
            return Reply(_ask("Your answer: "), source=PERSON)
        call = form.call({field.name: _ask_for_value(field) for field in form.fields})
        return Reply(tool_calls=[call], source=PERSON)

    def _describe(self, request: Request) -> str:
        """All of the request, apart from what is still on the screen from the step before."""
        is_new_run = all(message["role"] != "assistant" for message in request.messages)
        seen = 0 if is_new_run else repeated_in(request.messages, self._messages)
        lines = ["", "You are the model. This is what you are sent:"]
        if seen:
            lines.append(f"[the same {counted(seen, 'message')} as before]")
        lines += [f"{m['role']}: {message_text(m)}" for m in request.messages[seen:]]
        if request.tools and request.tools == self._tools and not is_new_run:
            lines.append("[the same tools as before]")
        else:
            schemas = [json.dumps(t["function"], ensure_ascii=False) for t in request.tools]
            lines += [f"you can call: {schema}" for schema in schemas]
        if request.tool_choice != "auto":
            lines.append(f"tool_choice: {request.tool_choice}")
        self._messages = request.messages
        self._tools = request.tools
        return "\n".join(lines)

    def __repr__(self) -> str:
        return "by_hand()"


def by_hand() -> Person:
    """A model that is you: it shows each request, and asks for the reply through input()."""
    return Person()


def _ask_for_tool(request: Request) -> Form | None:
    """A tool's form, or None for an answer in text."""
    forms = forms_for(request)
    if not forms:
        return None
    forms_by_number = {str(number): form for number, form in enumerate(forms, start=1)}
    options = [f"{number} {form.name}" for number, form in forms_by_number.items()]
    if may_answer(request):
        options.append("0 answer")
    while True:
        typed = _ask(f"Choose ({', '.join(options)}): ").strip().lower()
        for number, form in forms_by_number.items():
            if typed in (number, form.name.lower()):
                return form
        if may_answer(request) and typed in ("0", "answer"):
            return None
        print("Type only one of those numbers or names. Arguments or an answer come next.")


def _ask_for_value(field: Field) -> str:
    while True:
        typed = _ask(f"  {field.label}: ")
        with suppress(ValueError):
            if typed or field.is_required:
                field.read(typed)
            return typed
        print(f"  That is not {field.wanted}. Try again.")


def _ask(prompt: str) -> str:
    try:
        return input(printable(prompt))
    except (EOFError, NotImplementedError):  # A kernel with no front end raises the second.
        message = (
            "by_hand() needs someone at the keyboard, and input() got no answer. "
            "To run it unattended, save a run that you played, and use replay(...)."
        )
        raise expected(EOFError(message)) from None
