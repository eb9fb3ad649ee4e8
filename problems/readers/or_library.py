"""OR-Library set cover files: a header `elements sets`, then numbers with line breaks anywhere.

The usual layout has every set's cost, and then for each element a count and that many sets. The railway layout has for
each set its cost, a count and that many elements.
"""

import numpy as np

from greedyq.problems.errors import InputError
from greedyq.problems.kernels.arrays import Indices, indices
from greedyq.problems.readers import numbers
from greedyq.problems.readers.options import ReadOptions
from greedyq.problems.source import Source, numbered

_USUAL, _RAILWAY = "or_library", "or_library_rail"


def read_or_library(data: bytes, options: ReadOptions) -> Source:
    *header, body = [*data.split(None, 2), b"", b""][:3]
    what = "in an OR-Library file, each of the first two words"
    elements, sets = (numbers.count(word.decode(), what) for word in header)
    options.limits.check(nodes=elements + sets)
    values = numbers.parse_block(body, 1 + data.count(b"\n", 0, len(data) - len(body)))
    options.limits.check_declared(elements, len(values), "elements")
    options.limits.check(edges=len(values) - sets - max(sets, elements))
    sources, errors = [], []
    for layout in [options.format] if options.format else [_USUAL, _RAILWAY]:
        try:
            sources.append(_read(values, elements, sets, layout))
        except InputError as error:
            errors.append(str(error))
    if len(sources) > 1:
        raise InputError(f"the file fits both OR-Library layouts: set format={_USUAL} or format={_RAILWAY}")
    if not sources:
        causes = "; and read in the railway layout, ".join(errors)
        raise InputError(f"{causes}. If this is a table and not an OR-Library file, set format=sets")
    return sources[0]


def _read(values: np.ndarray, elements: int, sets: int, layout: str) -> Source:
    if layout == _RAILWAY:
        count_positions, members = _counted_lists(values, sets, "set", elements, "element", prefix_length=1)
        costs = values[count_positions - 1]
    elif len(values) < sets:
        raise InputError(f"the file declares {sets:,} sets, but ends after {len(values):,} costs")
    else:
        _, pairs = _counted_lists(values[sets:], elements, "element", sets, "set", prefix_length=0)
        costs, members = values[:sets], pairs[:, ::-1]
    source = Source(numbered(sets, 1), node_weights=costs.astype(float), format=layout)
    source.members, source.elements = indices(members), numbered(elements, 1)
    return source


def _counted_lists(
    values: np.ndarray, count: int, owner: str, max_item: int, item: str, prefix_length: int
) -> tuple[Indices, Indices]:
    """Parse `count` lists, each written as `prefix_length` other numbers, its length, and then its items.

    Return the positions of the lengths in `values`, and the 0-based (list, item) pairs as [pairs, 2]. `owner` and
    `item` are nouns for error messages.
    """
    count_positions, at = [], 0
    for row in range(1, count + 1):
        length = values.item(at + prefix_length) if at + prefix_length < len(values) else 0
        if length < 0 or length % 1:
            raise InputError(f"{owner} {row} cannot have {length:g} {item}s")
        count_positions.append(at + prefix_length)
        if (at := at + prefix_length + 1 + int(length)) > len(values):
            raise InputError(f"the file declares {count:,} {owner}s, but ends within {owner} {row}")
    if at < len(values):
        raise InputError(f"the file goes on after the last of its {count:,} {owner}s")
    positions, is_item = indices(count_positions), np.ones(len(values), np.bool_)
    is_item[positions] = is_item[positions - prefix_length] = False
    owners, items = np.arange(count).repeat(values[positions].astype(np.int64)), values[is_item]
    if (wrong := (items < 1) | (items > max_item) | (items % 1 != 0)).any():
        at = int(wrong.argmax())
        raise InputError(
            f"{owner} {owners[at] + 1} names {item} {items[at]:.15g}, but they are numbered 1 to {max_item:,}"
        )
    return positions, indices(np.column_stack([owners, items - 1]))
