"""A request before its options are checked and its graph is read. The API and `greedyq.solve` both build these."""

from collections.abc import Sequence
from typing import Any, NamedTuple


class File(NamedTuple):
    name: str  # empty if the client gave none
    data: bytes
    field: str = ""  # its name in a multipart form


class FileRequest(NamedTuple):
    """One file, or several for a batch. The options are text, as in a query string."""

    files: list[File]
    options: dict[str, str]
    model: bytes | None = None  # the checkpoint file that the `model` option names, unless that is a shipped model


class JsonRequest(NamedTuple):
    """A JSON object that holds both the graph and the options."""

    document: dict[str, Any]
    model: bytes | None = None  # as in `FileRequest`
    warnings: Sequence[str] = ()  # about how its bytes were read as text


RawRequest = FileRequest | JsonRequest
