import networkx as nx
import numpy as np

from support.problems import every_problem


@every_problem
def test_a_part_has_the_requested_size_and_is_contiguous(problem):
    rng = np.random.default_rng(0)
    part = problem.part(problem.classic(rng, 2000), rng, 100)
    assert part.size == 100
    if problem.formats.takes_places:
        assert np.ptp(part.table, axis=0).max() < 0.6
    else:
        graph = nx.Graph(getattr(part, "graph", part).edges.tolist())
        assert max(map(len, nx.connected_components(graph))) >= 100
