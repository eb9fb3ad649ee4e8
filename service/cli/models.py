"""`greedyq models`."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from greedyq.problems.errors import InputError
from greedyq.service.cli.common import fail
from greedyq.service.schemas.terminal import printable

if TYPE_CHECKING:
    from greedyq.service.sdk.client import Client

app = typer.Typer(help="Upload, list and delete the models on a server.", no_args_is_help=True)

_Url = Annotated[str, typer.Option(envvar="GREEDYQ_URL", help="The server's URL.")]
_Key = Annotated[str | None, typer.Option(envvar="GREEDYQ_API_KEY", help="The API key for the server.")]
_DEFAULT_URL = "http://127.0.0.1:8000"


@contextlib.contextmanager
def _connected(url: str, api_key: str | None) -> Iterator["Client"]:
    from greedyq.service.sdk.client import Client
    from greedyq.service.sdk.errors import ServiceError

    try:
        with Client(url, api_key, retry_seconds=10) as client:
            yield client
    except (InputError, OSError) as error:
        fail(printable(error))
    except ServiceError as error:
        fail(printable(error), 2 if error.status in (404, 409) else 3)


@app.command()
def push(
    file: Annotated[Path, typer.Argument(help="A checkpoint file written by `greedyq train` or `greedyq fit`.")],
    name: Annotated[
        str | None,
        typer.Option(
            help="The name to store the model under. Default: its problem and the first 12 digits of its hash."
        ),
    ] = None,
    url: _Url = _DEFAULT_URL,
    api_key: _Key = None,
    shared: Annotated[bool, typer.Option("--shared", help="Let every API key list and use the model.")] = False,
) -> None:
    """Upload a checkpoint, and print the name to use with `greedyq solve --model` or `greedyq predict`."""
    with _connected(url, api_key) as client:
        typer.echo(client.push_model(file, name, shared).name)


@app.command("list")
def list_models(url: _Url = _DEFAULT_URL, api_key: _Key = None) -> None:
    """Print each model's name, problem and hash, and whether it is shared."""
    with _connected(url, api_key) as client:
        for card in client.models():
            typer.echo(printable(f"{card.name:28} {card.problem:14} {card.sha256[:12]}{' shared' * card.shared}"))


@app.command()
def delete(
    name: Annotated[str, typer.Argument(help="The name of the uploaded model.")],
    url: _Url = _DEFAULT_URL,
    api_key: _Key = None,
) -> None:
    """Delete an uploaded model from the server."""
    with _connected(url, api_key) as client:
        client.delete_model(name)
