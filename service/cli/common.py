"""What the subcommands share."""

from typing import NoReturn

import typer

PROBLEM_HELP = "The problem, such as vertex_cover or tsp. An unknown name prints the full list."


def fail(message: str, code: int = 2) -> NoReturn:
    """Print the message on standard error, and exit with `code`."""
    typer.echo(f"greedyq: {message}", err=True)
    raise typer.Exit(code)
