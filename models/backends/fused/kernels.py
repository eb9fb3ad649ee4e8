"""The Triton kernels. With `TRITON_INTERPRET=1` they run on the CPU, slowly.

The state is [groups, (spins, means, stabilities), nodes, lanes] in 16-bit floats, and a replica is one lane of a group.
`table` has a row for each sweep: the coefficients in the order of `LEARNED`, and then a random number.
`tiles.py` describes `tiles`, `colors` and `arcs`.
"""

from typing import TypeAlias

import triton
import triton.language as tl

from greedyq.models import update_rule

# A row is padded to a multiple of 16 bytes, because Triton compiles a kernel again for an address that is not one.
ROW_WIDTH = tl.constexpr(12)
HUB_SLOTS = tl.constexpr(32)  # that share a hub's arcs
UNROLL = tl.constexpr(4)  # rows of arcs that are loaded at once
_TILE_FIELDS = tl.constexpr(5)
_MAX_FIELD = tl.constexpr(update_rule.MAX_FIELD)
_MEAN_EXPONENTIAL_NOISE = tl.constexpr(update_rule.MEAN_EXPONENTIAL_NOISE)

Tensor: TypeAlias = tl.tensor  # a pointer, a number, or a block of either


@triton.jit
def _clip(value: Tensor, low: Tensor, high: Tensor) -> Tensor:
    return tl.minimum(tl.maximum(value, low), high)


@triton.jit
def _noise(counter: Tensor, binary: Tensor) -> Tensor:
    """Hash the counter. A generator whose state crossed the loops would cost a barrier for each tile."""
    bits = counter.to(tl.uint32) * 0x2C1B3C6D
    bits = (bits ^ (bits >> 15)) * 0x297A2D39
    uniform = ((bits >> 9) | 0x3F800000).to(tl.float32, bitcast=True) - 1.0
    noise = 2.0 * uniform - 1.0
    if binary:
        noise = tl.minimum(tl.log2(1.0 - uniform) * -0.693147 * _MEAN_EXPONENTIAL_NOISE, 1.0)
    return noise


@triton.jit
def _update(spins: Tensor, stride: Tensor, at: Tensor, inside: Tensor, u: Tensor, row: Tensor, binary: Tensor) -> None:
    """Apply the formula in `update_rule.py`. The means are `stride` after the spins, and the stabilities after them."""
    x = tl.load(spins + at, inside, 0.0).to(tl.float32)
    m = tl.load(spins + stride + at, inside, 0.0).to(tl.float32)
    s = tl.load(spins + 2 * stride + at, inside, 0.0).to(tl.float32)
    salt = tl.load(row + 9).to(tl.uint32, bitcast=True) * 747796405 + (tl.program_id(1) * stride).to(tl.uint32)
    z = _noise(at.to(tl.uint32) + salt, binary)
    own = tl.load(row + 1) + tl.load(row + 2) * s + tl.load(row + 3) * z
    new = tl.load(row) * _clip(u, -_MAX_FIELD, _MAX_FIELD) + x * own
    new += tl.load(row + 4) * m + tl.load(row + 5) * z + tl.load(row + 6)
    new = _clip(new, binary - 1.0, 1.0)
    tl.store(spins + at, new, inside)
    tl.store(spins + stride + at, m + tl.load(row + 7) * _clip(new - m, -1.0, 1.0), inside)
    tl.store(spins + 2 * stride + at, s + tl.load(row + 8) * _clip(x * new - s, -1.0, 1.0), inside)


@triton.jit
def _slot_sums(spins: Tensor, arcs: Tensor, tile: Tensor, slots: tl.constexpr, lanes: tl.constexpr) -> Tensor:
    """Sum the coupling times the neighbour's spin over each slot's arcs. Returns [slots, lanes]."""
    first = tl.load(tile + 2)
    total = tl.zeros((slots, lanes), tl.float32)
    for row in range(first, first + tl.load(tile + 3), UNROLL):
        for step in tl.static_range(UNROLL):
            # It is loaded in one dimension, so that Triton keeps it out of shared memory.
            arc = tl.load(arcs + (row + step) * slots + tl.arange(0, slots))[:, None]
            coupling = (arc >> 32).to(tl.int32).to(tl.float32, bitcast=True)
            neighbor = tl.load(spins + arc.to(tl.int32) * lanes + tl.arange(0, lanes)[None, :])
            total += coupling * neighbor.to(tl.float32)
    return total


@triton.jit
def _update_tile(
    spins: Tensor, size: Tensor, tile: Tensor, sums: Tensor, biases: Tensor, row: Tensor, binary: Tensor
) -> None:
    """`sums` is [nodes, lanes]."""
    node = tl.load(tile) + tl.arange(0, sums.shape[0])[:, None]
    inside = node < tl.load(tile + 1)
    at = node * sums.shape[1] + tl.arange(0, sums.shape[1])[None, :]
    _update(spins, size * sums.shape[1], at, inside, sums + tl.load(biases + node, inside, 0.0), row, binary)


@triton.jit(do_not_specialize=["size", "binary", "sweeps", "first_color", "last_color"])
def sweep_tiles(
    state: Tensor,
    size: Tensor,
    arcs: Tensor,
    tiles: Tensor,
    colors: Tensor,
    biases: Tensor,
    binary: Tensor,
    table: Tensor,
    sweeps: Tensor,
    first_color: Tensor,
    last_color: Tensor,
    slots: tl.constexpr,
    lanes: tl.constexpr,
) -> None:
    """The grid is (parts, groups). A barrier holds only within a program, so several parts need a launch per colour."""
    spins = state + tl.program_id(1).to(tl.int64) * 3 * size * lanes
    for sweep in range(sweeps):
        row = table + sweep * ROW_WIDTH
        for color in range(first_color, last_color):
            first = tl.load(colors + color) + tl.program_id(0)
            for number in range(first, tl.load(colors + color + 1), tl.num_programs(0)):
                tile = tiles + number * _TILE_FIELDS
                sums = _slot_sums(spins, arcs, tile, slots, lanes)
                if tl.load(tile + 4) == 1:
                    _update_tile(spins, size, tile, sums, biases, row, binary)
                else:
                    of_hubs = tl.sum(tl.reshape(sums, (slots // HUB_SLOTS, HUB_SLOTS, lanes)), 1)
                    _update_tile(spins, size, tile, of_hubs, biases, row, binary)
            tl.debug_barrier()  # despite its name, this is how a program's threads get to see each other's stores


@triton.jit(do_not_specialize=["size", "tile_count"])
def sum_values(
    state: Tensor,
    size: Tensor,
    arcs: Tensor,
    tiles: Tensor,
    tile_count: Tensor,
    biases: Tensor,
    factors: Tensor,
    values: Tensor,
    slots: tl.constexpr,
    lanes: tl.constexpr,
) -> None:
    """Write each part's share of the system's value into `values` [groups, parts, lanes]. `biases` are the system's."""
    spins = state + tl.program_id(1).to(tl.int64) * 3 * size * lanes
    slot = tl.arange(0, slots)[:, None]
    total = tl.zeros((slots, lanes), tl.float32)
    for number in range(tl.program_id(0), tile_count, tl.num_programs(0)):
        tile = tiles + number * _TILE_FIELDS
        node_slots = tl.load(tile + 4)
        node = tl.load(tile) + slot // node_slots
        inside = node < tl.load(tile + 1)
        x = tl.load(spins + node * lanes + tl.arange(0, lanes)[None, :], inside, 0.0).to(tl.float32)
        sums = _slot_sums(spins, arcs, tile, slots, lanes) / tl.load(factors + node, inside, 1.0)
        total += x * (tl.load(biases + node, inside, 0.0) / node_slots + 0.5 * sums)
    program = tl.program_id(1) * tl.num_programs(0) + tl.program_id(0)
    tl.store(values + program * lanes + tl.arange(0, lanes), tl.sum(total, 0))


@triton.jit
def update_all(
    state: Tensor, size: Tensor, lanes: Tensor, sums: Tensor, biases: Tensor, row: Tensor, block: tl.constexpr
) -> None:
    """Update one group's spins of -1 to 1 at once, given their product with the couplings in `sums` [nodes, lanes]."""
    at = tl.program_id(0) * block + tl.arange(0, block)
    inside = at < size * lanes
    u = tl.load(sums + at, inside, 0.0).to(tl.float32) + tl.load(biases + at // lanes, inside, 0.0)
    _update(state, size * lanes, at, inside, u, row, 0)
