"""METIS graphs: `nodes edges [flags [weights]]`, then a line of neighbours for each node."""

import re
from dataclasses import replace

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

    line_of, values = numbers.parse_lines(body, "METIS node")
    line_count = body.count(b"\n") + (not body.endswith(b"\n"))
    if line_count < size or line_of.max(initial=-1) >= size:
        found = line_count if line_count < size else line_of.max() + 1
        raise InputError(f"the METIS header declares {size:,} nodes, but the file has lines for {found:,}")
    node_weights = None
    if prefix_length := has_sizes + has_node_weights:
        lengths = np.bincount(line_of, minlength=size)
        if (lengths < prefix_length).any():
            raise InputError(f"METIS node {np.argmax(lengths < prefix_length) + 1} has no weight")
        position = np.arange(len(line_of)) - (lengths.cumsum() - lengths)[line_of]
        node_weights = values[position == prefix_length - 1].astype(float) if has_node_weights else None
        line_of, values = line_of[position >= prefix_length], values[position >= prefix_length]
    step = 1 + has_weights  # numbers per neighbour
    if len(values) != 2 * count * step or (line_of[::step] != line_of[step - 1 :: step]).any():
        found = len(values) / (2 * step)
        raise InputError(f"the METIS header declares {count:,} edges, but the lines list {found:,.10g}")

    tails, heads, weights = line_of[::step], values[::step] - 1, values[step - 1 :: step]
    if (wrong := (heads < 0) | (heads >= size) | (heads % 1 != 0) | (heads == tails)).any():
        arc = wrong.argmax()
        raise InputError(f"METIS node {tails[arc] + 1} cannot have {heads[arc] + 1:.15g} as a neighbour")
    forward, heads = tails < heads, heads.astype(np.int64)
    keys = np.minimum(tails, heads) * size + np.maximum(tails, heads)
    # Each edge must appear in both directions. Complex numbers sort as (edge, weight) pairs.
    directions = [
        np.sort(keys[arcs] + 1j * weights[arcs] if has_weights else keys[arcs]) for arcs in (forward, ~forward)
    ]
    if not np.array_equal(directions[0], directions[1]):
        raise InputError("a METIS file must list each edge at both of its ends, with equal weights; this one does not")
    edges = indices(np.column_stack([tails[forward], heads[forward]]))
    if has_node_weights:
        source = Source(numbered(size, 1), edges, node_weights=node_weights)
    else:
        source = Source.of_declared(range(1, size + 1), edges)
    source.weights = weights[forward].astype(float) if has_weights else None
    return replace(source, directed=False, format="metis")
