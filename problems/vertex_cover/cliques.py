"""A partition of the nodes into cliques, and the paths that messages take between them."""

from typing import NamedTuple

import numpy as np

from greedyq.problems.graph import Adjacency
from greedyq.problems.kernels.arrays import Indices
from greedyq.problems.kernels.jit import inner, kernel

_TRIES = 32  # candidates compared for each place in a clique
_HUB = 8  # a node with this many times the neighbours of a clique's first member is no candidate


@kernel
def partition(adjacency: Adjacency) -> Indices:
    """For each node, the first member of its clique. A clique is one node, or three or more. O(arcs).

    Cliques grow from the nodes with the fewest neighbours, each time by the candidate that keeps the most others.
    """
    offsets, neighbors = adjacency.offsets, adjacency.neighbors
    size = len(offsets) - 1
    clique, candidates, marked = np.full(size, -1, np.int32), np.empty(size, np.int32), np.zeros(size, np.uint8)
    for first in _sorted_by(offsets[1:] - offsets[:-1])[0]:
        if clique[first] >= 0:
            continue
        clique[first], count, member = first, 0, first
        for arc in range(offsets[first], offsets[first + 1]):
            other = neighbors[arc]
            if clique[other] < 0 and offsets[other + 1] - offsets[other] <= _HUB * (
                offsets[first + 1] - offsets[first]
            ):
                candidates[count], marked[other] = other, 1
                count += 1
        while count:
            best, kept = _best_connected(offsets, neighbors, candidates, count, marked)
            for place in range(count):
                marked[candidates[place]] <<= 1
            if kept or member != first:
                member, clique[best] = best, first
                for arc in range(offsets[best], offsets[best + 1]):
                    marked[neighbors[arc]] >>= 1
            before, count = count, 0
            for place in range(before):
                other = candidates[place]
                marked[other] &= 1
                candidates[count] = other
                count += marked[other]
    return clique


@inner
def _best_connected(
    offsets: Indices, neighbors: Indices, candidates: Indices, count: int, marked: np.ndarray
) -> tuple[int, int]:
    """Of an even sample of the candidates, which are marked, the one next to the most others, and to how many."""
    best, most = candidates[0], 0
    for place in range(0, count, 1 + (count - 1) // _TRIES):
        node, kept = candidates[place], 0
        for arc in range(np.uint32(offsets[node]), np.uint32(offsets[node + 1])):
            kept += marked[np.uint32(neighbors[arc])]
        if kept > most:
            best, most = node, kept
    return best, most


@kernel
def _sorted_by(keys: Indices) -> tuple[Indices, Indices]:
    """A stable counting sort's order, and where each key's run starts in it."""
    starts = np.zeros(keys.max() + 3, np.int32)
    for key in keys:
        starts[key + 2] += 1
    for key in range(2, len(starts)):
        starts[key] += starts[key - 1]
    order = np.empty(len(keys), np.int32)
    for item in range(len(keys)):
        order[starts[keys[item] + 1]] = item
        starts[keys[item] + 1] += 1
    return order, starts[:-1]


class Wiring(NamedTuple):
    """A node hears one message from each other clique that it has neighbours in. Messages lie in their nodes' order.

    A clique's `links` are the arcs that leave it, and its `targets` the messages that it sends. A slot counts a
    clique's targets from 0, and the slot of its first target in another clique stands for that whole clique.
    """

    members: Indices  # the nodes, clique by clique
    starts: Indices  # [cliques + 1, 3]: where each clique's members, links and targets start
    inbox: Indices  # [nodes + 1]: where each node's messages start
    message: Indices  # [arcs]: the one that comes from the neighbour's clique, or -1 inside a clique
    senders: Indices  # [messages]: the slot of the clique that each comes from, in the clique that hears it
    links: Indices  # [links, 2]: the message that comes back, counted within the clique, and the target's slot
    targets: Indices  # [targets, 2]: the message, and the slot of the clique that hears it


@kernel
def wire(rest: Adjacency, reverse: Indices, clique: Indices) -> tuple[Indices, ...]:
    """The fields of a `Wiring`. `clique` names each node's by any number. O(arcs + the largest name)."""
    offsets, neighbors = rest.offsets, rest.neighbors
    members, runs = _sorted_by(clique)
    inbox, message = np.zeros(len(clique) + 1, np.int32), np.empty(len(neighbors), np.int32)
    latest, count = np.full(len(runs), -1, np.int32), 0
    for node in range(len(clique)):
        for arc in range(np.uint32(offsets[node]), np.uint32(offsets[node + 1])):
            sender = np.uint32(clique[np.uint32(neighbors[arc])])
            foreign = sender != clique[node]
            new = foreign & (latest[sender] < inbox[node])
            latest[sender] = count if new else latest[sender]
            message[arc] = latest[sender] if foreign else -1
            count += new
        inbox[node + 1] = count

    starts, senders = np.zeros((len(clique) + 1, 3), np.int32), np.empty(count, np.int32)
    links, targets = np.empty((len(neighbors), 2), np.int32), np.empty((count + 1, 2), np.int32)
    at_node, cliques, link, target = np.full(len(clique), -1, np.int32), 0, 0, 0
    latest[:] = -1
    for name in range(len(runs) - 1):
        first, heard = target, 0
        for place in range(runs[name], runs[name + 1]):
            node = members[place]
            for arc in range(np.uint32(offsets[node]), np.uint32(offsets[node + 1])):
                if message[arc] >= 0:
                    other = np.uint32(neighbors[arc])
                    hearer, new = np.uint32(clique[other]), at_node[other] < first
                    at_node[other] = target if new else at_node[other]
                    latest[hearer] = target if latest[hearer] < first else latest[hearer]
                    senders[np.uint32(message[arc])] = latest[hearer] - first
                    targets[target, 0], targets[target, 1] = message[np.uint32(reverse[arc])], latest[hearer] - first
                    links[link, 0], links[link, 1] = heard + message[arc] - inbox[node], at_node[other] - first
                    link, target = link + 1, target + new
            heard += inbox[node + 1] - inbox[node]
        if runs[name + 1] > runs[name]:
            cliques += 1
            starts[cliques, 0], starts[cliques, 1], starts[cliques, 2] = runs[name + 1], link, target
    return members, starts[: cliques + 1], inbox, message, senders, links, targets
