"""A hint for an error that a student's code raised. Where the cause is not sure, there is none."""

import inspect
import re
import traceback
from dataclasses import fields, is_dataclass

from pydantic import BaseModel


def advice_on(error: BaseException) -> str:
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
        case AttributeError(obj=found):
            return _list_of_fields(found)
        case TypeError() if _is_about_brackets(error):
            return "That is not a dict or a list, so `[...]` does not work on it."
    return ""


def _is_about_brackets(error: TypeError) -> bool:
    # Python gives this fact only in its message. If the message changes, there is no hint.
    return "is not subscriptable" in str(error) and "NoneType" not in str(error)


def _why_unbound(error: UnboundLocalError) -> str:
    """It names `nonlocal` only if the outer function really has a variable of that name."""
    # Python gives the variable's name only in its message: `error.name` is not always set.
    quoted = re.search(r"'(?P<name>\w+)'", str(error))
    if quoted and quoted["name"] in _variables_of_outer_function(error):
        return f"To change `{quoted['name']}` of the outer function, declare it `nonlocal`."
    return "That variable is read before this function has given it a value."


def _variables_of_outer_function(error: BaseException) -> tuple[str, ...]:
    """This is empty unless the error was raised in a function inside another function."""
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    if not frames:
        return ()
    innermost = frames[-1]
    outer_name, _, inner_name = innermost.f_code.co_qualname.partition(".<locals>.")
    outer = innermost.f_globals.get(outer_name)
    if not inner_name or not inspect.isfunction(outer):
        return ()
    return outer.__code__.co_varnames + outer.__code__.co_cellvars


def _list_of_fields(value: object) -> str:
    names = _fields_of(value)
    if not names:
        return ""
    listed = ", ".join(f"`.{name}`" for name in names)
    return f"That is a {type(value).__name__}. It has {listed}."


def _fields_of_model(model: BaseModel) -> list[str]:
    """With those of the models inside it, such as "function.name" for a tool call."""
    names = []
    for name in type(model).model_fields:
        value = getattr(model, name)
        if isinstance(value, BaseModel):
            names += [f"{name}.{inner}" for inner in type(value).model_fields]
        else:
            names.append(name)
    return names


def _fields_of(value: object) -> list[str]:
    if isinstance(value, BaseModel):
        return _fields_of_model(value)
    if not is_dataclass(value):
        return []
    properties = inspect.getmembers(type(value), lambda member: isinstance(member, property))
    return [field.name for field in fields(value)] + [name for name, _ in properties]
