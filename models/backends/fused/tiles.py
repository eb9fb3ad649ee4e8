"""Lays out a sparse system for the kernels.

A *tile* is a run of nodes of one colour, which a program updates at once. It has a fixed number of *slots*. Most nodes
get one slot. A hub would make all the other slots wait, so in a tile of hubs each node's arcs are dealt out to several.
A tile's arcs are stored in rows, with one arc for each slot, and are padded with couplings of 0.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from greedyq.models.backends.fused import kernels
from greedyq.problems.common.spins import SpinSystem
from greedyq.problems.kernels.arrays import Features, Indices

_HUB_SLOTS, _UNROLL = kernels.HUB_SLOTS.value, kernels.UNROLL.value
_ROWS_PER_TILE = 8  # a guess at how many rows of arcs take as long as the rest of a tile's update


class Tiles(NamedTuple):
    arcs: Tensor  # [rows * slots] of 64 bits: the coupling times the node's factor, above the neighbour
    tiles: Tensor  # [tiles, 5]: the first node, the end of the nodes, the first row, the rows, and each node's slots
    colors: Tensor  # [colours + 1]: where each colour's tiles begin
    counts: list[int]  # of each colour's tiles


def lay_out(system: SpinSystem, factors: Features, slots: int, device: str) -> Tiles:
    degrees = np.diff(system.offsets).astype(np.int64)
    starts, node_slots = _divide(system.colors, degrees, slots)
    ends = np.append(starts[1:], system.size)
    rows = -(-degrees[ends - 1] // (node_slots * _UNROLL)) * _UNROLL  # a colour is sorted by degree
    first_rows = np.cumsum(rows) - rows
    if rows.sum() * slots >= 2**31:
        raise MemoryError("the padded arcs are too many for 32-bit offsets")
    tile_of = np.repeat(np.arange(len(starts)), ends - starts)
    first_places = first_rows[tile_of] * slots + (np.arange(system.size) - starts[tile_of]) * node_slots[tile_of]

    source, neighbors, couplings = arcs_of(system, device)
    rank = torch.arange(len(source), device=device) - copied(system.offsets.astype(np.int64), device)[source]
    width = copied(node_slots[tile_of], device)[source]
    places = copied(first_places, device)[source] + rank // width * slots + rank % width
    arcs = torch.zeros(int(rows.sum()) * slots, 2, dtype=torch.int32, device=device)
    arcs[places] = torch.stack([neighbors, (couplings * copied(factors, device)[source]).view(torch.int32)], 1)

    tiles = np.column_stack([starts, ends, first_rows, rows, node_slots]).astype(np.int32)
    colors = np.searchsorted(starts, system.colors).astype(np.int32)
    return Tiles(arcs.view(torch.int64), copied(tiles, device), copied(colors, device), np.diff(colors).tolist())


def arcs_of(system: SpinSystem, device: str) -> tuple[Tensor, Tensor, Tensor]:
    """Each arc's node, neighbour and coupling, on the device."""
    degrees = copied(np.diff(system.offsets).astype(np.int64), device)
    source = torch.repeat_interleave(degrees, output_size=len(system.neighbors))
    return source, copied(system.neighbors.view(np.int32), device), copied(system.couplings, device)


def copied(array: np.ndarray, device: str) -> Tensor:
    return torch.tensor(np.ascontiguousarray(array), device=device)


def _divide(colors: Indices, degrees: np.ndarray, slots: int) -> tuple[np.ndarray, np.ndarray]:
    """Return each tile's first node, and the slots that each of its nodes gets."""
    starts: list[int] = []
    node_slots: list[int] = []
    for first, end in pairwise(colors.tolist()):
        first_hub = end - _hub_count(degrees[first:end], slots // _HUB_SLOTS)
        for nodes, each in ((range(first, first_hub), 1), (range(first_hub, end), _HUB_SLOTS)):
            firsts = nodes[:: slots // each]
            starts += firsts
            node_slots += [each] * len(firsts)
    return np.array(starts), np.array(node_slots)


def _hub_count(degrees: np.ndarray, per_tile: int) -> int:
    """Choose the hubs among a colour's last nodes, so that their tiles and the others' longest have the fewest rows."""
    largest = degrees[::-per_tile]  # the degree of the first node that is left after 0, 1, 2, ... tiles of hubs
    hub_rows = np.cumsum(np.append(0, largest / _HUB_SLOTS + _ROWS_PER_TILE))
    return min(int((hub_rows + np.append(largest, 0)).argmin()) * per_tile, len(degrees))
