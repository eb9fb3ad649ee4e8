"""The line on standard error that shows how `greedyq solve` is getting on."""

from typing import Self

import typer
from rich.console import Console
from rich.text import Text

from greedyq.service.schemas.job import Job
from greedyq.service.schemas.responses import Progress
from greedyq.service.schemas.terminal import printable
from greedyq.solvers.types import figure

_COMPILING = "compiling the solvers, on this first run only"


class ProgressLine:
    """A context manager. Where standard error is not a terminal, it says only that compiling has begun."""

    def __init__(self) -> None:
        self._status = Console(stderr=True).status(Text("starting"))
        self._latest = self._compiling = ""

    def __enter__(self) -> Self:
        self._status.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._status.stop()

    def show_compiling(self, ready: int, total: int) -> None:
        if ready == 0 and not self._status.console.is_terminal:
            typer.echo(f"greedyq: {_COMPILING}", err=True)
        self._compiling = f"{_COMPILING}: {ready} of {total} ready" if ready < total else ""
        self._draw()

    def show(self, update: Job | Progress) -> None:
        if isinstance(update, Progress):
            self._latest = f"{update.solver}: {figure(update.objective)} after {update.seconds:.1f} s"
        elif update.best:
            self._latest = f"{len(update.results)} solvers have ended; the best is {figure(update.best.objective)}"
        elif update.warnings:
            self._latest = printable(update.warnings[-1])
        self._draw()

    def _draw(self) -> None:
        self._status.update(Text("; ".join(filter(None, (self._latest, self._compiling))) or "starting"))
