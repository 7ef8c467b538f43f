"""The `course` command."""

from pathlib import Path
from typing import Annotated, NoReturn

import typer

from course_lib.models.settings import go_offline

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


@app.callback()
def course() -> None:
    """Tools for the course on LLM agents."""


@app.command()
def refresh(
    notebooks: Annotated[
        list[Path] | None, typer.Argument(exists=True, dir_okay=False, help="Default: all.")
    ] = None,
) -> None:
    """For authors: run notebooks on the fake model and save their outputs."""
    from nbclient.exceptions import CellExecutionError, CellTimeoutError

    from course_lib.authoring import refresh as notebook_files

    go_offline()
    paths = notebooks or notebook_files.notebooks_with_outputs(Path())
    if not paths:
        fail("There are no lessons here. Run this in the course's top folder, or name a notebook.")
    for path in paths:
        try:
            notebook_files.refresh(path)
        except (CellExecutionError, CellTimeoutError, ValueError) as error:
            fail(f"{error}\n{path} did not run, and is unchanged. Mend it and try again.")
        typer.echo(f"Saved {path}")


def fail(message: str) -> NoReturn:
    typer.echo(message, err=True)
    raise typer.Exit(1)
