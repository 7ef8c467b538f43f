"""`connect`: choose a real model from a notebook, where JupyterLab hides the `.env` file."""

import os
from getpass import getpass

from course_lib.browser import refuse_in_browser
from course_lib.config.settings import SettingsError, save_settings, setting
from course_lib.failures import expected
from course_lib.model_choice.get_model import get_model
from course_lib.model_choice.trial import try_out
from course_lib.providers.known import PROVIDERS

CHEAP, STRONG = "COURSE_MODEL", "COURSE_STRONG_MODEL"


def connect(
    model: str,
    *,
    address: str = "",
    strong: bool = False,
    temperature: float | None = None,
    max_reply_tokens: int | None = None,
) -> None:
    """Ask for the key, try the model, and save both for every lesson. A failure saves nothing.

    Args:
        model: "provider/model", or "fake" to make both models fakes again. With an address,
            that server's name for the model.
        address: For any other Chat Completions server, such as your school's.
        strong: Make it the model behind `get_model("strong")`.
        temperature: From 0 to 2. A small model is steadier at 0.
        max_reply_tokens: The most tokens in one reply.
    """
    from unittest.mock import patch  # slow to import

    model, role = model.strip(), STRONG if strong else CHEAP
    is_fake = model.lower() == "fake"
    if is_fake:  # Going back must stop all spending.
        new = {role: "fake", STRONG: "fake"}
    else:
        refuse_in_browser("a connection to a real model")  # before anyone types a key
        new = _server_settings(model, address.strip()) | {role: model}
    tuning = {"COURSE_TEMPERATURE": temperature, "COURSE_MAX_REPLY_TOKENS": max_reply_tokens}
    for name, value in tuning.items():
        if value is not None:
            new[name] = str(value)
        elif setting(name) and not (is_fake or strong or name in os.environ):
            new[name] = ""  # It was for the model before this one.
    if overruled := [name for name in new if os.environ.get(name, new[name]) != new[name]]:
        raise SettingsError(
            f"{overruled[0]} is set in this computer's environment, which comes before anything "
            "that connect can save. Change or remove it there, and start JupyterLab again."
        )
    with patch.dict(os.environ, new):
        chosen = get_model("strong" if strong else "cheap")
        if not is_fake:
            print(f"Trying {chosen.name}...", flush=True)
            print(f"It {try_out(chosen)}")
    undone = [
        n for n in new if n != role and new[n] in ("", "fake") and setting(n) not in (None, "fake")
    ]
    path, earlier_keys = save_settings(new)
    for name in earlier_keys:
        print(f"The key that you had before is kept as {name}.")
    if undone:
        print(f"Back at their defaults: {', '.join(undone)}.")
    print(f"Saved in {path}")
    print(f"Run your notebook again from the top, and it will use {chosen.name}.")


def _server_settings(model: str, address: str) -> dict[str, str]:
    """Where the model is, and its key, for which the user is asked."""
    provider = PROVIDERS.get(model.partition("/")[0].lower()) if "/" in model else None
    if not (provider or (model and address)):
        raise SettingsError(
            f'Write connect("provider/model") with one of: {", ".join(PROVIDERS)}. Never put a key '
            "in a cell: you will be asked for it. docs/settings.md has examples."
        )
    new = {}
    if address != (setting("COURSE_BASE_URL") or ""):  # The old key and models are not for it.
        new = {"COURSE_BASE_URL": address, "COURSE_API_KEY": "", CHEAP: "fake", STRONG: "fake"}
    if variable := "COURSE_API_KEY" if address else provider and provider.key_variable:
        has_one = new.get(variable, setting(variable))
        without = "to keep the one you have" if has_one else "if there is none"
        if key := _asked_secretly(f"Paste your key, or just press Enter {without}: "):
            new[variable] = key
    return new


def _asked_secretly(prompt: str) -> str:
    try:
        return getpass(prompt).strip()
    except KeyboardInterrupt:
        raise expected(KeyboardInterrupt("You stopped it, and nothing was saved.")) from None
    except (EOFError, NotImplementedError):  # The second is a kernel that nobody is watching.
        raise SettingsError(
            "connect asks for the key, but got no answer, so nothing was saved. "
            "Run it in JupyterLab or in a terminal."
        ) from None
