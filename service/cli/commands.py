"""The subcommands of `greedyq`. Each imports heavy modules only when it runs, so that `--help` is fast."""

import typer

from greedyq.service.cli import bench, models, prediction, serve, solve, train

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
