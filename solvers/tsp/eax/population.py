"""A population of tours, and the entropy of its edges."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import entr

from greedyq.problems.kernels.arrays import Indices, Reals, reals, wide
from greedyq.problems.kernels.jit import inner, kernel


class Population(NamedTuple):
    order: Indices  # [tours, nodes]: the node at each position
    position: Indices  # [tours, nodes]: the inverse of `order`
    links: Indices  # [tours, nodes, 2]: each node's two neighbours, in either order
    # [nodes, 2 * tours]: `links` again, so that one row counts the tours with an edge. While a child is on trial in
    # `links`, this still holds its parent.
    neighbors: Indices
    length: Reals  # [tours]
    entropy: Reals  # [tours + 2]: what an edge that is in this many tours adds to the entropy, times the tours


def population_of(tours: Sequence[Indices], lengths: Sequence[float]) -> Population:
    count, size = len(tours), len(tours[0])
    shapes = (count, size), (count, size), (count, size, 2), (size, 2 * count)
    order, position, links, neighbors = (np.empty(shape, np.int32) for shape in shapes)
    population = Population(
        order, position, links, neighbors, reals(lengths), count * entr(np.arange(count + 2) / count)
    )
    for member, tour in enumerate(tours):
        put(population, member, tour)
    return population


@kernel
def put(population: Population, member: int, tour: Indices) -> None:
    """Make `tour` a member, in place of the one with that number. The caller sets its length. O(nodes)."""
    for place in range(len(tour)):
        before, node = tour[place - 1], tour[place]
        population.order[member, place], population.position[member, node] = node, place
        population.links[member, before, 1], population.links[member, node, 0] = node, before
        population.neighbors[before, 2 * member + 1], population.neighbors[node, 2 * member] = node, before


@inner
def entropy_change(population: Population, one: int, other: int, change: int) -> float:
    """How the entropy changes if one more tour has the edge (`change` 1), or one fewer (-1). O(tours)."""
    row, count = population.neighbors[np.uint32(one)], np.int32(0)
    for slot in range(len(row)):
        count = np.int32(count + np.int32(row[slot] == np.int32(other)))  # 32 bits, so that eight are compared at once
    return population.entropy[max(wide(count) + change, 0)] - population.entropy[count]
