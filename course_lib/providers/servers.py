"""From a model's name and the settings to a client for its server."""

import re

from course_lib.browser import refuse_in_browser
from course_lib.config.settings import SettingsError, key_setting, setting, token_setting
from course_lib.providers.fuse import fuse_limit
from course_lib.providers.guarded_client import GuardedClient, guarded_client
from course_lib.providers.known import PROVIDERS, Provider

_NUMBER_FROM_0_TO_2 = re.compile(r"[01]?(\.[0-9]+)?|2(\.0+)?")  # "0", ".5", "1.25" or "2.0"


def connect(model_name: str) -> tuple[str, GuardedClient]:
    """The name that the server knows a model by, and a client for that server."""
    refuse_in_browser("a connection to a real model")
    if setting("COURSE_BASE_URL"):
        return model_name, default_client()
    provider, _, model_id = model_name.partition("/")
    provider = provider.strip().lower()
    model_id = model_id.strip()
    if provider not in PROVIDERS or not model_id:
        # The name is not repeated, as it may be a key that was pasted on the wrong line.
        raise SettingsError(
            "That is not a model name that the course knows. Use 'cheap', 'strong', 'fake', or "
            f"'provider/model' with one of: {', '.join(PROVIDERS)}. For any other server, also "
            "set COURSE_BASE_URL. See docs/settings.md."
        )
    return model_id, _client_of(provider)


def default_client() -> GuardedClient:
    refuse_in_browser("a connection to a real model")
    if setting("COURSE_BASE_URL") is None:
        return _client_of("openai")
    _check_fuse_setting()
    server = Provider(_address("COURSE_BASE_URL"), "COURSE_API_KEY", timeout_seconds=600)
    return guarded_client(server, key_setting("COURSE_API_KEY"), _defaults())


def _client_of(name: str) -> GuardedClient:
    _check_fuse_setting()
    provider = PROVIDERS[name]
    key = _required_key(provider.key_variable) if provider.key_variable else None
    if name == "openai" and setting("OPENAI_BASE_URL"):
        provider = Provider(_address("OPENAI_BASE_URL"), provider.key_variable)
    return guarded_client(provider, key, _defaults())


def _check_fuse_setting() -> None:
    fuse_limit()  # If the setting is wrong, this raises now, and not at the first request.


def _required_key(variable: str) -> str:
    key = key_setting(variable)
    if not key:
        raise SettingsError(
            f"{variable} is not set. Give your key with course_lib.connect(...), "
            'or run course_lib.connect("fake") to work without one.'
        )
    return key


def _defaults() -> dict[str, float | None]:
    return {
        "temperature": _temperature(),
        # This is the older name for the limit, but Ollama knows only this one.
        "max_tokens": token_setting("COURSE_MAX_REPLY_TOKENS") or None,
    }


def _temperature() -> float | None:
    text = setting("COURSE_TEMPERATURE")
    if not text:
        return None
    text = text.replace(",", ".")  # Many languages write 0,5.
    if not _NUMBER_FROM_0_TO_2.fullmatch(text):
        raise SettingsError("COURSE_TEMPERATURE must be a number from 0 to 2, or blank.")
    return float(text)


def _address(variable: str) -> str:
    address = setting(variable) or ""
    if not address.lower().startswith(("http://", "https://")):
        raise SettingsError(
            f"{variable} must start with http:// or https://, as in http://localhost:8080/v1."
        )
    path, mark, query = address.partition("?")
    path = path.rstrip("/").removesuffix("/chat/completions").removesuffix("/responses")
    return path + mark + query
