"""`greedyq train`."""

import shlex
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

import typer

from greedyq.models.device import Device, DeviceError, has_torch, resolve_device
from greedyq.problems.errors import InputError
from greedyq.service.cli.common import PROBLEM_HELP, fail

_FINE_TUNING_MINUTES = 5.0


class _Request(NamedTuple):
    """The options that both kinds of training take."""

    problem: str
    out: Path
    graphs: Path | None
    steps: int | None
    minutes: float | None
    seed: int
    options: list[str]  # of the problem, for the files in `graphs`, each as NAME=VALUE

    def command(self, steps: int, others: list[str]) -> str:
        """The command line for the model's card, without the user's folders."""
        words = ["greedyq", "train", "--problem", self.problem]
        words += ["--steps", str(steps)] if self.minutes is None else ["--minutes", f"{self.minutes:g}"]
        words += ["--graphs", self.graphs.resolve().name] if self.graphs else []
        words += [word for option in self.options for word in ("--option", option)]
        return shlex.join([*words, *others, "--seed", str(self.seed), "--out", self.out.name])


def train(
    problem: Annotated[str, typer.Option(help=PROBLEM_HELP)],
    out: Annotated[
        Path, typer.Option(help="The checkpoint file to write. Repeat the same command to resume an interrupted run.")
    ],
    graphs: Annotated[
        Path | None, typer.Option(help="A folder of your own instance files. Fine-tunes the shipped model on them.")
    ] = None,
    option: Annotated[
        list[str] | None,
        typer.Option(help="An option of the problem for the files in --graphs, as NAME=VALUE. It may be repeated."),
    ] = None,
    steps: Annotated[
        int | None,
        typer.Option(
            help="The number of gradient steps, or with --search of generations. Default: as for the shipped model.",
            min=1,
        ),
    ] = None,
    minutes: Annotated[
        float | None,
        typer.Option(help="Train for this many minutes, instead of for --steps. Default with --graphs: 5.", min=0.001),
    ] = None,
    form: Annotated[
        Literal["mean_field", "belief_propagation"] | None,
        typer.Option(help="The variant of the structure2vec embedding. Default: as for the shipped policy."),
    ] = None,
    search: Annotated[
        bool,
        typer.Option(
            "--search", help="Train the update rule of `learned_search` instead of the policy. Needs no torch."
        ),
    ] = False,
    seed: Annotated[int, typer.Option(help="The random seed for the training run.", min=0, max=2**63 - 1)] = 0,
    device: Annotated[Device, typer.Option(help="The device that runs the gradient steps.")] = "cpu",
) -> None:
    """Train a policy or a search's update rule on generated graphs, or fine-tune the shipped one on your own."""
    from greedyq.models.files import CheckpointError, snapshot_of
    from greedyq.problems.registry import TRAINED

    if not search and problem not in TRAINED:
        fail(f"--problem must be one of {', '.join(TRAINED)}, or with --search one whose search has an update rule")
    if option and graphs is None:
        fail("--option is for the files in --graphs")
    if steps is not None and minutes is not None:
        fail("give --steps or --minutes, not both")
    if graphs is not None and form is not None:
        fail("--graphs keeps the shipped policy's form: leave --form out")
    if search and (form is not None or device == "cuda"):
        fail("--search trains on the CPU, and has no embedding: leave --form and --device out")
    if out.is_dir() or not out.parent.is_dir():
        fail(f"--out must be a file in a folder that exists, not {out}")
    if graphs is not None and steps is None:
        minutes = minutes or _FINE_TUNING_MINUTES
    request = _Request(problem, out, graphs, steps, minutes, seed, option or [])
    try:
        report = _train_rule(request) if search else _train_policy(request, form, device)
    except (CheckpointError, DeviceError, InputError, OSError) as error:
        fail(str(error))
    except KeyboardInterrupt:
        saved = snapshot_of(out).exists()
        fail("interrupted: " + ("the same command resumes it" if saved else "there is no snapshot to resume from"), 130)
    typer.echo(f"{report}\nwrote {out}".lstrip())


def _train_policy(request: _Request, form: Any, device: Device) -> str:
    if not has_torch():
        fail("training a policy needs the `torch` extra: in a clone, pip install '.[torch]'")
    from greedyq.models.training import loop
    from greedyq.models.training.config import Config
    from greedyq.problems.registry import TRAINED
    from greedyq.solvers.training import fine_tune
    from greedyq.solvers.training.teacher import teacher_for

    problem = TRAINED[request.problem]
    config = Config(problem.name, request.seed, minutes=request.minutes, **problem.training)
    if request.graphs is not None:
        config = replace(config, **fine_tune.SETTINGS)
    config = replace(config, steps=request.steps or config.steps, form=form or config.form)
    command = request.command(config.steps, ["--form", form] if form else [])
    if request.graphs is not None:
        return fine_tune.fine_tune(
            config, _suite(request, request.graphs), request.out, command, resolve_device(device)
        )
    loop.train(config, teacher_for(problem), request.out, command, resolve_device(device))
    return ""


def _train_rule(request: _Request) -> str:
    from greedyq.problems.formats import either
    from greedyq.problems.registry import PROBLEMS
    from greedyq.solvers.registry import TOOLKITS
    from greedyq.solvers.training import search_rule

    learners = [name for name, problem in PROBLEMS.items() if TOOLKITS[name].takes_rule and not problem.target]
    if request.problem not in learners:
        fail(f"--search: --problem must be {either(learners)}, whose searches have an update rule")
    config = search_rule.config_for(request.problem, seed=request.seed, steps=request.steps, minutes=request.minutes)
    command = request.command(config.steps, ["--search"])
    if request.graphs is None:
        return search_rule.train(config, request.out, command)
    return search_rule.fine_tune(config, _suite(request, request.graphs), request.out, command)


def _suite(request: _Request, folder: Path) -> Any:
    from greedyq.problems.registry import PROBLEMS
    from greedyq.service.schemas.validation import validated
    from greedyq.solvers.bench.suites import from_folder

    problem = PROBLEMS[request.problem]
    given = dict(option.partition("=")[::2] for option in request.options)
    try:
        options = validated(problem.formats.load("options"), given, strict=False)
    except InputError as error:
        raise InputError(f"--option {error}") from error
    suite = from_folder(problem, folder, options)
    for warning in suite.warnings:
        typer.echo(warning, err=True)
    return suite
