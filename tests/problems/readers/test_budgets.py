"""The inputs of maximum coverage and influence."""

import networkx as nx
import numpy as np
import pytest
from scipy.sparse import csr_array

from support.reading import read_as_library, refusal

SETS = {"north": ["a", "b"], "east": ["b", "c"]}


@pytest.mark.parametrize(
    "form",
    [
        {"sets": SETS, "costs": {"north": 2, "east": 3}, "values": {"a": 5, "b": 1.5, "c": 0}},
        "set,element,cost,value\nnorth,a,2,5\nnorth,b,2,1.5\neast,b,3,\neast,c,3,0\n",
    ],
)
def test_sets_with_costs_and_values(form):
    read = read_as_library(form, "max_coverage", budget=4)
    assert (read.labels, read.others, read.warnings) == (["north", "east"], ["a", "b", "c"], "")
    assert (read.instance.prices.tolist(), read.instance.values.tolist()) == ([2, 3], [5, 1.5, 0])
    assert read.instance.members.tolist() == [[0, 0], [0, 1], [1, 1], [1, 2]]


def test_a_table_of_ticks_with_values():
    coverage = read_as_library(
        "element,north,east,value\na,1,0,1\nb,1,1,1\nc,0,1,0\n", "max_coverage", budget=1
    ).instance
    assert (coverage.size, coverage.values.tolist()) == (2, [1, 1, 0])


@pytest.mark.parametrize(
    "form",
    [
        "source,target\n1,2\n2,3\n3,4\n1,4\n",
        "1 2\n2 3\n3 4\n1 4\n",
        "p edge 4 4\ne 1 2\ne 2 3\ne 3 4\ne 1 4\n",
        "4 4\n1 2 1\n2 3 1\n3 4 1\n1 4 1\n",
        [(1, 2), (2, 3), (3, 4), (1, 4)],
        np.array([(1, 2), (2, 3), (3, 4), (1, 4)]),
        nx.cycle_graph([1, 2, 3, 4]),
    ],
)
def test_a_graphs_nodes_cover_its_edges(form):
    read = read_as_library(form, "max_coverage", budget=1)
    assert (read.labels, np.sort(read.instance.edges).tolist()[0], read.instance.edge_count) == (
        [1, 2, 3, 4],
        [0, 1],
        4,
    )


def arcs(form, **options):
    read = read_as_library(form, "influence", budget=1, **options)
    pairs = zip(read.instance.arcs.tolist(), read.instance.probabilities.round(9).tolist(), strict=True)
    return {(read.labels[u], read.labels[v]): probability for (u, v), probability in pairs}, read.warnings


ONE_WAY = {(0, 1): 0.5, (1, 2): 0.25, (2, 3): 0.1, (0, 3): 1}
MATRIX = csr_array((list(ONE_WAY.values()), np.transpose(list(ONE_WAY))), (4, 4))


@pytest.mark.parametrize(
    ("form", "options"),
    [
        (nx.DiGraph([(*pair, {"p": value}) for pair, value in ONE_WAY.items()]), {}),
        ("from,to,probability\n0,1,0.5\n1,2,0.25\n2,3,0.1\n0,3,1\n", {"directed": True}),
        (ONE_WAY, {"directed": True}),
        (MATRIX, {}),
        (MATRIX.toarray(), {}),
        ("0 0.5 0 1\n0 0 0.25 0\n0 0 0 0.1\n0 0 0 0\n", {}),
    ],
)
def test_probabilities_and_directions_are_read(form, options):
    assert arcs(form, **options) == (ONE_WAY, "")


def test_an_unstated_direction_is_chosen_and_said():
    both_ways, warnings = arcs([("a", "b", 0.5)])
    assert (both_ways, "directed=true" in warnings) == ({("a", "b"): 0.5, ("b", "a"): 0.5}, True)
    one_way, warnings = arcs([("a", "b", 0.5), ("b", "a", 0.2)])
    assert (one_way, "directed=false" in warnings) == ({("a", "b"): 0.5, ("b", "a"): 0.2}, True)


def test_missing_probabilities_are_one_over_the_in_degree_and_repeats_each_have_a_chance():
    assert arcs(nx.DiGraph(["ac", "bc", "cd"]))[0] == {("a", "c"): 0.5, ("b", "c"): 0.5, ("c", "d"): 1}
    assert arcs([("a", "b", 7)], weight="none", directed=True)[0] == {("a", "b"): 1}
    assert arcs([("a", "b", 0.5), ("a", "b", 0.2)], directed=True)[0] == {("a", "b"): 0.6}


@pytest.mark.parametrize(
    ("problem", "text", "cause"),
    [
        ("max_coverage", "s0,ann\ns1,ann\ns1,bob\ns2,bob\n", "set="),
        ("max_coverage", "1 7\n1 8\n2 8\n2 9\n", "format=edge_list"),
        ("max_coverage", "[[1, 2, 3], [2, 3, 4]]", "format=sets"),
        ("max_coverage", "set,element,value\nn,a,1\ne,a,2\n", "'a' is worth 1, but 2 elsewhere"),
        ("max_coverage", "set,elements,value\nn,a;b,1\ne,c,2\n", "only if each row has one element"),
        ("max_coverage", '{"sets": {"n": ["a"]}, "values": {"a": -1}}', "'a' has a negative value"),
        ("max_coverage", '{"edges": [[1, 2]], "values": {"1": 1}}', "graph.values"),
        ("influence", "source,target,weight\na,b,3\n", "a probability is from 0 to 1"),
        ("influence", "source,target,p\na,b,0.5\nb,c,\n", "line 3"),
        ("influence", '{"edges": [["a", "b", 0.5], ["b", "c"]]}', "graph.edges[1]: it has no probability"),
        ("influence", "a b {'p': 0.5}\nb c {}\n", "have no 'p'"),
        ("influence", '{"links": [{"source": 1, "target": 2, "p": 0.5}, {"source": 2, "target": 3}]}', "has no 'p'"),
    ],
)
def test_a_doubtful_input_is_refused(problem, text, cause):
    assert cause in refusal(text, problem=problem, budget="1")
