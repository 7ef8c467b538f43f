"""The default fake. It has four skills, and says so when none of them fits."""

import re
from dataclasses import replace

from course_lib.fake import orders
from course_lib.fake.bookkeeper import policy as bookkeeper
from course_lib.fake.conversation import Answer, Conversation, cannot_do
from course_lib.fake.ending import final_reply
from course_lib.fake.researcher import policy as researcher
from course_lib.fake.researcher.passages import Page, sentences_in
from course_lib.models.types import Reply, Request

# The line that starts a page in a prompt: "Source: https://skarvo.example/ferry".
_SOURCE_LINE = re.compile(r"(?m)^Source: \S+$")
# "Summarise this: <text>" or "Write one sentence about this: <text>".
_SUMMARY_REQUEST = re.compile(
    r"(?is)\s*(?:summari[sz]e|write (?:a|one) sentence)[^:\n]*[:\n](?P<text>.+)"
)


def default_policy(request: Request, *, strong: bool) -> Reply:
    conversation = Conversation(request)
    if not conversation.questions:
        return Reply(
            "I do not know what I was asked: the messages that I was sent hold no question. "
            "(I am a fake model. A real one might guess a task and carry on.)"
        )
    move = _next_move(conversation, strong)
    reply = move if isinstance(move, Reply) else final_reply(move, conversation)
    if request.response_format and reply.tool_calls and reply.text:
        # The client reads all text as JSON, so a remark beside a call becomes a note.
        return replace(reply, text="", notes=[reply.text])
    return reply


def _next_move(conversation: Conversation, strong: bool) -> Reply | Answer:
    prompt = conversation.questions[-1]
    summary_request = _SUMMARY_REQUEST.match(prompt)
    if not summary_request:  # An order inside a text to summarise is not the user's order.
        move = orders.next_move(conversation)
        if move is not None:
            return move
    if bookkeeper.understands(conversation):
        return bookkeeper.next_move(conversation)
    if researcher.has_tools(conversation):
        return researcher.next_move(conversation, strong)
    if summary_request:
        return _first_two_sentences(summary_request["text"])
    if _SOURCE_LINE.search(prompt):
        return _answer_from_pasted_pages(prompt, strong)
    if bookkeeper.is_about_invoices(conversation):
        return bookkeeper.next_move(conversation)
    return cannot_do("I can only add up invoices, or research a question with web_search.")


def _first_two_sentences(text: str) -> Answer:
    summary = " ".join(sentences_in(text)[:2]) or "There is no text to work from."
    return Answer(summary[0].upper() + summary[1:])


def _answer_from_pasted_pages(prompt: str, strong: bool) -> Answer:
    """The question is the first line of the prompt. Each page follows a line with its address."""
    opening, *texts = _SOURCE_LINE.split(prompt)
    urls = [line.removeprefix("Source: ") for line in _SOURCE_LINE.findall(prompt)]
    pages = [Page.read_from(url, text) for url, text in zip(urls, texts, strict=True)]
    question, _, _ = opening.strip().partition("\n")
    return researcher.answer_from(question, pages, strong)
