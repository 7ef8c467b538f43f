"""The `course` command."""

import io
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, NoReturn

import typer

from course_lib.agent.log import ending_log, printable
from course_lib.config.folder import course_folder
from course_lib.config.settings import go_offline
from course_lib.failures import Expected
from course_lib.files import keep_copy
from course_lib.model_choice.connect import connect as connect_model
from course_lib.model_choice.get_model import get_model, served_fakes
from course_lib.teacher.generated import GeneratedFiles, generated_files

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


def existing(path: Path | None) -> Path | None:
    """A shell leaves ~ as it is between quotes, and on Windows."""
    if path and not path.expanduser().exists():
        raise typer.BadParameter(f"{path} does not exist.")
    return path and path.expanduser()


@app.callback()
def course() -> None:
    """Tools for the course on LLM agents."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")  # also when Windows pipes it


@app.command()
def research(
    question: str,
    model: Annotated[str, typer.Option(help="cheap, strong, fake or provider/model.")] = "cheap",
) -> None:
    """Research a question. Print each step as it ends, and then the report."""
    from course_lib.research import configured_world, research_agent
    from course_lib.research.store import MAX_CHARACTERS, default_file

    if len(question) > MAX_CHARACTERS["query"]:
        fail(f"The question is over {MAX_CHARACTERS['query']:,} characters. Shorten it.")
    with errors_as_messages():
        world = configured_world()
        agent = research_agent(get_model(model), world)
        try:
            for step in agent.stream(question):
                typer.echo(step)
        except (Exception, KeyboardInterrupt) as error:
            if not (agent.last_run and agent.last_run.steps):
                raise
            path = default_file().with_name("last_run.json")
            said = (
                f"{str(error) or 'Interrupted.'}\nThe run so far is in {path}. load_run opens it."
            )
            if path.exists():
                said += f" An earlier run is now {keep_copy(path, 'old').name}."
            agent.last_run.save(path)
            fail(said)
        assert agent.last_run is not None
        typer.echo(ending_log(agent.last_run))
        report = world.report_of(agent.last_run)
    if report is None:
        fail(f"\n{agent.last_run.text}\nNo report was saved. The steps above show why.")
    sources = [f"[{number}] {url}" for number, url in enumerate(report["sources"], start=1)]
    heading = f"\nReport {report['id']}: {report['query']}\n"
    say("\n".join([heading, report["summary"], "", *sources]))
    say(f"\nThe report is saved in {world.store.place}")


@app.command()
def connect(
    model: Annotated[str, typer.Argument(help="provider/model, or fake to go back.")],
    address: Annotated[str, typer.Option(help="For any other server.")] = "",
    strong: Annotated[bool, typer.Option("--strong", help="Set the strong model.")] = False,
    temperature: float | None = None,
    max_reply_tokens: int | None = None,
) -> None:
    """Ask for a key, try a real model, and save both in .env."""
    with errors_as_messages():
        connect_model(
            model,
            address=address,
            strong=strong,
            temperature=temperature,
            max_reply_tokens=max_reply_tokens,
        )


@app.command()
def serve(port: Annotated[int, typer.Option(min=0, max=65535)] = 8000) -> None:
    """Offer the research agent and the fake models over HTTP, to this computer only."""
    from course_lib.research import configured_world
    from course_lib.research.endpoint import HOST, create_app, server_for
    from course_lib.wire.routes import chat_routes

    with errors_as_messages():
        model_name = get_model().name
        world = configured_world()
        site = create_app(get_model, world)
        site.include_router(chat_routes(served_fakes()))
        server = server_for(site)
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        fail(f"Port {port} cannot be used ({error.strerror}). Choose another with --port.")
    address = f"http://{HOST}:{listener.getsockname()[1]}"
    question = '{"query": "Can I bring my dog to Polderfest?"}'
    endpoint = f"{address}/api/research"
    typer.echo(
        f"Serving {model_name} at {address} (Ctrl+C stops it). Try one of these:\n"
        f"  curl {endpoint} -H 'Content-Type: application/json' -d '{question}'\n"
        f'  import httpx2; httpx2.post("{endpoint}", json={question}, timeout=600).json()\n'
        f"For any OpenAI client, the base URL is {address}/v1 and the model is 'fake'.\n"
        f"Reports are saved in {world.store.place}"
    )
    server.run([listener])


@app.command()
def submit(
    name: Annotated[str, typer.Option(help="Your name, as on the class list.")] = "",
) -> None:
    """Check your saved homework, show the score, and write the zip to hand in."""
    from course_lib.homework.submitting import make_submission

    with errors_as_messages():
        say(make_submission(Path(), name))


@app.command()
def grade(
    submissions: Annotated[Path, typer.Argument(callback=existing, help="A folder or a zip.")],
    out: Annotated[Path, typer.Option(file_okay=False, help="Where the gradebook goes.")],
    solutions: Annotated[Path | None, typer.Option(help="Default: the course folder's.")] = None,
    assignment: Annotated[str, typer.Option(help="Its name in class.toml.")] = "",
    roster: Annotated[
        Path | None,
        typer.Option(callback=existing, dir_okay=False, help="The platform's export, or a list."),
    ] = None,
    column: Annotated[str, typer.Option(help="The export's column to fill, by its heading.")] = "",
    name_column: Annotated[
        list[str] | None, typer.Option(help="A roster's column with a part of the name. Repeat it.")
    ] = None,
    id_column: Annotated[str, typer.Option(help="A roster's column with the student's id.")] = "",
    semicolons: Annotated[
        bool, typer.Option("--semicolons", help="For an Excel that writes 1,5 for one and a half.")
    ] = False,
    seconds: Annotated[float, typer.Option(min=1, max=600, help="For one exercise.")] = 20,
) -> None:
    """For instructors: mark submissions. This runs their code, and would not stop an attacker."""
    from course_lib.homework.marking.limits import Limits
    from course_lib.teacher.grading import batch

    delimiter, limits = ";" if semicolons else ",", Limits(seconds, max(300.0, seconds * 15))
    try:
        with errors_as_messages():
            batch.grade(
                submissions,
                out.expanduser(),
                solutions.expanduser() if solutions else instructors_folder() / "solutions",
                assignment=assignment,
                roster=roster,
                column=column,
                name_columns=name_column or (),
                id_column=id_column,
                delimiter=delimiter,
                limits=limits,
                say=say,
            )
    except KeyboardInterrupt:
        fail("Interrupted. The finished marks are kept: run the same command to go on.")


@app.command()
def doctor(
    online: Annotated[bool, typer.Option("--online", help="Also call real services.")] = False,
) -> None:
    """Check the install and the settings, and say how to fix what is wrong."""
    from course_lib.doctor import examine

    report(examine(online))


@app.command()
def install(extra: Annotated[str, typer.Argument(help="frameworks, postgres or site.")]) -> None:
    """Install an optional part of the course. This needs a network."""
    from course_lib import extras

    with errors_as_messages():
        if not extras.install(extra.lower()):
            fail("The install failed. Check your network, and read the lines above.")
    say(f"Installed in {sys.prefix}. Restart the kernel of any notebook that is open.")


@app.command()
def handout(
    folder: Annotated[Path, typer.Argument(file_okay=False, help="New, or an older handout.")],
    as_zip: Annotated[bool, typer.Option("--zip", help="Also write FOLDER.zip.")] = False,
) -> None:
    """Write the students' copy of the course, or update one without losing their work."""
    from course_lib.teacher.handout import command

    with errors_as_messages():
        say("\n".join(command.hand_out(folder.expanduser(), as_zip)))


@app.command()
def site(
    folder: Annotated[Path, typer.Argument(file_okay=False, help="New, or an older site.")],
) -> None:
    """Write the course as a static site, which runs in the browser with no install."""
    from course_lib.extras import need
    from course_lib.teacher.handout.command import summary_of, this_course
    from course_lib.teacher.site.build import build_site, check_place
    from course_lib.teacher.site.outputs import add_outputs

    with errors_as_messages():
        need("site")
        check_place(folder.expanduser())
        course = this_course()
        say("\n".join([*summary_of(course), "Running the lessons on the fake model..."]))
        for line in add_outputs(course):
            say(line)
        say("\n".join(build_site(course, folder.expanduser())))


@app.command()
def slides() -> None:
    """For instructors: put class.toml into the deck. With Node.js, also rebuild it and its PDF."""
    from course_lib.teacher.authoring.slides import build
    from course_lib.teacher.handout.contents import course_in

    root = instructors_folder()
    with errors_as_messages(), naming_what_is_written(root) as files:
        say("\n".join(build(root / "slides", course_in(root).outline, files)))


@app.command()
def new_exercise(name: str) -> None:
    """For instructors: start an exercise of your own, as one notebook in solutions/."""
    from course_lib.teacher.authoring import exercises

    with errors_as_messages():
        path = exercises.new_exercise(instructors_folder() / "solutions", name)
    say(f"Edit {path} in JupyterLab. Then run: course prove {name}")


@app.command()
def prove(
    names: Annotated[list[str] | None, typer.Argument(help="Default: all of your own.")] = None,
) -> None:
    """For instructors: show that an exercise's starter fails and that its solution passes."""
    from course_lib.teacher.authoring import exercises

    with errors_as_messages():
        report(exercises.prove(instructors_folder() / "solutions", names or []))


@app.command()
def write_exercises() -> None:
    """For authors: write exercises/ again, from solutions/. Any work there moves to replaced/."""
    from course_lib.teacher.authoring import exercises

    root = instructors_folder()
    with errors_as_messages(), naming_what_is_written(root) as files:
        exercises.write_exercises(root / "solutions", root / "exercises", files)


@app.command()
def refresh(
    notebooks: Annotated[
        list[Path] | None, typer.Argument(exists=True, dir_okay=False, help="Default: all.")
    ] = None,
) -> None:
    """For authors: run notebooks on the fake model and save their outputs."""
    from nbclient.exceptions import CellExecutionError, CellTimeoutError

    from course_lib.teacher.authoring.refresh import notebooks_with_outputs, refreshed

    go_offline()
    paths = notebooks or notebooks_with_outputs(course_folder())
    if not paths:
        fail(f"There are no lessons in {course_folder()}. Name a notebook.")
    with errors_as_messages(), naming_what_is_written(course_folder()) as files:
        for path in paths:
            say(f"Running {path.name}")
            try:
                files.write(path, refreshed(path))
            except (CellExecutionError, CellTimeoutError, ValueError) as error:
                fail(f"{error}\n{path} did not run, and is unchanged. Fix it and try again.")


@contextmanager
def naming_what_is_written(folder: Path) -> Iterator[GeneratedFiles]:
    with generated_files(folder) as files:
        try:
            yield files
        finally:
            written = [f"Wrote {path}" for path in dict.fromkeys(files.written)]
            say("\n".join(written + files.lines_on_copies()) or "No file has changed.")


@contextmanager
def errors_as_messages() -> Iterator[None]:
    """Our errors say what to do next. A traceback would only hide that."""
    from openai import OpenAIError

    try:
        yield
    except typer.Exit:
        raise
    except (ValueError, RuntimeError, OSError, OpenAIError, Expected) as error:
        fail(str(error))


def instructors_folder() -> Path:
    folder = course_folder()
    if not (folder / "solutions").is_dir():
        fail(f"{folder} has no solutions/. Run this in the instructor's copy of the course.")
    return folder


def report(findings: Iterator[tuple[bool, str]]) -> NoReturn:
    faults = 0
    for passed, line in findings:
        say(line)
        faults += not passed
    raise typer.Exit(1 if faults else 0)


def say(text: str) -> None:
    typer.echo(printable(text))


def fail(message: str) -> NoReturn:
    typer.echo(printable(message), err=True)
    raise typer.Exit(1)
