"""The fake obeys a plain order, such as "Call inspect_csv with path='shop.csv'"."""

from typing import Any

from course_lib.fake.conversation import Answer, Conversation, Exchange, OfferedTool, may_try_again
from course_lib.fake.order_parser import arguments_of, orders_in
from course_lib.models.types import Reply


def next_move(conversation: Conversation) -> Reply | Answer | None:
    """The next call that was ordered, or else the results. None if the prompt gives no order."""
    lines: list[str] = []
    facts: dict[str, Any] = {}

    def stop_with(reason: str) -> Answer:
        return Answer("\n".join([*lines, reason]))

    for order in orders_in(conversation.questions[-1]):
        name = order.tool_name
        tool = conversation.tools.get(name)
        if tool is None:
            if earlier := conversation.calls_to(name):  # It was offered in an earlier step.
                lines.append(f"{name} gave: {earlier[-1].text}")
            elif lines or order.looks_like_code:
                return stop_with(f"I cannot call {name}: it is not among my tools.")
            continue

        arguments = arguments_of(order, tool)
        if tool == conversation.done_tool and not arguments:
            continue  # "Then call done" only says how to end.
        if arguments is None or tool.missing_parameters(arguments):
            return stop_with(_how_to_call(tool))

        call = tool.call(arguments)
        tries = conversation.tries_of(call)
        if _must_call(tries, arguments):
            if not conversation.may_call(name):
                return stop_with(f"I may not call {name} in this step.")
            return Reply(f"I will call {name}, as you ask.", tool_calls=[call])

        result = tries[-1]
        lines.append(f"{name} gave: {result.text}")
        if result.failed:
            return stop_with("So I stopped there.")
        facts = {"answer": result.value, "result": result.value, "value": result.value}

    return Answer("\n".join(lines), facts) if lines else None


def _must_call(tries: list[Exchange], arguments: dict[str, Any]) -> bool:
    """A call is made once. It is repeated only if its JSON was broken, so that it did not run."""
    if not tries:
        return True
    had_broken_json = tries[-1].arguments != arguments
    return had_broken_json and may_try_again(tries)


def _how_to_call(tool: OfferedTool) -> str:
    names = tool.required or list(tool.parameters)
    example = ", ".join(f"{name}=..." for name in names)
    order = f"Call {tool.name} with {example}" if example else f"Call {tool.name}."
    return (
        f"I am a fake model, and I am not sure how to call {tool.name}, so I did not. "
        f'Write "{order}", with any text in quotes, and nothing after it.'
    )
