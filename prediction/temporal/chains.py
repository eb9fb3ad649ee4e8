"""The kernels that link a log's records into chains, and find a chain's state at any time.

A chain is all the records that share a key, such as one pair of nodes. Each record points to the one before it, and
has a jump pointer (Myers, "An applicative random-access stack", 1983). So appending costs O(1), and finding the
last record before a time costs O(log n). Record -1, each array's last row, stands for no record.
"""

import math
from typing import Any

import numpy as np
from numba import types
from numba.typed import Dict

from greedyq.problems.kernels.arrays import Features, Indices, Reals, wide
from greedyq.problems.kernels.jit import helper, inner, kernel

# The kinds of chain, by what their records share. With one relation, the last two would repeat the first two.
NODE = 0  # the source
PAIR = 1  # the source and the target
TRANSITION = 2  # the source's previous target, and the target
NODE_RELATION = 3  # the source and the relation
TRIPLE = 4  # the source, the relation and the target

# The columns of `records`. The last two are as of just before the record's time.
SOURCE, RELATION, TARGET, PREVIOUS_TARGET, TARGET_RECORD = range(5)
# The columns of `links`. COUNT and NEW_PAIRS run from the chain's start, up to and including the record.
PREVIOUS, JUMP, COUNT, NEW_PAIRS = range(4)
# `statistics` has a count that decays at each of these many rates, and then the last gap and the typical gap, in ticks.
DECAYS = 4
LAST_GAP, TYPICAL_GAP = DECAYS, DECAYS + 1
_GAP_WEIGHT = 0.3  # of the last gap, in the moving geometric mean of the gaps

Heads = Any  # numba's typed dictionary, from each chain's key to its last record
_KEY = types.UniTuple(types.int64, 2)


@kernel
def new_heads() -> Heads:
    """Made in a kernel so that it is cached: from Python, numba would compile it in every process."""
    return Dict.empty(_KEY, types.int64)


@inner
def chain_key(kind: int, source: int, relation: int, target: int, previous_target: int) -> tuple[int, int]:
    first = wide(previous_target) if kind == TRANSITION else wide(source)
    second = 0 if kind in (NODE, NODE_RELATION) else wide(target)
    return (first << 32) + second, (wide(relation) * 8 if kind >= NODE_RELATION else 0) + wide(kind)


@helper
def _head(heads: Heads, key: tuple[int, int]) -> int:
    record = heads.get(key)
    return -1 if record is None else record + 0  # numba types the sum as an integer, and `record` as optional


@inner
def last_before(links: Indices, kind: int, record: int, end: int) -> int:
    """Go back along a chain from `record` to its last record below `end`."""
    while record >= end:
        jump = links[record, kind, JUMP]
        record = jump if jump >= end else links[record, kind, PREVIOUS]
    return record


@inner
def nth(links: Indices, kind: int, record: int, count: int) -> int:
    """Go back along a chain from `record` to its record number `count`, from 1."""
    while links[record, kind, COUNT] > count:
        jump = links[record, kind, JUMP]
        record = jump if links[jump, kind, COUNT] >= count else links[record, kind, PREVIOUS]
    return record


@kernel
def link(
    heads: Heads,
    records: Indices,
    ticks: Reals,
    links: Indices,
    statistics: Features,
    rates: Reals,
    start: int,
    end: int,
) -> None:
    """Append records `start` to `end` to their chains. No record below `start` may have the time of `start`."""
    earlier = start  # the records below this have an earlier time
    for record in range(start, end):
        if ticks[record] > ticks[earlier]:
            earlier = record
        source, relation, target = records[record, SOURCE], records[record, RELATION], records[record, TARGET]
        own = last_before(links, NODE, _head(heads, chain_key(NODE, source, 0, 0, 0)), earlier)
        other = last_before(links, NODE, _head(heads, chain_key(NODE, target, 0, 0, 0)), earlier)
        records[record, PREVIOUS_TARGET], records[record, TARGET_RECORD] = records[own, TARGET], other
        new_pair = chain_key(PAIR, source, 0, target, 0) not in heads
        for kind in range(links.shape[1]):
            key = chain_key(kind, source, relation, target, records[own, TARGET])
            previous = _head(heads, key)
            heads[key] = record
            _extend_chain(links, kind, record, previous, new_pair)
            gap = ticks[record] - ticks[previous] if previous >= 0 else 0.0
            _update_statistics(statistics, rates, kind, record, previous, gap)


@inner
def _extend_chain(links: Indices, kind: int, record: int, previous: int, new_pair: bool) -> None:
    jump = links[previous, kind, JUMP]
    further, count = links[jump, kind, JUMP], links[previous, kind, COUNT]
    equally_long = count - links[jump, kind, COUNT] == links[jump, kind, COUNT] - links[further, kind, COUNT]
    links[record, kind, PREVIOUS], links[record, kind, JUMP] = previous, further if equally_long else previous
    links[record, kind, COUNT], links[record, kind, NEW_PAIRS] = count + 1, links[previous, kind, NEW_PAIRS] + new_pair


@inner
def _update_statistics(statistics: Features, rates: Reals, kind: int, record: int, previous: int, gap: float) -> None:
    for decay in range(DECAYS):
        statistics[record, kind, decay] = 1 + statistics[previous, kind, decay] * math.exp(-gap * rates[decay])
    last, typical = statistics[previous, kind, LAST_GAP], statistics[previous, kind, TYPICAL_GAP]
    if gap > 0:  # records at one time count as one
        last, typical = gap, typical ** (1 - _GAP_WEIGHT) * gap**_GAP_WEIGHT if typical else gap
    statistics[record, kind, LAST_GAP], statistics[record, kind, TYPICAL_GAP] = last, typical


@kernel
def unlink(heads: Heads, records: Indices, links: Indices, start: int, end: int) -> None:
    """Take the log's last records, `start` to `end`, off their chains."""
    for record in range(end - 1, start - 1, -1):
        source, relation, target = records[record, SOURCE], records[record, RELATION], records[record, TARGET]
        for kind in range(links.shape[1]):
            key = chain_key(kind, source, relation, target, records[record, PREVIOUS_TARGET])
            if links[record, kind, PREVIOUS] < 0:
                del heads[key]
            else:
                heads[key] = links[record, kind, PREVIOUS]


@kernel
def find(
    heads: Heads,
    records: Indices,
    links: Indices,
    sources: Indices,
    relations: Indices,
    ends: Indices,
    targets: Indices,
) -> tuple[Indices, Indices]:
    """Return the last record below each query's end, in every chain that bears on the query or on one of its targets.

    The first array is the source's, [queries, kinds], and has only the kinds NODE and NODE_RELATION. The second is
    [queries, targets, kinds], where those two kinds are the target's own chains.
    """
    kinds = links.shape[1]
    of_source = np.full((len(sources), kinds), -1, np.int32)
    of_target = np.full((len(sources), targets.shape[1], kinds), -1, np.int32)
    for query in range(len(sources)):
        source, relation, end = sources[query], relations[query], ends[query]
        for kind in range(NODE, kinds, NODE_RELATION):
            head = _head(heads, chain_key(kind, source, relation, 0, 0))
            of_source[query, kind] = last_before(links, kind, head, end)
        previous_target = records[of_source[query, NODE], TARGET]
        for at in range(targets.shape[1]):
            target = targets[query, at]
            for kind in range(kinds):
                if kind in (NODE, NODE_RELATION):
                    key = chain_key(kind, target, relation ^ 1, 0, 0)
                elif kind == TRIPLE and of_target[query, at, PAIR] < 0:
                    continue
                else:
                    key = chain_key(kind, source, relation, target, previous_target)
                of_target[query, at, kind] = last_before(links, kind, _head(heads, key), end)
    return of_source, of_target


@kernel
def find_last(
    heads: Heads, links: Indices, kind: int, sources: Indices, relations: Indices, targets: Indices, end: int
) -> Indices:
    """Return the last record below `end` in each event's chain of a kind other than TRANSITION."""
    found = np.empty(len(sources), np.int32)
    for at in range(len(sources)):
        head = _head(heads, chain_key(kind, sources[at], relations[at], targets[at], 0))
        found[at] = last_before(links, kind, head, end)
    return found
