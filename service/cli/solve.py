"""`greedyq solve`."""

import glob
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from greedyq.problems.errors import InputError
from greedyq.service.cli.common import PROBLEM_HELP, fail
from greedyq.service.schemas.formatting import figure, printable

if TYPE_CHECKING:
    from greedyq.service.schemas.responses import Job

_NO_ANSWER, _BAD_INPUT, _NO_SERVER, _INTERRUPTED = 1, 2, 3, 130
_RETRY_SECONDS = 10


def solve(
    files: Annotated[list[str] | None, typer.Argument(help="Files or globs; - or none for standard input.")] = None,
    *,
    problem: Annotated[str, typer.Option(help=PROBLEM_HELP)],
    solvers: Annotated[str | None, typer.Option(help="Between commas. Default: the usual set.")] = None,
    time_limit: Annotated[float | None, typer.Option(help="Seconds for each solver. Default: 1.")] = None,
    work_limit: Annotated[int | None, typer.Option(help="Ends each search by work, so that it repeats.")] = None,
    seed: Annotated[int | None, typer.Option()] = None,
    start: Annotated[str | None, typer.Option(help="TSP: the first city.")] = None,
    end: Annotated[str | None, typer.Option(help="TSP: the last city, which makes it a path.")] = None,
    open_path: Annotated[bool, typer.Option("--open", help="TSP: do not return to the start.")] = False,
    model: Annotated[str | None, typer.Option(help="A checkpoint's path, or with --url a model's name.")] = None,
    file_format: Annotated[str | None, typer.Option("--format", help="Overrides detection.")] = None,
    option: Annotated[list[str] | None, typer.Option(help="Any other API option, such as weight=km.")] = None,
    url: Annotated[str | None, typer.Option(envvar="GREEDYQ_URL", help="Solve on this server.")] = None,
    api_key: Annotated[str | None, typer.Option(envvar="GREEDYQ_API_KEY", help="For that server.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print each job as the API does, one to a line.")] = False,
    out: Annotated[str | None, typer.Option(help="Write the solution: .tour, .vc, .csv or .txt.")] = None,
    plot: Annotated[str | None, typer.Option(help="Draw the solution: .png, .svg or .pdf.")] = None,
) -> None:
    """Solve files in this process, or on a server. With several, put {name} in --out and --plot.

    Exit codes: 0 solved, 1 no answer, 2 bad input or usage, 3 server trouble, 130 interrupted.
    """
    from greedyq.service.cli import outputs
    from greedyq.service.sdk.client import Client, ServiceError
    from greedyq.service.sdk.request import Options

    inputs = _expanded(files or [])
    if malformed := [pair for pair in option or () if "=" not in pair]:
        fail(f"--option takes name=value, not {malformed[0]!r}")
    if unknown := [name for pair in option or () if (name := pair.partition("=")[0]) not in Options.__annotations__]:
        fail(f"--option {printable(unknown[0])}: unknown option")
    options: dict[str, Any] = {"solvers": solvers, "time_limit": time_limit, "work_limit": work_limit, "seed": seed}
    options |= {"start": start, "end": end, "closed": False if open_path else None, "format": file_format}
    options |= {"model": model, "draw": bool(plot) or None} | dict(pair.split("=", 1) for pair in option or ())
    if "initial_solution" in options:
        options["initial_solution"] = options["initial_solution"].split(",")
    try:
        targets = outputs.plan(inputs, problem, out, plot)
        begin = Client(url, api_key, _RETRY_SECONDS).submit if url else _begin_here
    except InputError as error:
        fail(str(error))

    worst = 0
    for name, (solution_file, picture_file) in zip(inputs, targets, strict=True):
        try:
            job, interrupted = _follow(name, begin, problem, options)
            typer.echo(job.model_dump_json() if as_json else f"{printable(name)}\n" * (len(inputs) > 1) + f"{job}\n")
            worst = max(worst, _INTERRUPTED if interrupted else 0 if job.best and job.status == "done" else _NO_ANSWER)
            if job.best:
                outputs.write(job, solution_file, picture_file)
        except (InputError, OSError) as error:
            cause = error.strerror if isinstance(error, OSError) and error.filename == name else error
            typer.echo(printable(f"greedyq: {'standard input' if name == '-' else name}: {cause}"), err=True)
            worst = max(worst, _BAD_INPUT)
        except ServiceError as error:
            fail(printable(error), _NO_SERVER)
        if worst == _INTERRUPTED:
            break
    sys.stdout.flush()
    if worst == _INTERRUPTED and url is None:
        os._exit(worst)  # a library may still be running, and the interpreter cannot shut down safely around it
    raise typer.Exit(worst)


def _expanded(patterns: list[str]) -> list[str]:
    if not patterns and sys.stdin.isatty():
        fail("name a file, or send one to standard input")
    names = []
    for pattern in patterns or ["-"]:
        matches = [pattern] if pattern == "-" or os.path.exists(pattern) else sorted(glob.glob(pattern, recursive=True))
        if not matches:
            fail(f"no file matches {printable(pattern)}")
        names += [name for name in matches if name == pattern or not os.path.isdir(name)]
    return names or fail("those patterns match only folders")


def _begin_here(graph: Any, problem: str, **options: Any) -> Any:
    from greedyq.service.sdk.local import LocalJob
    from greedyq.service.sdk.request import Request

    return LocalJob(Request.of(graph, problem, options))


def _follow(name: str, begin: Callable[..., Any], problem: str, options: dict[str, Any]) -> tuple["Job", bool]:
    """The ended job, and whether an interrupt ended it."""
    from rich.console import Console
    from rich.text import Text

    from greedyq.service.schemas.responses import Progress

    graph = sys.stdin.buffer.read() if name == "-" else Path(name)
    with Console(stderr=True).status(Text("reading")) as status:
        running = begin(graph, problem, **options)
        status.update(Text("starting; the first run after an install compiles the solvers, for a minute or so"))
        try:
            for news in running.stream():
                if isinstance(news, Progress):
                    status.update(Text(f"{news.solver}: {figure(news.objective)} after {news.seconds:.1f} s"))
                elif news.best:
                    status.update(
                        Text(f"{len(news.results)} solvers have ended; the best is {figure(news.best.objective)}")
                    )
                elif news.warnings:
                    status.update(Text(printable(news.warnings[-1])))
        except KeyboardInterrupt:
            return running.cancel(), True
    return news, False
