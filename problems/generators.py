"""Families of random graphs and point sets, for training, validation and benchmarks.

Each family is a function from a random generator and an approximate size to one sample. It draws its other parameters
from wide ranges.
"""

from collections.abc import Callable
from itertools import combinations, product

import numpy as np
from numpy.random import Generator

from greedyq.problems.kernels.arrays import Indices, Reals, indices
from greedyq.problems.libraries import nx, spatial


def spread(rng: Generator, low: float, high: float) -> float:
    """Draw from the log-uniform distribution between `low` and `high`."""
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def _seed(rng: Generator) -> int:
    return int(rng.integers(2**31))


def _edges_of(graph: "nx.Graph") -> Indices:
    return indices(list(nx.convert_node_labels_to_integers(graph).edges))


def _random_pairs(rng: Generator, size: int, degree: float) -> Indices:
    """Uniformly random pairs, with loops and repeats, that give each node about `degree` distinct neighbours."""
    draws = -np.log1p(-min(degree / size, 0.9)) * size * size / 2
    return indices(rng.integers(size, size=(int(draws) + 1, 2)))


def _sparse(rng: Generator, size: int) -> Indices:
    return _random_pairs(rng, size, spread(rng, 3, 12))


def _dense(rng: Generator, size: int) -> Indices:
    return _random_pairs(rng, size, spread(rng, 8, max(9, min(size / 2, 60))))


def barabasi_albert(rng: Generator, size: int, links: int) -> Indices:
    return _edges_of(nx.barabasi_albert_graph(size, min(links, size - 1), _seed(rng)))


def _preferential(rng: Generator, size: int) -> Indices:
    return barabasi_albert(rng, size, int(rng.integers(2, 7)))


def _triangles(rng: Generator, size: int) -> Indices:
    links = min(int(rng.integers(2, 8)), size - 1)
    return _edges_of(nx.powerlaw_cluster_graph(size, links, rng.uniform(0.3, 0.9), _seed(rng)))


def _hubs(rng: Generator, size: int) -> Indices:
    """Chung-Lu graphs: a few hubs and many leaves."""
    fitness = np.arange(1, size + 1) ** -rng.uniform(0.4, 1.0)
    return indices(rng.choice(size, (int(size * spread(rng, 1, 6)), 2), p=fitness / fitness.sum()))


def _regular(rng: Generator, size: int) -> Indices:
    return _edges_of(nx.random_regular_graph(int(rng.integers(3, min(8, size))), size + size % 2, _seed(rng)))


def _lattice(rng: Generator, size: int) -> Indices:
    dimensions = int(rng.integers(2, 4))
    sides = [max(3, round(size ** (1 / dimensions) + rng.uniform(-1, 1))) for _ in range(dimensions)]
    return _edges_of(nx.grid_graph(sides, periodic=rng.random() < 0.7))


def _planar(rng: Generator, size: int) -> Indices:
    """The union of one or two Delaunay triangulations on the same nodes, with up to 40% of the edges removed."""
    layers = [spatial.Delaunay(rng.random((size, 2))).simplices for _ in range(rng.integers(1, 3))]
    edges = np.unique(np.sort(np.concatenate(layers)[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)), axis=0)
    return indices(edges[rng.random(len(edges)) < rng.uniform(0.6, 1.2)])


def _geometric(rng: Generator, size: int) -> Indices:
    radius = np.sqrt(spread(rng, 4, 20) / (np.pi * size))
    return indices(spatial.KDTree(rng.random((size, 2))).query_pairs(radius, output_type="ndarray"))


def _cliques(rng: Generator, size: int) -> Indices:
    """Disjoint cliques, plus random edges."""
    groups = np.array_split(np.arange(size), max(2, int(size / spread(rng, 3, 12))))
    inside = indices([pair for group in groups for pair in combinations(group, 2)]).reshape(-1, 2)
    return np.concatenate([inside, _random_pairs(rng, size, spread(rng, 1, 12))])


def _choices(rng: Generator, size: int) -> Indices:
    """The conflict graph of a random constraint problem: a clique of values for each variable, and conflict edges."""
    groups = np.array_split(np.arange(size), max(2, int(size / spread(rng, 3, 3 + np.sqrt(size)))))
    edges, tightness = [pair for group in groups for pair in combinations(group, 2)], rng.uniform(0.1, 0.45)
    for one, other in rng.integers(len(groups), size=(int(len(groups) * rng.uniform(1, 3) / tightness), 2)):
        edges += [pair for pair in product(groups[one], groups[other]) if rng.random() < tightness]
    return indices(edges)


def _hard_choices(rng: Generator, size: int) -> Indices:
    """Like `_choices`, but near the threshold of satisfiability, with one planted solution (Xu and Li's Model RB)."""
    variables = max(2, round(size ** (1 / 1.8)))
    values, tightness = max(2, size // variables), rng.uniform(0.2, 0.3)
    inside = np.column_stack(np.triu_indices(values, 1))
    edges = [inside + variable * values for variable in range(variables)]
    for _ in range(int(rng.uniform(0.9, 1.1) * variables * np.log(values) / -np.log1p(-tightness))):
        # Pair 0 is never a conflict, so the first values of all the variables are a solution.
        pairs = 1 + rng.choice(values**2 - 1, int(tightness * values**2), replace=False)
        edges.append(np.column_stack(np.divmod(pairs, values)) + values * rng.choice(variables, 2, replace=False))
    return indices(np.concatenate(edges))


def _tree_like(rng: Generator, size: int) -> Indices:
    children = np.arange(1, size)
    tree = np.column_stack([children, rng.integers(children)])
    return indices(np.concatenate([tree, _random_pairs(rng, size, rng.uniform(0, 2))]))


GRAPHS: dict[str, Callable[[Generator, int], Indices]] = {
    "sparse": _sparse,
    "dense": _dense,
    "preferential": _preferential,
    "triangles": _triangles,
    "hubs": _hubs,
    "regular": _regular,
    "lattice": _lattice,
    "planar": _planar,
    "geometric": _geometric,
    "cliques": _cliques,
    "tree_like": _tree_like,
}
# These are not in the common mix: a problem or a search must name them in its `families`.
_SPECIAL = {"choices": _choices, "hard_choices": _hard_choices}


def random_edges(rng: Generator, family: str, size: int) -> tuple[int, Indices]:
    """Return the node count and the edges [edges, 2] of a simple graph from the family, numbered at random."""
    edges = (GRAPHS | _SPECIAL)[family](rng, size).reshape(-1, 2)
    count = int(edges.max(initial=size - 1)) + 1
    edges = np.sort(rng.permutation(count)[edges])
    keys = np.unique(edges[edges[:, 0] != edges[:, 1]] @ [count, 1])
    return count, indices(np.column_stack(np.divmod(keys, count)))


def _uniform(rng: Generator, size: int) -> Reals:
    return rng.random((size, 2))


def _clustered(rng: Generator, size: int) -> Reals:
    centers = rng.random((max(1, round(size / spread(rng, 8, 100))), 2))
    width = spread(rng, 0.08, 0.6) / np.sqrt(len(centers))
    return centers[rng.integers(len(centers), size=size)] + rng.normal(0, width, (size, 2))


def _grid(rng: Generator, size: int) -> Reals:
    """Random points of a grid, exact or slightly perturbed, so that many distances are tied or nearly tied."""
    side = int(np.sqrt(size * rng.uniform(1, 3))) + 1
    cells = np.column_stack(np.divmod(rng.choice(side * side, size, replace=False), side))
    return cells * [1.0, rng.choice([1.0, 1.0, 1.5, 2.0])] + rng.normal(0, rng.choice([0, 0, 0.15]), (size, 2))


def _rows(rng: Generator, size: int) -> Reals:
    """Evenly spaced runs along the axes, like the holes of a circuit board."""
    side = int(np.sqrt(size) * rng.uniform(2, 6))
    runs: list[Reals] = []
    while sum(map(len, runs)) < size:
        step = np.eye(2)[rng.integers(2)] * rng.choice([1, 1, 2])
        runs.append(rng.integers(side, size=2) + np.arange(int(spread(rng, 1, 20)))[:, None] * step)
    return np.concatenate(runs)[:size]


def _skewed(rng: Generator, size: int) -> Reals:
    """A dense centre with outliers (Student's t), scaled by up to 4 along one axis."""
    return rng.standard_t(rng.uniform(2, 8), (size, 2)) * [1, spread(rng, 1, 4)]


POINTS: dict[str, Callable[[Generator, int], Reals]] = {
    "uniform": _uniform,
    "clustered": _clustered,
    "grid": _grid,
    "rows": _rows,
    "skewed": _skewed,
}
