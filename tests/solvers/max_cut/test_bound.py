import networkx as nx

from greedyq.problems.registry import PROBLEMS
from support.instances import from_networkx
from support.solvers import bounds

CUT = PROBLEMS["max_cut"]


def test_cut_bounds_reach_their_known_values():
    assert bounds(CUT, from_networkx(nx.complete_graph(30)))["the semidefinite dual"] == [225]
    assert min(bounds(CUT, from_networkx(nx.cycle_graph(101)))["frustrated cycles"]) == 100
    assert min(bounds(CUT, from_networkx(nx.grid_2d_graph(9, 9)))["frustrated cycles"]) == 144
