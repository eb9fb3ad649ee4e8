"""The `greedyq` command. Each subcommand imports heavy modules only when it runs, so that `--help` is fast."""

import atexit
import gc
import io
import sys

import typer

from greedyq.service.cli import bench, models, prediction, serve, solve, train
from greedyq.solvers.cores import limit_library_threads

_OBJECTS_BETWEEN_COLLECTIONS = 50_000

app = typer.Typer(
    help="Find checked answers for routes, fleets, covers, cuts, groups and QUBOs, beside OR-Tools and classic "
    "heuristics. Fit and run predictions on graphs and logs.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (solve.solve, serve.serve, serve.worker, bench.bench, train.train):
    app.command()(command)
for predicting in (prediction.fit, prediction.predict, prediction.evaluate):
    app.command(rich_help_panel="Prediction")(predicting)
app.add_typer(models.app, name="models")


def main() -> None:
    limit_library_threads()
    # Nearly all objects come from imports and last, so frequent collections, and one at exit, would only take time.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    if sys.platform == "win32" and isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # a pipe or file would get a code page, which lacks most characters
    app()
