"""`course site`: builds in a draft folder, which then takes the place of the old site."""

import json
import shutil
import subprocess
import sys
from hashlib import sha256
from importlib import metadata
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat

from course_lib.config.folder import course_folder
from course_lib.files import KEPT_FOLDER, write_files
from course_lib.teacher.generated import generated_files
from course_lib.teacher.handout.contents import STAMP, Course, library_files
from course_lib.teacher.site import front
from course_lib.teacher.site.runtime import runtime_files

RECORD = ".course-site"  # says that the folder is a site, and what we wrote in it
_OURS = ("index.html", ".nojekyll", front.APP)
_DRAFT = ".draft"
_ONLY_FOR_LAPTOPS = (
    *("INSTALL.md", "start.bat", "start.command", ".env.example", STAMP),
    *("pyproject.toml", "uv.lock", "requirements.txt", "hatch_build.py"),
    "course_lib/__init__.py",  # Without it, this copy is for reading, and is never imported.
)
_SETTINGS = {
    "@jupyterlab/docmanager-extension:plugin": {"autosaveInterval": 2},
    "@jupyterlab/notebook-extension:tracker": {"kernelShutdown": True},  # frees a tab's memory
}
_SCRIPT = b"""<script>
// Many web spaces say nothing about caching. A browser would then show the old site for days.
{ const ask = fetch; fetch = (what, how) => ask(what, {cache: "no-cache", ...how}); }
if (!navigator.serviceWorker || location.protocol == "file:")
  alert("Python cannot reach your files here, so you cannot hand in. Open the course at an " +
        "address that starts with https, in a window that is not private.");
</script>"""


def check_place(folder: Path) -> None:
    holds_files = any(folder.glob("[!.]*")) or (folder / _DRAFT).exists()
    if holds_files and not (folder / RECORD).exists():
        raise ValueError(f"{folder} holds other files. Give a new folder, or an older site.")


def build_site(course: Course, folder: Path) -> list[str]:
    check_place(folder)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / RECORD).touch()
    draft = folder / _DRAFT
    shutil.rmtree(draft, ignore_errors=True)
    copies = course_folder() / KEPT_FOLDER / "site"  # In the site, they would be published.
    with generated_files(folder, copies, RECORD) as files:
        try:
            _build_app(course, draft / front.APP)
            write_files({"index.html": front.as_html(course).encode(), ".nojekyll": b""}, draft)
            for path in _our_files_in(folder):
                files.keep_if_changed(path)
            for name in _OURS:
                if (folder / name).exists():
                    (folder / name).rename(draft / f"old {name}")
                (draft / name).rename(folder / name)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
        files.digests.clear()
        for path in _our_files_in(folder):
            files.note(path)
    return [
        *files.lines_on_copies(),
        f"Wrote the site in {folder}. Put that folder on any web space with https. To try it:",
        f'  python -m http.server --bind 127.0.0.1 --directory "{folder}"',
        "Then open http://127.0.0.1:8000. Anyone with the address can read all that is in it.",
    ]


def _our_files_in(folder: Path) -> list[Path]:
    paths = [folder / name for name in _OURS] + list((folder / front.APP).rglob("*"))
    return [path for path in paths if path.is_file()]


def _build_app(course: Course, app: Path) -> None:
    library = library_files()
    kernel = _extension("jupyterlite-pyodide-kernel")
    wheels = [path for path in sorted(kernel.rglob("*.whl")) if "widgets" not in path.name]
    runtime, packages = runtime_files(course.files["uv.lock"], library, wheels)
    contents = dict(course.files)
    if "README.md" not in course.outline.plan.extra_files:
        contents["README.md"] = front.as_markdown(course).encode()
    contents |= {n: _unsplit(data) for n, data in contents.items() if n.endswith(".ipynb")}
    contents |= {name: data for name, data in library.items() if "/teacher/" not in name}
    version = sha256(runtime["pyodide-lock.json"]).hexdigest()[:12]
    lock = f"./pyodide/pyodide-lock.json?{version}"  # so that no browser keeps an older library
    options = {
        "pyodideUrl": "./pyodide/pyodide.mjs",
        "loadPyodideOptions": {"packages": packages, "lockFileURL": lock},
    }
    config = {
        "appName": course.outline.plan.title,
        "exposeAppInBrowser": True,  # for the download of a submission
        "settingsOverrides": _SETTINGS,
        "litePluginSettings": {"@jupyterlite/pyodide-kernel-extension:kernel": options},
    }
    with TemporaryDirectory() as name:
        source = Path(name)
        write_files(
            {n: d for n, d in contents.items() if n not in _ONLY_FOR_LAPTOPS}, source / "files"
        )
        lite = {"jupyter-lite-schema-version": 0, "jupyter-config-data": config}
        (source / "jupyter-lite.json").write_text(json.dumps(lite), encoding="utf-8")
        command = [sys.executable, "-Xutf8", "-m", "jupyterlite_core", "build", "--apps", "lab"]
        command += ["--no-sourcemaps", "--no-unused-shared-packages", "--ignore-sys-prefix"]
        command += ["--LiteBuildConfig.ignore_contents=^$"]  # Its own list has names such as "lib".
        for extension in (kernel, _extension("jupyterlab-widgets")):
            command += [f"--LiteBuildConfig.federated_extensions={extension}"]
        done = subprocess.run(
            [*command, "--output-dir", app.resolve()], cwd=source, capture_output=True
        )
    if done.returncode:
        said = (done.stdout + done.stderr).decode(errors="replace")[-2_000:]
        raise RuntimeError(
            f"{said}\nJupyterLite could not build the site. Any old one is unchanged."
        )
    write_files(runtime, app / "pyodide")
    page = app / "lab" / "index.html"
    page.write_bytes(page.read_bytes().replace(b"<head>", b"<head>" + _SCRIPT, 1))


def _unsplit(notebook: bytes) -> bytes:
    """JupyterLite shows commas between the lines of an output that is saved as a list."""
    return json.dumps(nbformat.reads(notebook.decode("utf-8-sig"), as_version=4)).encode()


def _extension(package: str) -> Path:
    """The folder of its JupyterLab extension."""
    files = [file for file in metadata.files(package) or () if file.name == "package.json"]
    return next(Path(f.locate()).resolve().parent for f in files if "labextensions" in f.parts)
