"""A hint for an error that a student's code raised. Where the cause is not sure, there is none."""

import inspect
import re
import traceback
from dataclasses import fields, is_dataclass

from pydantic import BaseModel


def advice_on(error: BaseException) -> str:
    said = str(error)
    match error:
        case SystemExit():
            return "Leave the function with `return`. exit() would end the whole program."
        case RecursionError():
            return "A function calls itself without end. In which case should it return instead?"
        case UnboundLocalError():
            return _why_unbound(error)
        case NameError(name=str(name)):
            return f"Python reads `{name}` as a name, and nothing has that name there."
        case AssertionError():
            return "An `assert` of yours is false in this case."
        case KeyError():
            return "A dict lacks that key."
        case IndexError():
            return "A list, tuple or text was shorter than your code expects."
        case AttributeError(obj=dict() as found, name=str(name)) if name in found:
            return f'That is a dict, so write `["{name}"]` in place of `.{name}`.'
        case AttributeError(obj=found) if names := _fields_of(found):
            fields_there = ", ".join(f"`.{name}`" for name in names)
            return f"That is a {type(found).__name__}. It has {fields_there}."
        case TypeError() if "is not subscriptable" in said and "NoneType" not in said:
            return "That is not a dict or a list, so `[...]` does not work on it."
    return ""


def _why_unbound(error: UnboundLocalError) -> str:
    """It names `nonlocal` only if the outer function really has a variable of that name."""
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    name = re.search(r"'(\w+)'", str(error))
    if frames and name:
        outer_name, is_inner, _ = frames[-1].f_code.co_qualname.partition(".<locals>.")
        outer = getattr(frames[-1].f_globals.get(outer_name), "__code__", None)
        if is_inner and outer and name[1] in outer.co_varnames + outer.co_cellvars:
            return f"To change `{name[1]}` of the outer function, declare it `nonlocal`."
    return "That variable is read before this function has given it a value."


def _fields_of(value: object) -> list[str]:
    if isinstance(value, BaseModel):
        pairs = [(name, getattr(value, name)) for name in type(value).model_fields]
        return [
            f"{name}.{inner}".rstrip(".")
            for name, field in pairs
            for inner in (type(field).model_fields if isinstance(field, BaseModel) else [""])
        ]
    if not is_dataclass(value):
        return []
    computed = inspect.getmembers(type(value), lambda member: isinstance(member, property))
    return [field.name for field in fields(value)] + [name for name, _ in computed]
