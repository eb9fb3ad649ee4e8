from greedyq.problems.graph import Graph
from greedyq.problems.registry import PROBLEMS
from support.solvers import run_timed

COVER = PROBLEMS["vertex_cover"]


def test_edge_greedy_takes_both_ends_of_the_heaviest_edge():
    # Edge 0-1 has the highest total degree, 7. Once it is covered, edge 4-5 has the highest, 3, though 1-4 had 6.
    edges = [[0, 1], [0, 2], [0, 3], [1, 4], [0, 7], [1, 8], [4, 5], [4, 6]]
    assert run_timed(COVER, Graph.of(9, edges), "edge_greedy").solution.tolist() in ([0, 1, 4, 5], [0, 1, 4, 6])


def test_node_greedy_and_greedy_differ_where_the_hub_is_a_trap():
    spider = Graph.of(7, [[0, 1], [0, 2], [0, 3], [1, 4], [2, 5], [3, 6]])
    assert [run_timed(COVER, spider, name).objective for name in ("node_greedy", "greedy")] == [4, 3]


def test_a_prohibitive_weight_does_not_flatten_the_others():
    graph = Graph.of(4, [[0, 1], [2, 3]], node_weights=[1, 100, 1e15, 1])
    assert run_timed(COVER, graph, "greedy").objective == 2
