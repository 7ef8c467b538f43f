"""Small models often write a tool call into their text, where it does nothing."""

import re
from collections.abc import Collection

# <tool_call>{...}, [TOOL_CALLS]..., <function=stock>... and <|python_tag|>...
_MARKER = re.compile(r"<tool_call>|\[TOOL_CALLS\]|<function=|<\|python_tag\|>")
# {"name": "stock", "arguments": {"item": "nails"}}, also with other keys or with single quotes
_NAME = re.compile(r"""["'](?:name|tool|tool_name|function|action)["']\s*:\s*["']([\w.-]+)["']""")
_ARGUMENTS = re.compile(r"""["'](?:arguments|parameters|args|(?:tool_|action_)?input)["']\s*:""")
# Action: stock, and on the next line, Action Input: ...
_ACTION = re.compile(r"(?m)^Action: *([\w-]+) *\r?\nAction Input:")
# stock(item="nails"), also in square brackets or in print(...)
_PYTHON_CALL = re.compile(r"(?s)(?:\[|print\()?(?:\w+\.)?(\w+)\(.*\)\]?")
_FENCE = re.compile(r"\A```\w*|```\Z")


def has_a_written_call(text: str, tool_names: Collection[str]) -> bool:
    """Whether the text holds a call. Without any tools, such text can be a true answer."""
    if not tool_names:
        return False
    if _MARKER.search(text):
        return True
    whole = _FENCE.sub("", text.strip()).strip().strip("`")
    names = _ACTION.findall(text)
    if python_call := _PYTHON_CALL.fullmatch(whole):
        names.append(python_call[1])
    if _ARGUMENTS.search(text):
        names += _NAME.findall(text)
        if re.match(r"""\{\s*"name"\s*:\s*"\w+"\s*,\s*"arguments"\s*:""", whole):
            return True  # Here the model may also have invented the tool.
    elif re.fullmatch(r"\{[^,]*\}", whole):
        names += _NAME.findall(whole)  # {"name": "list_reports"}
    return any(name.removeprefix("functions.") in tool_names for name in names)
