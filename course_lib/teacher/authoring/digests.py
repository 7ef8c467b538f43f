"""For the course's maintainers: `python -m course_lib.teacher.authoring.digests`.

It declares every file as it is now to be the course's own. It is not a `course` command, because
an instructor who ran it would no longer be told which of their changes go out.
"""

from pathlib import Path

from course_lib.config.folder import LIBRARY
from course_lib.files import write_whole
from course_lib.teacher.handout import changes, sources
from course_lib.teacher.handout.contents import library_files


def current_digests(root: Path) -> str:
    recordings = {
        path.relative_to(root).as_posix(): path.read_bytes()
        for path in (root / sources.RECORDINGS).rglob("*.json")
    }
    return changes.digests_text(sources.gather(root) | recordings | library_files())


if __name__ == "__main__":
    write_whole(changes.DIGESTS, current_digests(LIBRARY.parent).encode())
    print(f"Wrote {changes.DIGESTS}")
