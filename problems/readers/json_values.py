"""Parses JSON text, and converts long JSON lists to arrays without a Python loop over their items."""

import json
from collections.abc import Callable
from itertools import chain
from typing import Any

import numpy as np

from greedyq.problems.errors import InputError, quoted
from greedyq.problems.kernels.arrays import Reals
from greedyq.problems.kernels.collector import collector_paused
from greedyq.problems.limits import Limits
from greedyq.problems.readers import numbers

_BLOCK_BYTES = 2**20
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))


@collector_paused()
def load(data: bytes, limits: Limits) -> Any:
    _check_structure(data, limits)
    try:
        return json.loads(data, object_pairs_hook=_object_without_repeats)
    except json.JSONDecodeError as error:
        raise InputError(f"not valid JSON at line {error.lineno}, column {error.colno}: {error.msg}") from error
    except InputError:
        raise
    except (ValueError, RecursionError) as error:
        raise InputError(f"not valid JSON: {error}") from error


def _check_structure(data: bytes, limits: Limits) -> None:
    """Check the nesting depth and the number of lists and objects before parsing, from the brackets outside strings."""
    plain = data.replace(b"\\\\", b"").replace(b'\\"', b"") if b"\\" in data else data
    parts = depth = in_string = 0
    for start in range(0, len(plain), _BLOCK_BYTES):
        marks = np.frombuffer(plain[start : start + _BLOCK_BYTES].translate(None, _NOT_STRUCTURE), np.uint8)
        quotes = marks == ord('"')
        # Setting bit 0x20 turns `[` into `{`, and `]` into `}`.
        opens = (marks[~quotes & (np.logical_xor.accumulate(quotes) == in_string)] | 0x20) == ord("{")
        limits.check_nesting(depth + int((2 * opens.view(np.int8) - 1).cumsum(dtype=np.int32).max(initial=0)))
        parts += int(np.count_nonzero(opens))
        depth += 2 * int(np.count_nonzero(opens)) - len(opens)
        in_string ^= int(np.count_nonzero(quotes)) % 2
    values = data.count(b",") if len(data) > 4 * limits.edges else 0  # a shorter text cannot have too many
    limits.check_parts(parts, values, len(data))


def _object_without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        name = next(name for (name, _), kept in zip(pairs, [*members, None], strict=False) if name != kept)
        raise InputError(f"the field {quoted(name)} appears twice in one JSON object")
    return members


def require_types(values: list[Any], types: set[type], expected: str, place: Callable[[int], str]) -> set[type]:
    """Return the types of `values`, or raise `InputError` if one is not in `types`. A bool is not taken for an int."""
    present = set(map(type, values))
    if not present <= types:
        at = next(at for at, value in enumerate(values) if type(value) not in types)
        raise InputError(f"{place(at)}: expected {expected}, not {quoted(values[at])}")
    return present


def as_list(value: Any, name: str) -> list[Any]:
    """An array from a safetensors file also passes for a list, here and in the functions below."""
    require_types([value], {list, np.ndarray}, "a list", lambda _: name)
    return value


def as_numbers(values: Any, place: Callable[[int], str], gaps: bool = False) -> Reals:
    """With `gaps`, a value may also be null, which becomes NaN, or infinity."""
    if not isinstance(values, np.ndarray):
        require_types(values, {int, float, type(None)} if gaps else {int, float}, "a number", place)
    try:
        array = np.array(values, np.float64)
        numbers.checked(np.where(array < np.inf, array, 0) if gaps else array, place)
        return array
    except OverflowError:
        raise InputError(
            f"{place(values.index(max(filter(None, values), key=abs)))}: the number is too large"
        ) from None


def row_lengths(rows: list[Any], name: str, allowed: set[int], expected: str) -> set[int]:
    if isinstance(rows, np.ndarray):
        rows = list(rows[:1])
    require_types(rows, {list, np.ndarray}, expected, lambda at: f"{name}[{at}]")
    lengths = set(map(len, rows))
    if not lengths <= allowed:
        at = next(at for at, row in enumerate(rows) if len(row) not in allowed)
        raise InputError(f"{name}[{at}]: expected {expected}, but it has {len(rows[at])} items")
    return lengths


def as_table(rows: list[Any], name: str, width: int, expected: str) -> Reals:
    row_lengths(rows, name, {width}, expected)
    flat = rows.ravel() if isinstance(rows, np.ndarray) else list(chain.from_iterable(rows))
    cells = as_numbers(flat, lambda at: f"{name}[{at // width}][{at % width}]")
    return cells.reshape(len(rows), width)
