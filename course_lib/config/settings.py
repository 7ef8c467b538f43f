"""Settings: the environment first, then the `.env` file in the course folder."""

import json
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from dotenv.parser import Binding, parse_stream

from course_lib.config.folder import course_folder
from course_lib.config.keys import remember_key
from course_lib.failures import Expected
from course_lib.files import write_whole

# python-dotenv's own switch. The tests set it, so that nobody's .env can put them online.
IGNORE_DOTENV = "PYTHON_DOTENV_DISABLED"
NAMES = (
    *("COURSE_MODEL", "COURSE_STRONG_MODEL", "COURSE_BASE_URL", "COURSE_API_KEY"),
    *("COURSE_TOKEN_FUSE", "COURSE_SEARCH", "COURSE_DATABASE_URL", "OPENAI_BASE_URL"),
    *("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY", "OPENROUTER_API_KEY"),
    *("TAVILY_API_KEY", "COURSE_TEMPERATURE", "COURSE_MAX_REPLY_TOKENS"),
)


class SettingsError(Expected, ValueError):
    """A setting is missing or wrong. The message says how to fix it."""


def setting(name: str) -> str | None:
    """A setting's value, or None if it is unset or blank."""
    value = os.environ[name] if name in os.environ else _saved_settings().get(name)
    return (value or "").strip() or None


def token_setting(name: str) -> int | None:
    text = setting(name)
    if text and not re.fullmatch(r"[0-9]+([,_ ][0-9]{3})*", text):
        raise SettingsError(f"{name} must be a whole number of tokens, such as 5000.")
    return int(re.sub(r"\D", "", text)) if text else None


def key_setting(variable: str) -> str | None:
    key = setting(variable)
    if key and not (key.isascii() and key.isprintable() and " " not in key):
        raise SettingsError(
            f"{variable} holds a space or a special character, such as a curly quote. "
            "Paste the key again, with nothing around it."
        )
    remember_key(key)
    return key


def remember_all_keys() -> None:
    """Also those that are not in use: a tool can read a file, or the environment."""
    values = list(os.environ.items())
    with suppress(SettingsError):  # It is for `setting` to complain of the file.
        values += [(line.key or "", line.value or "") for line in saved_lines()]
    for name, value in values:
        if name.upper().endswith(("API_KEY", "_TOKEN", "_SECRET", "_SECRET_KEY")):
            remember_key(value.strip())
        elif name.upper().endswith("DATABASE_URL") and (login := re.search("//(.+:.+)@", value)):
            remember_key(login[1])


def given_names() -> list[str]:
    """Every name in `.env`, and those in the environment that are meant for the course."""
    ours = [name for name in os.environ if name in NAMES or name.startswith("COURSE_")]
    return [*_saved_settings(), *ours]


def dotenv_path() -> Path | None:
    if os.environ.get(IGNORE_DOTENV, "").lower() in ("1", "true", "t", "yes", "y"):
        return None
    path = course_folder() / ".env"
    return path if path.is_file() else None


def saved_lines(path: Path | None = None) -> list[Binding]:
    path = path or dotenv_path()
    if path is None or not path.exists():
        return []
    try:
        with path.open(encoding="utf-8-sig") as file:
            return list(parse_stream(file))
    except UnicodeDecodeError:
        raise SettingsError(
            f"{path} is not saved as UTF-8. Open it in an editor and save it again as UTF-8."
        ) from None


def _saved_settings() -> dict[str, str]:
    # A blank line from the example must not undo a value that was typed above it.
    return {line.key.upper(): line.value for line in saved_lines() if line.key and line.value}


def save_settings(new: Mapping[str, str]) -> tuple[Path, list[str]]:
    """Put these in `.env`, and keep its other lines.

    A provider shows a key only once, so a key that is replaced stays under another name.
    Returns the file, and those names.
    """
    path = course_folder() / ".env"
    old_lines = saved_lines(path)
    old_values = {line.key.upper(): line.value for line in old_lines if line.key}
    earlier_keys: dict[str, str] = {}
    for line in old_lines:
        name = (line.key or "").upper()
        if name in new and name.endswith("API_KEY") and line.value and line.value != new[name]:
            earlier_keys[_free_name(name, line.value, old_values | earlier_keys)] = line.value

    values = {**earlier_keys, **new}
    kept = [line.original.string for line in old_lines if (line.key or "").upper() not in values]
    lines = [f"{name}={json.dumps(value, ensure_ascii=False)}" for name, value in values.items()]
    text = "\n".join(["".join(kept).rstrip(), *lines]).lstrip() + "\n"
    write_whole(path, text.encode(), private=True)
    return path, list(earlier_keys)


def _free_name(variable: str, key: str, taken: Mapping[str, str | None]) -> str:
    number = 1
    while taken.get(f"EARLIER_{number}_{variable}", key) != key:
        number += 1
    return f"EARLIER_{number}_{variable}"


def offline_environment() -> dict[str, str]:
    """For a process that must use the defaults and hold no keys."""
    environment = {IGNORE_DOTENV: "1"}
    for name, value in os.environ.items():
        if not name.startswith(("COURSE_", "OPENAI_")) and not name.endswith("_API_KEY"):
            environment.setdefault(name, value)
    return environment


def go_offline() -> None:
    """Do so for this process, and for those that it starts."""
    environment = offline_environment()
    for name in os.environ.keys() - environment.keys():
        del os.environ[name]
    os.environ[IGNORE_DOTENV] = "1"
