"""Tabu search for a colouring with a set number of colours (TabuCol; Hertz and de Werra, 1987), and its crossover."""

from collections.abc import Generator
from typing import NamedTuple

import numpy as np

from greedyq.problems.kernels.arrays import Indices, wide
from greedyq.problems.kernels.jit import inner, kernel
from greedyq.problems.kernels.rng import RngState, next_state, randint
from greedyq.problems.kernels.simd16 import LANES, Shorts, aligned_zeros, broadcast, if_negative, load, minimum, store
from greedyq.solvers.budget import Budget
from greedyq.solvers.common.groups.network import Network

_NEVER = 2**15 - 1
MAX_DEGREE = 2**14 - 1
_PADDING = MAX_DEGREE + 1  # the count of a colour that only fills a row
_CLOCK_PERIOD = 30_000
_SCANNED = 100  # an iteration considers at most this many of the nodes in conflict
_STEPS_PER_CALL = 1_500_000
_STEPS_PER_WORK = 1300
_TENURE_SPREAD, _TENURE_PER_CONFLICT = 10, 0.6  # Galinier and Hao's
# A move's key is its change in conflicts times 256, plus noise that breaks ties.
_NOISE_BITS = 12
_NOISE = np.random.default_rng(0).integers(256, size=2**_NOISE_BITS + LANES).astype(np.int16)
_LARGEST_CHANGE = 100
_ITERATION, _CONFLICTS, _FEWEST, _LISTED = range(4)  # the entries of `_State.counters`


class _State(NamedTuple):
    colors: Indices  # [nodes]
    best: Indices  # [nodes], the latest colouring with the fewest conflicts
    counts: Shorts  # [nodes, width], flat: the neighbours that a node has of each colour
    tabu: Shorts  # [nodes, width], flat: when the node may take that colour again. For its own, that is never.
    listed: Indices  # [nodes], beginning with those in conflict
    places: Indices  # [nodes], in `listed`, or -1
    counters: np.ndarray
    width: int


def tabu_search(
    network: Network, count: int, colors: Indices, iterations: int, rng_state: RngState, budget: Budget
) -> Generator[bool, None, tuple[int, Indices]]:
    """Search from `colors`, which are below `count`. Returns the fewest conflicts found, and that colouring."""
    size = len(colors)
    width = -(-count // LANES) * LANES
    counts = aligned_zeros(size * width)
    counts.reshape(size, width)[:, count:] = _PADDING
    state = _State(
        colors=colors.copy(),
        best=colors.copy(),
        counts=counts,
        tabu=aligned_zeros(size * width),
        listed=np.empty(size, np.int32),
        places=np.full(size, -1, np.int32),
        counters=np.zeros(4, np.int64),
        width=width,
    )
    _begin(network, state)
    budget.work += 20 + 2 * len(network.neighbors) / _STEPS_PER_WORK
    while state.counters[_FEWEST] and state.counters[_ITERATION] < iterations:
        budget.work += _iterate(network, state, iterations, rng_state) / _STEPS_PER_WORK
        yield False
    return int(state.counters[_FEWEST]), state.best


@inner
def _list(state: _State, node: int) -> None:
    state.places[node] = state.counters[_LISTED]
    state.listed[state.counters[_LISTED]] = node
    state.counters[_LISTED] += 1


@inner
def _unlist(state: _State, node: int) -> None:
    state.counters[_LISTED] -= 1
    last = state.listed[state.counters[_LISTED]]
    state.listed[state.places[node]] = last
    state.places[last] = state.places[node]
    state.places[node] = -1


@kernel
def _begin(network: Network, state: _State) -> None:
    ends = 0
    for node in range(len(state.colors)):
        row = node * state.width
        for arc in range(network.offsets[node], network.offsets[node + 1]):
            state.counts[row + state.colors[network.neighbors[arc]]] += 1
        state.tabu[row + state.colors[node]] = _NEVER
        if state.counts[row + state.colors[node]]:
            ends += state.counts[row + state.colors[node]]
            _list(state, node)
    state.counters[_CONFLICTS] = state.counters[_FEWEST] = ends // 2


@inner
def _best_move(state: _State, clock: int, aspiration: int, rng_state: RngState, scratch: Shorts) -> tuple[int, int]:
    """The node and the colour of the best move that is not tabu, or changes the conflicts by less than `aspiration`.

    The node is -1 if there is no such move.
    """
    listed = state.counters[_LISTED]
    first = randint(rng_state, listed - _SCANNED + 1) if listed > _SCANNED else 0
    random = rng_state[0]
    best_key = broadcast(_NEVER)
    best_place = best_column = broadcast(0)
    for place in range(min(listed, _SCANNED)):
        node = np.uint32(state.listed[np.uint64(first + place)])
        row = wide(node) * state.width
        own = broadcast(state.counts[np.uint64(row + state.colors[node])])
        for column in range(0, state.width, LANES):
            random = next_state(random)
            count = load(state.counts, row + column)
            change = 0 - minimum(0 - minimum(count - own, _LARGEST_CHANGE), _LARGEST_CHANGE)
            key = (change << 8) + load(_NOISE, random >> np.uint64(64 - _NOISE_BITS))
            barred = if_negative(change - aspiration, key, _NEVER)
            key = if_negative(clock - load(state.tabu, row + column), barred, key)
            key = if_negative(count - _PADDING, key, _NEVER)
            best_place = if_negative(key - best_key, place, best_place)
            best_column = if_negative(key - best_key, column, best_column)
            best_key = minimum(key, best_key)
    rng_state[0] = random
    store(scratch, 0, best_key)
    store(scratch, LANES, best_place)
    store(scratch, 2 * LANES, best_column)
    least = _NEVER * LANES
    for lane in range(LANES):
        least = min(least, wide(scratch[lane]) * LANES + lane)
    if least == _NEVER * LANES:
        return -1, 0
    lane = least & (LANES - 1)
    return wide(state.listed[first + scratch[LANES + lane]]), scratch[2 * LANES + lane] + lane


@kernel
def _iterate(network: Network, state: _State, iterations: int, rng_state: RngState) -> int:
    """Go on for about a millisecond, or until there is no conflict or iteration left. Returns the steps taken."""
    colors, counts, counters = state.colors, state.counts, state.counters
    scratch = np.empty(3 * LANES, np.int16)
    width = np.uint64(state.width)
    steps = 0
    unsaved = False  # whether `colors` is a best colouring that `best` lacks
    while counters[_CONFLICTS] and counters[_ITERATION] < iterations and steps < _STEPS_PER_CALL:
        counters[_ITERATION] += 1
        clock = counters[_ITERATION] % _CLOCK_PERIOD
        if clock == 0:
            for at in range(len(state.tabu)):
                state.tabu[at] = _NEVER if state.tabu[at] == _NEVER else 0
        aspiration = max(counters[_FEWEST] - counters[_CONFLICTS], -_LARGEST_CHANGE)
        node, new = _best_move(state, clock, aspiration, rng_state, scratch)
        steps += 50 + 3 * min(counters[_LISTED], _SCANNED) * (1 + state.width // LANES)
        if node < 0:
            continue
        old = wide(colors[node])
        row = node * state.width
        change = counts[row + new] - counts[row + old]
        if unsaved and change > 0:
            _save(state)
            steps += len(colors) // 8
            unsaved = False
        colors[node] = new
        tenure = randint(rng_state, _TENURE_SPREAD) + int(_TENURE_PER_CONFLICT * min(counters[_LISTED], _SCANNED))
        state.tabu[row + old] = clock + tenure + 1
        state.tabu[row + new] = _NEVER
        if counts[row + new] == 0:
            _unlist(state, node)
        for arc in range(np.uint64(network.offsets[node]), np.uint64(network.offsets[node + 1])):
            other = network.neighbors[arc]
            at_old = other * width + np.uint64(old)
            at_new = other * width + np.uint64(new)
            counts[at_old] -= 1
            counts[at_new] += 1
            if (colors[other] == old) & (counts[at_old] == 0):
                _unlist(state, wide(other))
            if (colors[other] == new) & (counts[at_new] == 1):
                _list(state, wide(other))
        steps += wide(network.offsets[node + 1] - network.offsets[node])
        counters[_CONFLICTS] += change
        if counters[_CONFLICTS] <= counters[_FEWEST]:
            counters[_FEWEST] = counters[_CONFLICTS]
            unsaved = True
    if unsaved:
        _save(state)
    return steps


@inner
def _save(state: _State) -> None:
    for node in range(len(state.colors)):
        state.best[node] = state.colors[node]


@kernel
def partition_crossover(one: Indices, other: Indices, count: int, rng_state: RngState) -> Indices:
    """Take the largest class that is left from each parent in turn (GPX; Galinier and Hao, 1999). O(nodes x colours).

    The nodes that remain get random colours.
    """
    child = np.full(len(one), -1, np.int32)
    sizes = np.zeros((2, count), np.int32)
    for node in range(len(one)):
        sizes[0, one[node]] += 1
        sizes[1, other[node]] += 1
    for color in range(count):
        parent = other if color % 2 else one
        largest = first = randint(rng_state, count)
        for offset in range(count):
            if sizes[color % 2, (first + offset) % count] > sizes[color % 2, largest]:
                largest = (first + offset) % count
        for node in range(len(one)):
            if parent[node] == largest and child[node] < 0:
                child[node] = color
                sizes[0, one[node]] -= 1
                sizes[1, other[node]] -= 1
    for node in range(len(one)):
        if child[node] < 0:
            child[node] = randint(rng_state, count)
    return child
