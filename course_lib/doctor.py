"""`course doctor`: finds what is wrong with an install, and says how to fix it."""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from difflib import get_close_matches
from functools import partial
from importlib import metadata

from course_lib.config import settings
from course_lib.config.folder import course_folder
from course_lib.config.hub import own_kernel
from course_lib.config.keys import HIDDEN, hide_keys
from course_lib.model_choice.get_model import get_model
from course_lib.model_choice.trial import try_out
from course_lib.providers.fuse import fuse_limit

REINSTALL = "Close JupyterLab, delete .venv in the course folder, and install or start it again."
NOT_CALLED = "not called; add --online to try it"
_LOOKS_LIKE_A_KEY = re.compile(r"\b(sk-|tvly-|AIza)[\w-]+")


def examine(online: bool) -> Iterator[tuple[bool, str]]:
    """For each check: whether it passed, and a line to print."""
    checks: dict[str, Callable[[], str]] = {
        "Python": _python,
        "Packages": _packages,
        "Kernel": _kernel,
        "Settings": _settings,
        "Cheap model": partial(_model, "cheap", online),
        "Strong model": partial(_model, "strong", online),
        "Search": partial(_search, online),
        "Report store": partial(_store, online),
    }
    for name, check in checks.items():
        try:
            passed, text = True, check()
        except ImportError as error:
            passed, text = False, f"{error}. {REINSTALL}"
        except Exception as error:  # One fault must not hide the next.
            passed, text = False, str(error)
        yield passed, f"{'ok ' if passed else 'FIX'}  {name}: {_without_keys(text)}"


def _python() -> str:
    major, minor = sys.version_info[:2]
    if not (3, 11) <= (major, minor) <= (3, 13):
        raise ValueError(f"This is {major}.{minor}. Install Python 3.11, 3.12 or 3.13.")
    return f"{major}.{minor}"


def _packages() -> str:
    from packaging.requirements import Requirement
    from packaging.utils import canonicalize_name as plain

    wanted = [Requirement(line) for line in metadata.requires("llm-agents-course") or ()]
    wanted = [package for package in wanted if not package.marker or package.marker.evaluate()]
    installed = {plain(found.name): found.version for found in metadata.distributions()}
    lacking = [p.name for p in wanted if installed.get(plain(p.name), "0") not in p.specifier]
    if lacking:
        raise ValueError(f"Missing or too old: {', '.join(lacking)}. {REINSTALL}")
    return f"all {len(wanted)} are installed"


def _kernel() -> str:
    from jupyter_client.manager import KernelManager

    manager, is_ours = KernelManager(kernel_name=own_kernel().get("name", "python3")), False
    spec = manager.kernel_spec
    assert spec is not None
    with suppress(OSError, RuntimeError):
        manager.start_kernel(extra_arguments=["--log-level=ERROR"])
        client = manager.blocking_client()
        try:
            client.start_channels()
            client.wait_for_ready(timeout=60)
            code = f"import os, sys; assert os.path.samefile(sys.prefix, {sys.prefix!r})"
            is_ours = client.execute(code, reply=True, timeout=30)["content"]["status"] == "ok"
        finally:
            client.stop_channels()
            manager.shutdown_kernel(now=True)
    if not is_ours:
        raise ValueError(
            f"The kernel in {spec.resource_dir} does not start, or is another Python than the "
            "course's. Run `python -m ipykernel install --sys-prefix` in JupyterLab's terminal."
        )
    return "it starts, and it is the course's Python"


def _settings() -> str:
    path, course = settings.dotenv_path(), course_folder()
    for folder in (course, course / "notebooks", course / "exercises"):
        if folder != course and (folder / ".env").is_file():
            raise ValueError(f"{folder / '.env'} is not read. Move its lines to {course / '.env'}")
        for name in (".env.txt", "env.txt", ".env.example.txt"):
            if (folder / name).is_file():
                raise ValueError(
                    f"{folder / name} is not read. Notepad may have added .txt to it. Save it "
                    "again as .env with the type 'All files', or use `course connect` instead."
                )
    values: dict[str, str] = {}
    for line in settings.saved_lines():
        if line.error or (line.key and line.value is None):
            text = line.original.string  # with any empty lines before it
            number = line.original.line + text[: -len(text.lstrip())].count("\n")
            raise ValueError(
                f"Line {number} of {path} must look like NAME=value. Check its quotes."
            )
        if (
            line.key
            and line.value
            and values.setdefault(line.key.upper(), line.value) != line.value
        ):
            raise ValueError(f"{line.key} has two values in {path}. Remove one of its lines.")
    for name in settings.given_names():
        close = get_close_matches(name, settings.NAMES, n=1, cutoff=0.85)
        if name not in settings.NAMES and (name.startswith("COURSE_") or close):
            advice = f"Did you mean {close[0]}?" if close else "See docs/settings.md."
            raise ValueError(f"{name} is not a setting. {advice}")
    fuse_limit()
    return f"read from {path}" if path else f"{course} has no .env file, which is fine"


def _model(role: str, online: bool) -> str:
    model = get_model(role)
    if model.source != "fake" and not online:
        return f"{model.name} ({NOT_CALLED})"
    return f"{model.name} {try_out(model)}"


def _search(online: bool) -> str:
    from course_lib.research.folder_web import FolderWeb
    from course_lib.research.world import configured_web

    web = configured_web()
    if not isinstance(web, FolderWeb) and not online:
        return f"Tavily ({NOT_CALLED})"
    web.search("festival")
    skipped = list(web.skipped) if isinstance(web, FolderWeb) else []
    return f"it works, but skips {', '.join(skipped):.300}" if skipped else "it works"


def _store(online: bool) -> str:
    from course_lib.research.store import ReportStore, engine_for

    url = settings.setting("COURSE_DATABASE_URL")
    if url and engine_for(url).name != "sqlite" and not online:
        return f"PostgreSQL ({NOT_CALLED})"
    store = ReportStore()
    store.latest(1)
    return f"it opens, in {store.place}"


def _without_keys(text: str) -> str:
    settings.remember_all_keys()
    return _LOOKS_LIKE_A_KEY.sub(HIDDEN, hide_keys(text))  # one that was pasted on the wrong line
