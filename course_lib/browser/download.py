"""Makes the browser download a file from the site's list of files."""

import json
import time
from pathlib import Path

from course_lib.browser import DRIVE

# The script stays among the cell's outputs, and must not run again when the notebook is opened.
_SCRIPT = """
const [path, name, made] = %s;
if (Date.now() - made < 60000 && sessionStorage.courseDownload != made) {
  sessionStorage.courseDownload = made;
  jupyterapp.serviceManager.contents.getDownloadUrl(path).then(href => {
    Object.assign(document.createElement("a"), {href, download: name}).click();
  });
}
"""


def download(path: Path) -> str:
    """Start the download, and return what to tell the student."""
    from IPython.display import display

    place = path.resolve().relative_to(DRIVE).as_posix()
    now_in_milliseconds = round(time.time() * 1_000)
    script = _SCRIPT % json.dumps([place, path.name, now_in_milliseconds])
    display({"application/javascript": script, "text/plain": ""}, raw=True)  # type: ignore[no-untyped-call]
    return (
        f"Hand in {path.name}, from your downloads. If it is not there, right-click {place} in "
        "the list of files, and choose Download."
    )
