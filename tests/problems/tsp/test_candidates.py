import numpy as np

from greedyq.problems.tsp.candidates import _hilbert_keys


def test_the_hilbert_order_steps_between_adjacent_points_of_a_lattice():
    points = (np.indices((16, 16)).reshape(2, -1).T - 7.5) * (2.04 / 16)
    steps = np.diff(points[np.argsort(_hilbert_keys(points))], axis=0)
    assert np.allclose(np.abs(steps).sum(axis=1), 2.04 / 16)
