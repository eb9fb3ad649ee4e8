"""The file that holds a checkpoint or a snapshot: safetensors arrays, with a JSON card in the metadata.

Unlike a pickle, such a file cannot run code when it is read.
"""

import hashlib
import json
import os
from pathlib import Path
from typing import Any

from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load, save

FORMAT_VERSION = 1

Arrays = dict[str, NDArray[Any]]


class CheckpointError(ValueError):
    """A file is corrupt, or is incompatible with this release or this problem. The message names the file."""


def write_arrays(path: Path, arrays: Arrays, card: dict[str, Any]) -> None:
    """Write the file atomically, so that an interrupted write leaves the old one."""
    card = {**card, "format_version": FORMAT_VERSION, "sha256": _digest(arrays)}
    partial = path.with_name(f".{path.name}.partial")
    partial.write_bytes(save(arrays, {"greedyq": json.dumps(card)}))
    os.replace(partial, path)


def snapshot_of(out: Path) -> Path:
    """Where the run that trains the checkpoint `out` keeps its state until it ends."""
    return out.with_name(f"{out.name}.snapshot")


def read_arrays(path: Path) -> tuple[Arrays, dict[str, Any]]:
    return parse_arrays(read_bytes(path), str(path))


def read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise CheckpointError(f"{path}: not a readable file ({error.strerror})") from error


def parse_arrays(data: bytes, origin: str) -> tuple[Arrays, dict[str, Any]]:
    """Return the arrays and the card, after checking the format version and checksum. Errors name `origin`."""
    try:
        arrays = load(data)
        # A safetensors file starts with the length of its JSON header, in 8 bytes.
        card = json.loads(json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])["__metadata__"]["greedyq"])
        version, digest = card["format_version"], card["sha256"]
    except (KeyError, TypeError) as error:
        raise CheckpointError(f"{origin}: not a greedyq checkpoint: its metadata has no card") from error
    except (SafetensorError, ValueError, RecursionError) as error:
        raise CheckpointError(f"{origin}: not a readable safetensors file ({error})") from error
    if version != FORMAT_VERSION:
        raise CheckpointError(f"{origin}: format version {version}, but this release reads {FORMAT_VERSION}")
    if digest != _digest(arrays):
        raise CheckpointError(f"{origin}: the file is corrupt: its weights do not match their checksum")
    return arrays, card


def _digest(arrays: Arrays) -> str:
    digest = hashlib.sha256()
    for name in sorted(arrays):
        digest.update(name.encode() + arrays[name].tobytes())
    return digest.hexdigest()
