"""Seeded property tests: a random instance, written in every form, reads back the same."""

import networkx as nx
import numpy as np
import pytest
from scipy import sparse
from scipy.sparse.csgraph import shortest_path

from support import forms
from support.reading import read_as_library

NAMES = ["Ørje", "Bø", "Alta", "Hamar", "Moss", "Voss", "Mo", "Sel"]
SEEDS = range(6)


def differing(written, problem, describe, expected):
    """The forms that do not read back as `expected`, with what was read."""
    found = {}
    for name, (form, options) in written.items():
        try:
            found[name] = describe(read_as_library(form, problem, **options))
        except ValueError as error:
            found[name] = str(error)
    return {name: value for name, value in found.items() if value != expected}


def random_graph(rng, kind, named):
    """A ring with random chords, of which one runs both ways if the graph is directed."""
    size = int(rng.integers(5, 9))
    nodes = rng.permutation(NAMES[:size] if named else np.arange(10, 10 + size)).tolist()
    pairs = [(u, v) for u in nodes for v in nodes if u != v and rng.random() < 0.3] + [(nodes[1], nodes[0])]
    graph = kind([*zip(nodes, nodes[1:] + nodes[:1], strict=True), *pairs])
    nx.set_edge_attributes(
        graph, dict(zip(graph.edges, (rng.permutation(99) / 4 + 30).tolist(), strict=False)), "weight"
    )
    return graph


@pytest.mark.parametrize("seed", SEEDS)
def test_a_graph_reads_back_from_every_form(seed):
    graph = random_graph(np.random.default_rng(seed), nx.Graph, named=seed % 2)
    expected = {tuple(sorted((u, v))): weight for u, v, weight in graph.edges(data="weight")}
    adjacency = nx.to_pandas_adjacency(graph)
    written = forms.of_graph(graph) | {
        "adjacency": (adjacency.to_csv(), {}),
        "adjacency frame": (adjacency, {}),
        "adjacency JSON": (adjacency.to_json(), {}),
    }
    assert differing(written, "max_cut", lambda read: read.edges, expected) == {}


@pytest.mark.parametrize("seed", SEEDS)
def test_one_way_roads_read_back_from_every_form(seed):
    graph = random_graph(np.random.default_rng(seed), nx.DiGraph, named=seed % 2)
    shortest = dict(nx.all_pairs_dijkstra_path_length(graph))
    expected = {(u, v): graph[u][v]["weight"] if v in graph[u] else shortest[u][v] for u in graph for v in graph}

    def costs(read):
        return {(read.labels[u], read.labels[v]): cost for (u, v), cost in np.ndenumerate(read.instance.table)}

    assert differing(forms.of_graph(graph), "tsp", costs, expected) == {}


@pytest.mark.parametrize("seed", range(12))
def test_a_matrix_reads_back_from_every_form(seed):
    rng = np.random.default_rng(seed)
    size = int(rng.integers(5, 9)) if seed > 3 else 4 + seed % 2
    matrix = rng.integers(1, 99, (size, size)).astype(float)
    if seed % 3 == 2:
        matrix[0, 2] = matrix[size - 1, 1] = np.nan
    if seed % 2 == 0:
        matrix = matrix + matrix.T
    np.fill_diagonal(matrix, 0)
    expected = np.where(np.isnan(matrix), shortest_path(np.nan_to_num(matrix)), matrix).tolist()
    written = forms.of_matrix(matrix, NAMES[:size])
    assert differing(written, "tsp", lambda read: read.instance.table.tolist(), expected) == {}


@pytest.mark.parametrize("seed", SEEDS)
def test_places_read_back_from_every_form(seed):
    rng = np.random.default_rng(seed)
    places = {name: tuple(rng.uniform(-80, 80, 2).round(5).tolist()) for name in NAMES[: 3 + seed]}

    def points(read):
        return read.instance.metric, dict(zip(read.labels, map(tuple, read.instance.table.tolist()), strict=True))

    assert differing(forms.of_places(places), "tsp", points, ("haversine", places)) == {}


@pytest.mark.parametrize("seed", SEEDS)
def test_sets_read_back_from_every_form(seed):
    rng = np.random.default_rng(seed)
    sets = {
        name: sorted(rng.choice(list("abcdefg"), 1 + at % 4, replace=False).tolist()) for at, name in enumerate(NAMES)
    }
    costs = dict(zip(NAMES, (rng.integers(1, 99, 8) / 2).tolist(), strict=True)) if seed % 2 else None
    expected = {name: (items, costs[name] if costs else 1) for name, items in sets.items()}
    assert differing(forms.of_sets(sets, costs), "set_cover", lambda read: read.sets, expected) == {}


@pytest.mark.parametrize("seed", SEEDS)
def test_sets_without_names_read_back_from_every_form(seed):
    rng = np.random.default_rng(seed)
    matrix = (rng.random((3 + seed, 5)) < 0.4) | (np.arange(5) == rng.integers(5, size=(3 + seed, 1)))
    members = [np.flatnonzero(column).tolist() for column in matrix.T]
    text = "\n".join(" ".join(map(str, row)) for row in matrix.astype(int))
    written = {
        "array": (matrix, {}),
        "transposed": (matrix.T.astype(float), {"sets_in": "rows"}),
        "sparse": (sparse.csc_array(matrix), {}),
        "sparse transposed": (sparse.coo_matrix(matrix.T), {"sets_in": "rows"}),
        "lists of 0 and 1": (matrix.astype(int).tolist(), {}),
        "text": (text, {}),
        "list of sets": (list(map(set, members)), {}),
    }
    expected = {at: (items, 1) for at, items in enumerate(members)}
    assert differing(written, "set_cover", lambda read: read.sets, expected) == {}
