"""`greedyq solve`."""

import glob
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import greedyq
from greedyq.problems.errors import InputError
from greedyq.service.cli import own_flags
from greedyq.service.cli.common import PROBLEM_HELP, fail
from greedyq.service.schemas.terminal import printable

if TYPE_CHECKING:
    from greedyq.service.schemas.job import Job

_NO_ANSWER, _BAD_INPUT, _NO_SERVER, _INTERRUPTED = 1, 2, 3, 130
_RETRY_SECONDS = 10  # how long to retry a server that is down or full


@own_flags.added
def solve(
    files: Annotated[
        list[str] | None, typer.Argument(help="Input files or glob patterns. Give - or nothing to read standard input.")
    ] = None,
    *,
    problem: Annotated[str, typer.Option(help=PROBLEM_HELP)],
    solvers: Annotated[
        str | None, typer.Option(help="Comma-separated solver names. Default: the problem's default solvers.")
    ] = None,
    time_limit: Annotated[
        float | None,
        typer.Option(help="Seconds for each solver. Default: 1, more for a very large input, or set by another limit."),
    ] = None,
    deadline: Annotated[
        float | None, typer.Option(help="Seconds for the whole job, bound included. The solvers share them.")
    ] = None,
    stop_at: Annotated[
        float | None, typer.Option(help="End the job once an answer's objective is at least this good.")
    ] = None,
    stop_gap: Annotated[
        float | None,
        typer.Option(help="End the job within this fraction of the proven bound: 0.01 is 1%, and 0 asks for a proof."),
    ] = None,
    keep: Annotated[int | None, typer.Option(help="Show up to this many distinct answers, best first.")] = None,
    threads: Annotated[
        int | None,
        typer.Option(help="The cores for each search. Default: all of them, but 1 with --work-limit or --url."),
    ] = None,
    work_limit: Annotated[
        int | None,
        typer.Option(
            help="Stop each search after this many work units (about a million per second), so that the same seed "
            "gives the same answer."
        ),
    ] = None,
    seed: Annotated[int | None, typer.Option(help="The random seed for the searches and OR-Tools. Default: 0.")] = None,
    initial_solution: Annotated[
        str | None,
        typer.Option(help="An answer to start from: JSON, labels between commas, or @FILE as --out wrote it."),
    ] = None,
    directed: Annotated[
        bool | None,
        typer.Option("--directed/--undirected", help="Whether each edge runs one way. Default: as the file says."),
    ] = None,
    model: Annotated[
        str | None,
        typer.Option(
            help="The path of a checkpoint or, with --url, the name of a model on the server. Default: the shipped "
            "model."
        ),
    ] = None,
    file_format: Annotated[
        str | None,
        typer.Option(
            "--format", help="The input format, such as tsplib, dimacs or csv. Default: detected from the content."
        ),
    ] = None,
    option: Annotated[
        list[str] | None, typer.Option(help="Any other API option as name=value, such as weight=km. Can be repeated.")
    ] = None,
    url: Annotated[
        str | None,
        typer.Option(envvar="GREEDYQ_URL", help="The URL of a server to solve on. Default: solve in this process."),
    ] = None,
    api_key: Annotated[
        str | None, typer.Option(envvar="GREEDYQ_API_KEY", help="The API key for the server at --url.")
    ] = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print each job as the API's JSON, one job per line.")
    ] = False,
    out: Annotated[
        str | None,
        typer.Option(help="Write the solution to this file: .csv, .txt, or a format of the problem, such as .tour."),
    ] = None,
    plot: Annotated[str | None, typer.Option(help="Draw the solution in this file: .png, .svg or .pdf.")] = None,
    **flags: Any,
) -> None:
    """Solve instance files, in this process or on a server.

    With several files, put {name} in --out and --plot. It stands for each file's name without its extension.

    Exit codes: 0 solved, 1 no answer, 2 bad input or usage, 3 server error, 130 interrupted.
    """
    from greedyq.service.cli import initial, outputs
    from greedyq.service.sdk.errors import ServiceError
    from greedyq.service.sdk.keywords import check_names

    inputs = _expand_globs(files or [])
    if malformed := [pair for pair in option or () if "=" not in pair]:
        fail(f"--option takes name=value, not {malformed[0]!r}")
    options: dict[str, Any] = {"solvers": solvers, "time_limit": time_limit, "work_limit": work_limit, "seed": seed}
    options |= {"deadline": deadline, "stop_at": stop_at, "stop_gap": stop_gap, "keep": keep, "threads": threads}
    options |= {"format": file_format, "directed": directed, "model": model, "draw": bool(plot) or None}
    options["initial_solution"] = initial.listing(initial_solution, problem)
    options |= own_flags.as_options(flags) | dict(pair.split("=", 1) for pair in option or ())
    try:
        check_names(options, greedyq.solve)
    except InputError as error:
        fail(printable(f"--option {error}"))
    try:
        targets = outputs.plan(inputs, problem, out, plot)
        submit = greedyq.Client(url, api_key, _RETRY_SECONDS).submit if url else None
    except InputError as error:
        fail(str(error))

    exit_code = 0
    for name, (solution_file, plot_file) in zip(inputs, targets, strict=True):
        try:
            job, interrupted = _follow(name, submit, problem, options)
            typer.echo(job.model_dump_json() if as_json else f"{printable(name)}\n" * (len(inputs) > 1) + f"{job}\n")
            exit_code = max(
                exit_code, _INTERRUPTED if interrupted else 0 if job.best and job.status == "done" else _NO_ANSWER
            )
            if job.best:
                outputs.write(job, solution_file, plot_file)
        except BrokenPipeError:
            raise  # the output's reader has left, and typer ends quietly
        except (InputError, OSError) as error:
            cause = error.strerror if isinstance(error, OSError) and error.filename == name else error
            typer.echo(printable(f"greedyq: {'standard input' if name == '-' else name}: {cause}"), err=True)
            exit_code = max(exit_code, _BAD_INPUT)
        except ServiceError as error:
            fail(printable(error), _NO_SERVER)
        if exit_code == _INTERRUPTED:
            break
    raise typer.Exit(exit_code)


def _expand_globs(patterns: list[str]) -> list[str]:
    if not patterns and sys.stdin.isatty():
        fail("name a file, or send one to standard input")
    names = []
    for pattern in patterns or ["-"]:
        matches = [pattern] if pattern == "-" or os.path.exists(pattern) else sorted(glob.glob(pattern, recursive=True))
        if not matches:
            fail(f"no file matches {printable(pattern)}")
        names += [name for name in matches if name == pattern or not os.path.isdir(name)]
    return names or fail("those patterns match only folders")


def _follow(name: str, submit: Callable[..., Any] | None, problem: str, options: dict[str, Any]) -> tuple["Job", bool]:
    """Submit one input, or solve it here without `submit`, and show its progress.

    Returns the finished job, and whether Ctrl-C cancelled it.
    """
    from greedyq.service.cli.progress import ProgressLine
    from greedyq.service.sdk.request import Request

    graph = sys.stdin.buffer.read() if name == "-" else Path(name)
    with ProgressLine() as line:
        if submit:
            running = submit(graph, problem, **options)
        else:
            from greedyq.service.sdk.local import LocalJob

            running = LocalJob(Request.of(graph, problem, options), line.show_compiling)
        try:
            for update in running.stream():
                line.show(update)
        except KeyboardInterrupt:
            return running.cancel(), True
    return update, False
