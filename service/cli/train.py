"""`greedyq train`."""

import shlex
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

import typer

from greedyq.models.device import Device, DeviceError, has_torch, resolve_device
from greedyq.problems.errors import InputError
from greedyq.service.cli.common import PROBLEM_HELP, fail

_FINE_TUNING_MINUTES = 5.0


def train(
    problem: Annotated[str, typer.Option(help=PROBLEM_HELP)],
    out: Annotated[
        Path, typer.Option(help="The checkpoint file to write. Repeat the same command to resume an interrupted run.")
    ],
    graphs: Annotated[
        Path | None, typer.Option(help="A folder of your own instance files. Fine-tunes the shipped policy on them.")
    ] = None,
    steps: Annotated[
        int | None, typer.Option(help="The number of gradient steps. Default: as for the shipped policy.", min=1)
    ] = None,
    minutes: Annotated[
        float | None,
        typer.Option(help="Train for this many minutes, instead of for --steps. Default with --graphs: 5.", min=0.001),
    ] = None,
    form: Annotated[
        Literal["mean_field", "belief_propagation"] | None,
        typer.Option(help="The variant of the structure2vec embedding. Default: as for the shipped policy."),
    ] = None,
    seed: Annotated[int, typer.Option(help="The random seed for the training run.", min=0, max=2**63 - 1)] = 0,
    device: Annotated[Device, typer.Option(help="The device that runs the gradient steps.")] = "cpu",
) -> None:
    """Train a policy on generated graphs, or fine-tune the shipped policy on your own graphs."""
    if not has_torch():
        fail("training needs the `torch` extra: in a clone, pip install '.[torch]'")
    from greedyq.models.files import CheckpointError
    from greedyq.models.training import loop
    from greedyq.models.training.config import Config
    from greedyq.problems.registry import PROBLEMS
    from greedyq.solvers.bench.suites import from_folder
    from greedyq.solvers.training import fine_tune
    from greedyq.solvers.training.teacher import teacher_for

    if problem not in PROBLEMS:
        fail(f"--problem must be one of {', '.join(PROBLEMS)}")
    if steps is not None and minutes is not None:
        fail("give --steps or --minutes, not both")
    if graphs is not None and form is not None:
        fail("--graphs keeps the shipped policy's form: leave --form out")
    if out.is_dir() or not out.parent.is_dir():
        fail(f"--out must be a file in a folder that exists, not {out}")
    config = Config(problem, seed, minutes=minutes, **PROBLEMS[problem].training)
    if graphs is not None:
        config = replace(config, minutes=None if steps else minutes or _FINE_TUNING_MINUTES, **fine_tune.SETTINGS)
    config = replace(config, steps=steps or config.steps, form=form or config.form)
    length = ["--steps", str(config.steps)] if config.minutes is None else ["--minutes", f"{config.minutes:g}"]
    length += ["--graphs", graphs.resolve().name] if graphs else []
    length += ["--form", form] if form else []
    command = shlex.join(["greedyq", "train", "--problem", problem, *length, "--seed", str(seed), "--out", out.name])
    try:
        if graphs is None:
            loop.train(config, teacher_for(PROBLEMS[problem]), out, command, resolve_device(device))
        else:
            suite = from_folder(PROBLEMS[problem], graphs)
            for warning in suite.warnings:
                typer.echo(warning, err=True)
            typer.echo(fine_tune.fine_tune(config, suite, out, command, resolve_device(device)))
    except (CheckpointError, DeviceError, InputError, OSError) as error:
        fail(str(error))
    except KeyboardInterrupt:
        saved = loop.snapshot_of(out).exists()
        fail("interrupted: " + ("the same command resumes it" if saved else "there is no snapshot to resume from"), 130)
    typer.echo(f"wrote {out}")
