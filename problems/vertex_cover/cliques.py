"""A partition of the nodes into cliques, and the index arrays that route messages between the cliques."""

from typing import NamedTuple

import numpy as np

from greedyq.problems.graph import Adjacency
from greedyq.problems.kernels.arrays import Indices
from greedyq.problems.kernels.jit import helper, inner, kernel

_MAX_CANDIDATES = 32  # compared each time a clique grows by one node
_MAX_DEGREE_RATIO = 8  # a candidate's degree is at most this many times that of the clique's first member


@kernel
def partition(adjacency: Adjacency) -> Indices:
    """Partition the nodes into cliques greedily, and label each node with its clique's first member. O(arcs).

    A clique has one node, or at least three. Cliques start from the nodes of lowest degree. Each step adds the
    candidate that is adjacent to the most other candidates.
    """
    offsets, neighbors = adjacency.offsets, adjacency.neighbors
    size = len(offsets) - 1
    clique, candidates, marked = np.full(size, -1, np.int32), np.empty(size, np.int32), np.zeros(size, np.uint8)
    for first in _counting_sort(offsets[1:] - offsets[:-1])[0]:
        if clique[first] >= 0:
            continue
        clique[first], count, member = first, 0, first
        for arc in range(offsets[first], offsets[first + 1]):
            other = neighbors[arc]
            if clique[other] < 0 and offsets[other + 1] - offsets[other] <= _MAX_DEGREE_RATIO * (
                offsets[first + 1] - offsets[first]
            ):
                candidates[count], marked[other] = other, 1
                count += 1
        while count:
            best, kept = _best_connected(offsets, neighbors, candidates, count, marked)
            # Marks go from 1 to 2, and back to 1 for the new member's neighbours, which alone remain candidates.
            for position in range(count):
                marked[candidates[position]] <<= 1
            if kept or member != first:  # a second member joins only if a third can follow
                member, clique[best] = best, first
                for arc in range(offsets[best], offsets[best + 1]):
                    marked[neighbors[arc]] >>= 1
            before, count = count, 0
            for position in range(before):
                other = candidates[position]
                marked[other] &= 1
                candidates[count] = other
                count += marked[other]
    return clique


@inner
def _best_connected(
    offsets: Indices, neighbors: Indices, candidates: Indices, count: int, marked: np.ndarray
) -> tuple[int, int]:
    """Return the candidate with the most neighbours among the candidates, and the number of those neighbours.

    Only an evenly spaced sample of at most _MAX_CANDIDATES is compared. `marked` is 1 for candidates and 0 otherwise.
    """
    best, best_kept = candidates[0], 0
    for position in range(0, count, 1 + (count - 1) // _MAX_CANDIDATES):
        node, kept = candidates[position], 0
        for arc in range(np.uint32(offsets[node]), np.uint32(offsets[node + 1])):
            kept += marked[np.uint32(neighbors[arc])]
        if kept > best_kept:
            best, best_kept = node, kept
    return best, best_kept


@helper
def _counting_sort(keys: Indices) -> tuple[Indices, Indices]:
    """Return the stable order that sorts `keys`, and the position in it at which each key's run starts."""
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
    """The routes of the messages between cliques.

    A node receives one message from each other clique in which it has neighbours. Messages are numbered in the order of
    the nodes that receive them.

    A clique's links are the arcs that leave it. Its targets are the outside nodes that those arcs reach, and it sends
    one message to each. A slot is the index of a target within the sending clique, counted from 0. The slot of the
    first target in a neighbouring clique also represents that whole clique.
    """

    members: Indices  # [nodes]: the nodes, grouped by clique
    starts: Indices  # [cliques + 1, 3]: where each clique's members, links and targets start
    inbox: Indices  # [nodes + 1]: where each node's incoming messages start
    message: Indices  # [arcs]: the message from the neighbour's clique, or -1 for an arc inside a clique
    senders: Indices  # [messages]: the slot that represents the sending clique, among the receiving clique's slots
    links: Indices  # [links, 2]: the arc's incoming message, numbered within the clique, and the target's slot
    targets: Indices  # [targets, 2]: the outgoing message, and the slot that represents the receiving clique


@kernel
def wire(residual: Adjacency, reverse: Indices, clique: Indices) -> tuple[Indices, ...]:
    """Compute the fields of a `Wiring`. `clique` holds each node's clique label. O(arcs + the largest label)."""
    offsets, neighbors = residual.offsets, residual.neighbors
    members, runs = _counting_sort(clique)
    inbox, message = np.zeros(len(clique) + 1, np.int32), np.empty(len(neighbors), np.int32)
    latest, count = np.full(len(runs), -1, np.int32), 0
    for node in range(len(clique)):
        for arc in range(np.uint32(offsets[node]), np.uint32(offsets[node + 1])):
            sender = np.uint32(clique[np.uint32(neighbors[arc])])
            external = sender != clique[node]
            new = external & (latest[sender] < inbox[node])
            latest[sender] = count if new else latest[sender]
            message[arc] = latest[sender] if external else -1
            count += new
        inbox[node + 1] = count

    starts, senders = np.zeros((len(clique) + 1, 3), np.int32), np.empty(count, np.int32)
    links, targets = np.empty((len(neighbors), 2), np.int32), np.empty((count + 1, 2), np.int32)
    at_node, cliques, link, target = np.full(len(clique), -1, np.int32), 0, 0, 0
    latest[:] = -1
    for label in range(len(runs) - 1):
        first, received = target, 0
        for position in range(runs[label], runs[label + 1]):
            node = members[position]
            for arc in range(np.uint32(offsets[node]), np.uint32(offsets[node + 1])):
                if message[arc] >= 0:
                    other = np.uint32(neighbors[arc])
                    receiver, new = np.uint32(clique[other]), at_node[other] < first
                    at_node[other] = target if new else at_node[other]
                    latest[receiver] = target if latest[receiver] < first else latest[receiver]
                    senders[np.uint32(message[arc])] = latest[receiver] - first
                    targets[target, 0], targets[target, 1] = message[np.uint32(reverse[arc])], latest[receiver] - first
                    links[link, 0], links[link, 1] = received + message[arc] - inbox[node], at_node[other] - first
                    link, target = link + 1, target + new
            received += inbox[node + 1] - inbox[node]
        if runs[label + 1] > runs[label]:
            cliques += 1
            starts[cliques, 0], starts[cliques, 1], starts[cliques, 2] = runs[label + 1], link, target
    return members, starts[: cliques + 1], inbox, message, senders, links, targets
