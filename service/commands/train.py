"""`greedyq train`."""

import shlex
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from greedyq.models.device import Device, DeviceError, has_torch, resolve_device
from greedyq.service.commands import fail


def train(
    problem: Annotated[str, typer.Option(help="vertex_cover, max_cut or tsp.")],
    out: Annotated[Path, typer.Option(help="The checkpoint to write. The same command resumes an interrupted run.")],
    steps: Annotated[
        int | None, typer.Option(help="Gradient steps. Default: as for the shipped policy.", min=1)
    ] = None,
    minutes: Annotated[float | None, typer.Option(help="Train for this long instead.", min=0.001)] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**63 - 1)] = 0,
    device: Annotated[Device, typer.Option(help="Where gradient steps run.")] = "cpu",
) -> None:
    """Train a policy on generated graphs."""
    if not has_torch():
        fail("training needs the `torch` extra: in a clone, pip install '.[torch]'")
    from greedyq.models.checkpoint import CheckpointError
    from greedyq.models.training import run
    from greedyq.models.training.config import Config
    from greedyq.problems.registry import PROBLEMS

    if problem not in PROBLEMS:
        fail(f"--problem must be one of {', '.join(PROBLEMS)}")
    if steps is not None and minutes is not None:
        fail("give --steps or --minutes, not both")
    if out.is_dir() or not out.parent.is_dir():
        fail(f"--out must be a file in a folder that exists, not {out}")
    config = Config(problem, seed, minutes=minutes, **PROBLEMS[problem].training)
    config = replace(config, steps=steps or config.steps)
    length = ["--steps", str(config.steps)] if minutes is None else ["--minutes", f"{minutes:g}"]
    command = shlex.join(["greedyq", "train", "--problem", problem, *length, "--seed", str(seed), "--out", out.name])
    try:
        run.train(config, out, command, resolve_device(device))
    except (CheckpointError, DeviceError, OSError) as error:
        fail(str(error))
    typer.echo(f"wrote {out}")
