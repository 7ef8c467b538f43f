"""How the fake gives an answer: as text, as JSON, or in a done tool or a forced tool."""

import json
import re
from typing import Any

from course_lib.fake.conversation import Answer, Conversation, OfferedTool, may_try_again
from course_lib.models.types import Reply

_PYTHON_TYPES: dict[str, type | tuple[type, ...]] = {
    "integer": int,
    "number": (int, float),
    "string": str,
    "array": list,
    "boolean": bool,
}
_PLACEHOLDERS = {"integer": 0, "number": 0, "boolean": False, "array": [], "object": {}}
_LINKING_WORDS = ("in", "of", "the")
_NAMES_FOR_THE_TEXT = ("answer", "message", "reply", "response", "text")


def final_reply(answer: Answer, conversation: Conversation) -> Reply:
    tool = conversation.forced_tool or _done_tool_to_use(answer, conversation)
    if tool:
        if reply := call_with_answer(tool, answer):
            return reply
        why = f"I cannot put that in the fields of {tool.name}, so I answer in text."
        return Reply(f"{answer.text} ({why})")
    if conversation.tool_choice == "required" and answer.spare_call:
        return Reply(tool_calls=[answer.spare_call])
    # From here on it may disobey tool_choice, but any call would be a guess.
    match conversation.response_format:
        case {"type": "json_schema", "json_schema": {"schema": schema}}:
            return Reply(_as_json(answer, schema))
    return Reply(answer.text)


def _as_json(answer: Answer, schema: dict[str, Any]) -> str:
    """The answer in the schema's fields. If a value is unknown, it is text that says so.

    It uses no placeholders, as JSON has no room for the remark that they are made up.
    """
    facts = {"summary": answer.text, **answer.facts}
    values = {}
    for name, field in schema.get("properties", {}).items():
        if not isinstance(field, dict):
            continue
        value = _fact_for(name, field, facts)
        if value is None and name in _NAMES_FOR_THE_TEXT and field.get("type") == "string":
            value = answer.text
        if value is not None:
            values[name] = value
    unknown = [name for name in schema.get("properties", {}) if name not in values]
    if unknown:  # Even null, or a default, would look like a finding.
        return f"I have no value for {', '.join(unknown)}. {answer.text}"
    return json.dumps(values, ensure_ascii=False) if values else answer.text


def _done_tool_to_use(answer: Answer, conversation: Conversation) -> OfferedTool | None:
    done = conversation.done_tool
    if done is None or conversation.tool_choice == "none":
        return None
    if not may_try_again(conversation.calls_to(done.name)):
        return None
    prompts = f"{conversation.instructions} {conversation.questions[-1]}"
    is_named = re.search(rf"\b{done.name}\b", prompts)
    if answer.prefers_done_tool or is_named or conversation.tool_choice == "required":
        return done
    return None


def call_with_answer(tool: OfferedTool, answer: Answer, thought: str = "") -> Reply | None:
    """A call with the answer in its arguments.

    It is None if the answer is a doubt and the tool needs a value, which would look like a fact.
    """
    facts = {"summary": answer.text, **answer.facts}
    arguments = {}
    for name, schema in tool.parameters.items():
        fact = _fact_for(name, schema, facts)
        if fact is not None:
            arguments[name] = fact

    made_up = []
    for name in tool.missing_parameters(arguments):
        arguments[name] = _placeholder(tool.parameters.get(name, {}), answer.text)
        if arguments[name] != answer.text:
            made_up.append(name)
    if made_up:
        if not answer.facts:
            return None
        thought += f" I am a fake model. I do not know {', '.join(made_up)}, so I put placeholders."
    return Reply(thought.strip(), tool_calls=[tool.call(arguments)])


def _placeholder(schema: dict[str, Any], answer_text: str) -> Any:
    if "enum" in schema:
        return schema["enum"][0]
    return _PLACEHOLDERS.get(str(schema.get("type")), answer_text)


def _fact_for(parameter: str, schema: dict[str, Any], facts: dict[str, Any]) -> Any:
    """The one fact that a name such as total_in_kr points to. None if that is not clear."""
    words = [parameter] if parameter in facts else parameter.lower().split("_")
    values = []
    for word in words:
        if word in facts:
            values.append(facts[word])
        elif word not in _LINKING_WORDS:
            return None  # It could change the meaning, as "average" does in average_amount.
    if not values or any(value != values[0] for value in values):
        return None
    wanted_type = _PYTHON_TYPES.get(str(schema.get("type")), object)
    return values[0] if isinstance(values[0], wanted_type) else None
