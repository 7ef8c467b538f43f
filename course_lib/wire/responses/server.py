"""The server's side of the Responses API, for a model in this process."""

from course_lib.models.types import Model
from course_lib.wire.protocol import Body, complete
from course_lib.wire.responses.reply import response_from
from course_lib.wire.responses.request import chat_request


def respond(model: Model, body: Body) -> Body:
    """The model sees what it would see through Chat Completions, so it gives the same reply."""
    completion = complete(model, chat_request(body), format_parameter="text.format")
    return response_from(completion, body)
