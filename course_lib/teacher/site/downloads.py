"""Fetches Pyodide and wheels for the site. They are kept, so only a first build needs a network."""

import json
from hashlib import sha256
from pathlib import Path

import httpx2

from course_lib.files import write_whole

_DOWNLOADS = Path.home() / ".llm-agents-course" / "downloads"
# The file names of the wheels that run in the browser, with the preferred kind first
_WHEEL_ENDINGS = ("py3-none-any.whl", "cp314-pyemscripten_2026_0_wasm32.whl")


def download(address: str, digest: str) -> Path:
    """The file from this address. `digest` is the SHA-256 that it must have."""
    path = _DOWNLOADS / address.rpartition("/")[2]
    if not path.exists():
        data = _get(address)
        if sha256(data).hexdigest() != digest:
            raise RuntimeError(f"The download of {address} is damaged. Run the command again.")
        write_whole(path, data)
    return path


def download_wheel(name: str, version: str) -> Path:
    """A wheel that runs in the browser. PyPI is asked, as uv.lock lists none for WebAssembly."""
    for path in sorted(_DOWNLOADS.glob("*.whl")):
        if _is_wheel_of(path.name, name, version) and path.name.endswith(_WHEEL_ENDINGS):
            return path
    index = json.loads(_get(f"https://pypi.org/simple/{name}/"))
    wheels = [file for file in index["files"] if _is_wheel_of(file["filename"], name, version)]
    for ending in _WHEEL_ENDINGS:
        for wheel in wheels:
            if wheel["filename"].endswith(ending):
                return download(wheel["url"], wheel["hashes"]["sha256"])
    raise RuntimeError(f"{name} {version} has no wheel for the browser. Lock a version that has.")


def _is_wheel_of(file_name: str, name: str, version: str) -> bool:
    start = f"{name}-{version}-".replace("_", "-")
    return file_name.lower().replace("_", "-").startswith(start)


def _get(address: str) -> bytes:
    headers = {"Accept": "application/vnd.pypi.simple.v1+json, */*;q=0.1"}
    try:
        reply = httpx2.get(address, headers=headers, follow_redirects=True, timeout=60)
        return reply.raise_for_status().content
    except httpx2.HTTPError as error:
        raise RuntimeError(
            f"{address} could not be fetched: {error}\nThe first build of a site needs a network."
        ) from None
