"""`greedyq bench`."""

from pathlib import Path
from typing import Annotated

import typer

from greedyq.problems.errors import InputError
from greedyq.service.cli.common import fail


def bench(
    folder: Annotated[Path | None, typer.Argument(help="Your own files. Default: generated instances.")] = None,
    problem: Annotated[str | None, typer.Option(help="Default: each in turn. A folder needs one.")] = None,
    family: Annotated[str | None, typer.Option(help="Of generated instances. Default: the paper's.")] = None,
    nodes: Annotated[int, typer.Option(help="In a generated instance.", min=10, max=10**6)] = 300,
    count: Annotated[int, typer.Option(help="Generated instances.", min=1)] = 10,
    solvers: Annotated[str | None, typer.Option(help="Between commas. Default: all, and `dwave` if installed.")] = None,
    time_limit: Annotated[float, typer.Option(help="Seconds for each solver.", min=0.001)] = 0.5,
    seed: Annotated[int, typer.Option(min=0, max=2**63 - 1)] = 0,
    out: Annotated[Path, typer.Option(help="The folder for the tables, CSV files and plots.")] = Path("bench"),
) -> None:
    """Measure every solver's quality and time."""
    if folder is not None and (problem is None or not folder.is_dir()):
        fail("your own files need a folder that exists, and --problem")
    from greedyq.problems.registry import PROBLEMS
    from greedyq.solvers.base import Options
    from greedyq.solvers.bench import run, suites

    if problem not in (None, *PROBLEMS):
        fail(f"--problem must be one of {', '.join(PROBLEMS)}")
    try:
        out.mkdir(parents=True, exist_ok=True)
        chosen = [PROBLEMS[name] for name in PROBLEMS if problem in (None, name)]
        planned = [
            (
                suites.from_folder(one, folder) if folder else suites.generated(one, family, nodes, count, seed),
                run.entrants(one, solvers),
            )
            for one in chosen
        ]
        for suite, names in planned:
            typer.echo(run.measure(suite, names, Options(time_limit, seed, prove=False), out))
    except (InputError, OSError) as error:
        fail(str(error))
    typer.echo(f"The tables, CSV files and plots are in {out}")
