"""The subcommands of `greedyq`. Each imports what it needs only when it runs, so that `--help` answers at once."""

from typing import NoReturn

import typer

PROBLEM_HELP = "Such as vertex_cover or tsp. A wrong name lists them all."


def fail(message: str, code: int = 2) -> NoReturn:
    typer.echo(f"greedyq: {message}", err=True)
    raise typer.Exit(code)
