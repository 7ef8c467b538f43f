"""The default fake. It has four skills, and says so when none of them fits."""

import re

from course_lib.fake import orders
from course_lib.fake.bookkeeper import policy as bookkeeper
from course_lib.fake.conversation import Answer, Conversation, out_of_repertoire
from course_lib.fake.ending import hand_in
from course_lib.fake.researcher import policy as researcher
from course_lib.fake.researcher.passages import Page, sentences_in
from course_lib.models.types import Reply, Request

_PASTED_PAGE = re.compile(r"(?m)^Source: (\S+)$")
_TEXT_TO_COPY = re.compile(r"(?is)\s*(?:summari[sz]e|write (?:a|one) sentence)[^:\n]*[:\n](.+)")


def default_policy(request: Request, *, strong: bool) -> Reply:
    conversation = Conversation(request)
    if not conversation.questions:
        return Reply(
            "I do not know what I was asked: the messages that I was sent hold no question. "
            "(I am a fake model. A real one might guess a task and carry on.)"
        )
    move = _next_move(conversation, strong)
    return move if isinstance(move, Reply) else hand_in(move, conversation)


def _next_move(conversation: Conversation, strong: bool) -> Reply | Answer:
    prompt = conversation.questions[-1]
    question, *pasted = _PASTED_PAGE.split(prompt)
    copy = _TEXT_TO_COPY.match(prompt)  # An order inside such a text is not the user's.
    if not copy and (order := orders.next_move(conversation)):
        return order
    if bookkeeper.understands(conversation):
        return bookkeeper.next_move(conversation)
    if researcher.has_tools(conversation):
        return researcher.next_move(conversation, strong)
    if copy:
        text = " ".join(sentences_in(copy[1])[:2]) or "There is no text to work from."
        return Answer(text[0].upper() + text[1:])
    if pasted:
        pages = list(map(Page.read_from, pasted[::2], pasted[1::2]))
        return researcher.answer_from(question.strip().partition("\n")[0], pages, strong)
    if bookkeeper.is_about_invoices(conversation):
        return bookkeeper.next_move(conversation)
    return out_of_repertoire("I can only add up invoices, or research a question with web_search.")
