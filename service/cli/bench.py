"""`greedyq bench`."""

from pathlib import Path
from typing import Annotated

import typer

from greedyq.problems.errors import InputError
from greedyq.service.cli.common import fail


def bench(
    folder: Annotated[
        Path | None, typer.Argument(help="A folder of your own instance files. Default: generated instances.")
    ] = None,
    problem: Annotated[
        str | None,
        typer.Option(help="The problem to benchmark. Required with a folder. Default: every problem in turn."),
    ] = None,
    family: Annotated[
        str | None, typer.Option(help="The family of instances to generate. Default: as in the S2V-DQN paper.")
    ] = None,
    nodes: Annotated[
        int, typer.Option(help="The number of nodes in each generated instance.", min=10, max=10**6)
    ] = 300,
    count: Annotated[int, typer.Option(help="The number of instances to generate.", min=1)] = 10,
    solvers: Annotated[
        str | None,
        typer.Option(help="Comma-separated solver names. Default: all, including `dwave` if it is installed."),
    ] = None,
    time_limit: Annotated[
        str,
        typer.Option(
            help="The time limit for each solver, in seconds. Several, as in 0.01,0.1,1, show quality against time.",
            metavar="SECONDS",
        ),
    ] = "0.5",
    seed: Annotated[
        int, typer.Option(help="The random seed for the generated instances and the solvers.", min=0, max=2**63 - 1)
    ] = 0,
    out: Annotated[Path, typer.Option(help="The folder for the tables, CSV files and plots.")] = Path("bench"),
) -> None:
    """Measure each solver's solution quality and running time."""
    if folder is not None and (problem is None or not folder.is_dir()):
        fail("to benchmark your own files, give a folder that exists and --problem")
    from greedyq.problems.registry import TRAINED
    from greedyq.solvers.base import Options
    from greedyq.solvers.bench import race, run, suites

    if problem not in (None, *TRAINED):
        fail(f"--problem must be one of {', '.join(TRAINED)}")
    try:
        limits = race.parse_limits(time_limit, "--time-limit")
        out.mkdir(parents=True, exist_ok=True)
        chosen = [TRAINED[name] for name in TRAINED if problem in (None, name)]
        planned = [
            (
                suites.from_folder(one, folder) if folder else suites.generated(one, family, nodes, count, seed),
                run.select_solvers(one, solvers),
            )
            for one in chosen
        ]
        for suite, names in planned:
            if len(limits) == 1:
                typer.echo(run.measure(suite, names, Options(limits[0], seed, prove=False), out))
            else:
                entrants = [race.entrant(suite.problem, name, limits) for name in names]
                typer.echo(race.race(suite, entrants, [seed], out))
    except (InputError, OSError) as error:
        fail(str(error))
    typer.echo(f"The tables, CSV files and plots are in {out}")
