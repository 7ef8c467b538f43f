"""The Python of the site: Pyodide, the packages of uv.lock, and the library as a wheel."""

import json
import tarfile
import tomllib
import zipfile
from collections.abc import Iterable
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any

from packaging.markers import Marker

from course_lib.browser.packages import NOT_HERE
from course_lib.files import zipped
from course_lib.teacher.site.downloads import download, download_wheel

PYODIDE = "314.0.8"  # the one that our version of jupyterlite-pyodide-kernel is made for
_CORE = f"https://registry.npmjs.org/pyodide/-/pyodide-{PYODIDE}.tgz"
_CORE_SHA256 = "9a52704e0ae5b07aaacb8e4fed9f1658e8024694a078695ea45ac79dee4cefcb"
_CORE_FILES = ("pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm", "python_stdlib.zip")
DISTRIBUTION = f"https://cdn.jsdelivr.net/pyodide/v{PYODIDE}/full/"
LOCK_FILE = "pyodide-lock.json"  # Pyodide's list of the packages that it can load
_BROWSER_MARKERS = {
    "sys_platform": "emscripten",
    "platform_machine": "wasm32",
    "python_version": "3.14",
    "python_full_version": "3.14.2",
}
# Every kernel loads these as it starts.
_AT_START = (
    "ipython",
    "comm",
    "packaging",
    "pydantic",
    "openai",
    "docstring-parser",
    "python-dotenv",
)
# A kernel fetches one of these when a cell first imports it.
_ON_IMPORT = (
    "ipywidgets",
    "sqlalchemy",
    "genai-prices",
    "docutils",
    "markdownify",
    "html5lib",
    "mammoth",
    "pypdf",
    "pytest",
)
_NOT_NEEDED = ("jedi", "jupyterlab-widgets", "widgetsnbextension")
_STARTUP_FILE = "course_lib-0.data/data/etc/ipython/startup/course.py"
# `__import__` leaves no name behind among the student's variables.
_STARTUP_CODE = "__import__('course_lib.browser.kernel').browser.kernel.start(get_ipython(), {})"


@dataclass(frozen=True)
class Runtime:
    files: dict[str, bytes]  # the content of Pyodide's folder
    loaded_at_start: list[str]  # the names of the packages that a kernel loads as it starts


@dataclass(frozen=True)
class _Wheel:
    file_name: str
    data: bytes

    @classmethod
    def read(cls, path: Path) -> "_Wheel":
        return cls(path.name, path.read_bytes())


def build_runtime(
    uv_lock: bytes, library: dict[str, bytes], kernel_wheels: Iterable[Path]
) -> Runtime:
    files = _pyodide_files()
    lock = _with_full_addresses(json.loads(files[LOCK_FILE]))
    locked = tomllib.loads(uv_lock.decode())["package"]

    versions = _with_dependencies(_AT_START, locked)
    versions["micropip"] = lock["packages"]["micropip"]["version"]
    at_start = {}
    for name, version in versions.items():
        at_start[name] = _Wheel.read(download_wheel(name, version))

    on_import = {}
    wheel_of_module = {}
    for name, version in _with_dependencies(_ON_IMPORT, locked).items():
        if name not in at_start:
            path = download_wheel(name, version)
            on_import[name] = _Wheel.read(path)
            for module in _modules_in(path):
                wheel_of_module[module] = path.name

    for path in kernel_wheels:
        name = path.name.partition("-")[0].replace("_", "-")
        at_start[name] = _Wheel.read(path)
    at_start["course-lib"] = _library_wheel(library, wheel_of_module)
    # Unless "jedi" is loaded at the start, JupyterLite's kernel fetches it from the internet, and
    # no setting turns that off. The real one is as large as the rest of IPython, which works
    # without it. So an empty package takes its place.
    at_start["jedi"] = _make_wheel("jedi", {})

    for name, wheel in (on_import | at_start).items():
        files[wheel.file_name] = wheel.data
        lock["packages"][name] = _lock_entry(name, wheel)
    files[LOCK_FILE] = json.dumps(lock).encode()
    return Runtime(files, list(at_start))


def _pyodide_files() -> dict[str, bytes]:
    files = {}
    with tarfile.open(download(_CORE, _CORE_SHA256)) as archive:
        for name in (*_CORE_FILES, LOCK_FILE):
            file = archive.extractfile(f"package/{name}")
            assert file is not None
            files[name] = file.read()
    return files


def _with_full_addresses(lock: dict[str, Any]) -> dict[str, Any]:
    """Pyodide's lock, in which what we do not bring, such as matplotlib, comes from its server."""
    packages = {}
    for name, package in lock["packages"].items():
        if name not in NOT_HERE:
            packages[name] = package | {"file_name": DISTRIBUTION + package["file_name"]}
    return lock | {"packages": packages}


def _lock_entry(name: str, wheel: _Wheel) -> dict[str, object]:
    return {
        "name": name,
        "version": wheel.file_name.split("-")[1],
        "file_name": wheel.file_name,
        "sha256": sha256(wheel.data).hexdigest(),
        "package_type": "package",
        "install_dir": "site",
        "depends": [],
        "imports": [],
    }


def _library_wheel(library: dict[str, bytes], wheel_of_module: dict[str, str]) -> _Wheel:
    startup = _STARTUP_CODE.format(wheel_of_module)
    return _make_wheel("course_lib", library | {_STARTUP_FILE: startup.encode()})


def _make_wheel(name: str, files: dict[str, bytes]) -> _Wheel:
    """A wheel of version 0. Its file name holds a digest, so that no browser uses an older one."""
    about = f"Metadata-Version: 2.1\nName: {name}\nVersion: 0\n"
    data = zipped(files | {f"{name}-0.dist-info/METADATA": about.encode()})
    build_tag = "0" + sha256(data).hexdigest()[:12]  # It must start with a digit.
    return _Wheel(f"{name}-0-{build_tag}-py3-none-any.whl", data)


def _with_dependencies(names: Iterable[str], locked: list[Any]) -> dict[str, str]:
    """The version in uv.lock of each of these packages, and of all that they need in a browser."""
    versions: dict[str, str] = {}
    waiting = [{"name": name} for name in names]
    while waiting:
        dependency = waiting.pop()
        name = dependency["name"]
        if name in versions or name in _NOT_NEEDED:
            continue
        if "marker" in dependency and not Marker(dependency["marker"]).evaluate(_BROWSER_MARKERS):
            continue
        package = _locked_package(name, dependency.get("version"), locked)
        versions[name] = package["version"]
        waiting += package.get("dependencies", [])
    return versions


def _locked_package(name: str, version: str | None, locked: list[Any]) -> Any:
    """A dependency in uv.lock names a version only if the lock holds several."""
    for package in locked:
        if package["name"] == name and version in (None, package["version"]):
            return package
    raise RuntimeError(f"The site needs {name}, which is not in uv.lock.")


def _modules_in(wheel: Path) -> list[str]:
    """The names that can be imported from a wheel."""
    with zipfile.ZipFile(wheel) as archive:
        paths = [name for name in archive.namelist() if name.endswith(".py")]
    top_names = {path.partition("/")[0].removesuffix(".py") for path in paths}
    return sorted(name for name in top_names if name.isidentifier())
