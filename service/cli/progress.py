"""The line on standard error that shows how `greedyq solve` is getting on."""

import os
import sys
from typing import Any, Self

import typer

from greedyq.service.schemas.job import Job
from greedyq.service.schemas.responses import Progress
from greedyq.service.schemas.terminal import printable
from greedyq.solvers.types import figure

_COMPILING = "compiling solvers that have not run here before"


class ProgressLine:
    """A context manager. Where standard error is not a terminal, it says only that compiling has begun."""

    def __init__(self) -> None:
        self._status = _terminal_status()
        self._latest = self._compiling = ""

    def __enter__(self) -> Self:
        if self._status:
            self._status.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._status:
            self._status.stop()

    def show_compiling(self) -> None:
        if self._status is None:
            typer.echo(f"greedyq: {_COMPILING}", err=True)
        self._compiling = _COMPILING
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
        if self._status:
            from rich.text import Text

            self._status.update(Text("; ".join(filter(None, (self._latest, self._compiling))) or "starting"))


def _terminal_status() -> Any:
    if not sys.stderr.isatty() and "FORCE_COLOR" not in os.environ:
        return None
    from rich.console import Console  # imported late, because it is slow to import

    return Console(stderr=True).status("starting")
