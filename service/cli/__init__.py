"""The `greedyq` command."""

import typer

from greedyq.service.cli import bench, models, serve, solve, train

app = typer.Typer(
    help="Vertex cover, max cut, set cover and TSP by a learned greedy policy, beside OR-Tools and classic heuristics.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (solve.solve, serve.serve, serve.worker, bench.bench, train.train):
    app.command()(command)
app.add_typer(models.app, name="models")


def main() -> None:
    app()
