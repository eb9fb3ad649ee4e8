"""METIS graphs: `nodes edges [flags [weights]]`, then a line of neighbours for each node."""

import re

import numpy as np

from greedyq.problems.errors import InputError, quoted
from greedyq.problems.kernels.arrays import indices
from greedyq.problems.readers import numbers
from greedyq.problems.readers.options import ReadOptions
from greedyq.problems.source import Source, numbered


def read_metis(data: bytes, options: ReadOptions) -> Source:
    header, _, body = re.sub(rb"\n[ \t]*%[^\n]*", b"", b"\n" + data).lstrip().partition(b"\n")
    words = header.decode().split()
    if not 2 <= len(words) <= 4 or not re.fullmatch("[01]{1,3}", flags := [*words, "0"][2]):
        raise InputError(f"a METIS header is `nodes edges [flags]`, not {quoted(header.decode())}")
    size, count = (numbers.count(word, "each count in the METIS header") for word in words[:2])
    options.limits.check(size, count)
    has_sizes, has_node_weights, has_weights = (flag == "1" for flag in flags.zfill(3))
    if has_node_weights and words[3:] not in ([], ["1"]):
        raise InputError("METIS nodes with several weights are not supported")

    owner, values = _tokens(body)
    listed = body.count(b"\n") + (not body.endswith(b"\n"))
    if listed < size or owner.max(initial=-1) >= size:
        found = listed if listed < size else owner.max() + 1
        raise InputError(f"the METIS header declares {size:,} nodes, but the file has lines for {found:,}")
    source = Source(numbered(size, 1), format="metis")
    if lead := has_sizes + has_node_weights:
        lengths = np.bincount(owner, minlength=size)
        if (lengths < lead).any():
            raise InputError(f"METIS node {np.argmax(lengths < lead) + 1} has no weight")
        position = np.arange(len(owner)) - (lengths.cumsum() - lengths)[owner]
        source.node_weights = values[position == lead - 1].astype(float) if has_node_weights else None
        owner, values = owner[position >= lead], values[position >= lead]
    stride = 1 + has_weights
    if len(values) != 2 * count * stride or (owner[::stride] != owner[stride - 1 :: stride]).any():
        found = len(values) / (2 * stride)
        raise InputError(f"the METIS header declares {count:,} edges, but the lines list {found:,.10g}")

    tails, heads, weights = owner[::stride], values[::stride] - 1, values[stride - 1 :: stride]
    if (wrong := (heads < 0) | (heads >= size) | (heads % 1 != 0) | (heads == tails)).any():
        arc = wrong.argmax()
        raise InputError(f"METIS node {tails[arc] + 1} cannot have {heads[arc] + 1:.15g} as a neighbour")
    forward, heads = tails < heads, heads.astype(np.int64)
    keys = np.minimum(tails, heads) * size + np.maximum(tails, heads)
    sides = [np.sort(keys[side] + 1j * weights[side] if has_weights else keys[side]) for side in (forward, ~forward)]
    if not np.array_equal(sides[0], sides[1]):
        raise InputError("a METIS file lists each edge alike at both of its ends, and this one does not")
    source.edges = indices(np.column_stack([tails[forward], heads[forward]]))
    source.weights = weights[forward].astype(float) if has_weights else None
    return source


def _tokens(body: bytes) -> tuple[np.ndarray, np.ndarray]:
    """Each number's line, counted from 0, and its value."""
    codes = np.frombuffer(b" " + body, np.uint8)
    blank = codes <= ord(" ")
    starts = np.flatnonzero(blank[:-1] & ~blank[1:])
    before = np.searchsorted(starts, np.flatnonzero(codes == ord("\n")))
    owner = np.arange(len(before) + 1).repeat(np.diff(before, prepend=0, append=len(starts)))
    if re.search(rb"[\x00-\x08\x0e-\x1f]", body.translate(None, b"0123456789 \n")):
        raise InputError("a METIS file holds numbers only")
    return owner, numbers.parse_block(body, lambda token: f"METIS node {owner[token] + 1}")
