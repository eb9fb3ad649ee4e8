"""The `greedyq` command. Each subcommand imports heavy modules only when it runs, so that `--help` is fast."""

import typer

from greedyq.service.cli import bench, models, serve, solve, train

app = typer.Typer(
    help="Solve vertex cover, max cut, set cover and TSP with a learned greedy policy, and compare it with "
    "OR-Tools and classic heuristics.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (solve.solve, serve.serve, serve.worker, bench.bench, train.train):
    app.command()(command)
app.add_typer(models.app, name="models")


def main() -> None:
    app()
