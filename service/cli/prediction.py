"""`greedyq fit`, `greedyq predict` and `greedyq evaluate`."""

import contextlib
import json
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from greedyq.models.device import Device, DeviceError
from greedyq.problems.errors import InputError, InputWarning
from greedyq.service.cli.common import fail
from greedyq.service.schemas.terminal import printable
from greedyq.solvers.csv_text import records_as_csv

_PLOT_SUFFIXES = ".png", ".svg", ".pdf"

_Data = Annotated[Path, typer.Argument(help="The table: CSV, TSV, JSON or xlsx. Give - to read standard input.")]
_Target = Annotated[str | None, typer.Option(help="property: the column to predict.")]
_Nodes = Annotated[Path | None, typer.Option(help="property: a table of graph, node, and any attributes.")]
_Edges = Annotated[Path | None, typer.Option(help="property: a table of graph, source, target, and any attributes.")]
_Images = Annotated[Path | None, typer.Option(help="addition: the npy or npz file whose rows a and b name.")]
_History = Annotated[
    Path | None, typer.Option(help="events and facts: a table of what has happened since training, to take in first.")
]
_Device = Annotated[Device, typer.Option(help="Where the networks run. auto takes a CUDA GPU if there is one.")]


def fit(
    data: _Data,
    task: Annotated[Literal["property", "events", "facts", "addition"], typer.Option(help="What to predict.")],
    out: Annotated[Path, typer.Option(help="The model file to write, such as model.safetensors.")],
    minutes: Annotated[
        float, typer.Option(help="The time limit. It ends sooner once validation stops improving.")
    ] = 10,
    epochs: Annotated[int | None, typer.Option(help="The most passes over the data. Default: the task's own.")] = None,
    seed: Annotated[int, typer.Option(help="The random seed.")] = 0,
    device: _Device = "auto",
    target: _Target = None,
    kind: Annotated[
        Literal["regression", "classification"] | None,
        typer.Option(help="property: default is classification for text, or for at most 10 distinct whole numbers."),
    ] = None,
    split: Annotated[
        Literal["random", "scaffold"] | None,
        typer.Option(help="property: validate on random rows, the default, or on molecules with new scaffolds."),
    ] = None,
    form: Annotated[
        Literal["mean_field", "belief_propagation"] | None,
        typer.Option(help="property: the variant of structure2vec. Default: mean_field."),
    ] = None,
    width: Annotated[
        int | None, typer.Option(help="property: the size of a node's embedding. Default: for 20,000 parameters.")
    ] = None,
    rounds: Annotated[int | None, typer.Option(help="property: the rounds of message passing.")] = None,
    networks: Annotated[
        int | None, typer.Option(help="property: how many to average. Default: up to 5, but 1 from 10,000 graphs.")
    ] = None,
    nodes: _Nodes = None,
    edges: _Edges = None,
    images: _Images = None,
    day_first: Annotated[
        bool | None,
        typer.Option(
            "--day-first/--month-first", help="events and facts: how to read 03/04/2024, if no date shows it."
        ),
    ] = None,
    pure: Annotated[
        bool,
        typer.Option("--pure", help="events and facts: also train the model of embeddings alone, to compare with."),
    ] = False,
) -> None:
    """Train a model that predicts a graph's property, the next event or fact, or a handwritten sum."""
    _check_output("--out", out, data, nodes, edges, images)
    options = _given(target=target, kind=kind, split=split, form=form, width=width, rounds=rounds, networks=networks)
    options |= _given(nodes=nodes, edges=edges, images=images, day_first=day_first, pure=pure or None)
    with _reporting_errors():
        from greedyq.prediction import library

        model = library.fit(_table(data), task, minutes=minutes, seed=seed, epochs=epochs, device=device, **options)
        model.save(out)
    if validation := getattr(model, "validation", None):
        typer.echo(f"{validation}\n", err=True)
    typer.echo(printable(f"wrote {out} after {model.training['seconds']:g} s"))


def predict(
    model: Annotated[str, typer.Argument(help="A file from `greedyq fit` or, with --url, a model's name there.")],
    data: _Data,
    out: Annotated[Path | None, typer.Option(help="The CSV file to write. Default: standard output.")] = None,
    k: Annotated[int | None, typer.Option("-k", "--k", help="events and facts: answers for each row.", min=1)] = None,
    exclude_seen: Annotated[
        bool, typer.Option("--exclude-seen", help="events and facts: leave out the answers that have happened before.")
    ] = False,
    history: _History = None,
    nodes: _Nodes = None,
    edges: _Edges = None,
    images: _Images = None,
    device: _Device = "auto",
    url: Annotated[
        str | None,
        typer.Option(envvar="GREEDYQ_URL", help="The URL of the server that has the model, if it is no file."),
    ] = None,
    api_key: Annotated[str | None, typer.Option(envvar="GREEDYQ_API_KEY", help="The API key for the server.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Write a JSON list of rows instead of CSV.")] = False,
) -> None:
    """Answer each row of a table with a trained model, beside the row's own columns."""
    _check_output("--out", out, Path(model), data, history, nodes, edges, images)
    options = _given(k=k, exclude_seen=exclude_seen or None, history=history, nodes=nodes, edges=edges, images=images)
    with _reporting_errors():
        from greedyq.prediction import library

        if url and not Path(model).is_file():
            rows = _predict_remotely(url, api_key, model, _table(data), options)
        else:
            rows = library.predict_records(library.load_model(model, device), _table(data), **options)
        text = json.dumps(rows, ensure_ascii=False) + "\n" if as_json else records_as_csv(rows)
        if out is not None:
            out.write_text(text, encoding="utf-8", newline="")
        elif sys.stdout.isatty():
            typer.echo("\n".join(map(printable, text.splitlines())))
        else:
            typer.echo(text.encode(), nl=False)


def evaluate(
    model: Annotated[Path, typer.Argument(help="A file from `greedyq fit`.")],
    data: _Data,
    plot: Annotated[Path | None, typer.Option(help="Draw the comparison in this file: .png, .svg or .pdf.")] = None,
    target: _Target = None,
    history: _History = None,
    nodes: _Nodes = None,
    edges: _Edges = None,
    images: _Images = None,
    device: _Device = "auto",
    as_json: Annotated[bool, typer.Option("--json", help="Print the figures of each method as JSON.")] = False,
) -> None:
    """Score a trained model beside its baselines, on a table that has the answers."""
    _check_output("--plot", plot, model, data)
    if plot is not None and plot.suffix.lower() not in _PLOT_SUFFIXES:
        fail(f"--plot: the name must end in one of {', '.join(_PLOT_SUFFIXES)}")
    options = _given(target=target, nodes=nodes, edges=edges, images=images)
    with _reporting_errors():
        from greedyq.prediction import library

        loaded = library.after(library.load_model(model, device), history)
        library.check_options(loaded.task, loaded.evaluate, options)
        evaluation = loaded.evaluate(_table(data), **options)
        typer.echo(evaluation.to_frame().to_json(orient="index") if as_json else evaluation)
        if plot is not None:
            evaluation.plot(plot)


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _table(path: Path) -> Path | bytes:
    return sys.stdin.buffer.read() if str(path) == "-" else path


def _check_output(flag: str, path: Path | None, *inputs: Path | None) -> None:
    """Refuse an unusable path now, and not after minutes of work."""
    if path is not None and (path.is_dir() or not path.parent.is_dir()):
        fail(printable(f"{flag}: {path} must be a file in a folder that exists"))
    if path is not None and path.resolve() in [given.resolve() for given in inputs if given]:
        fail(printable(f"{flag}: {path} is an input, and would be overwritten"))


def _predict_remotely(url: str, api_key: str | None, model: str, data: Any, options: Any) -> list[dict[str, Any]]:
    from greedyq.service.sdk.client import Client
    from greedyq.service.sdk.errors import ServiceError

    try:
        with Client(url, api_key, retry_seconds=10) as client:
            job = client.predict(data, model, **options)
    except ServiceError as error:
        fail(printable(error), 3)
    if job.predictions is None:
        fail(_printable_lines(job.reason or f"the job was {job.status}"), 1)
    return job.predictions


def _printable_lines(message: object) -> str:
    return "\n".join(map(printable, str(message).split("\n")))


@contextlib.contextmanager
def _reporting_errors() -> Iterator[None]:
    from greedyq.models.files import CheckpointError
    from greedyq.prediction.registry import MissingExtraError

    try:
        with warnings.catch_warnings(action="always", category=InputWarning):
            warnings.showwarning = lambda message, *_: typer.echo(printable(f"Warning: {message}"), err=True)
            yield
    except (CheckpointError, DeviceError, InputError, MissingExtraError, OSError) as error:
        fail(_printable_lines(error))
    except KeyboardInterrupt:
        fail("interrupted", 130)
