import numpy as np
import pytest

from greedyq.problems.graph import Graph
from greedyq.problems.source import Source
from greedyq.service.jobs.records import pack_instance, unpack_instance

COUNT = 50_000


@pytest.mark.parametrize(
    ("last", "bytes_each"),
    [(1, 1), (-128, 1), (128, 2), (-(2**15) - 1, 4), (2**31, 8), (0.5, 8), (np.inf, 8), (np.nan, 8)],
)
def test_a_stored_instance_is_small_and_comes_back_exactly(last, bytes_each):
    graph = Graph.of(3, np.tile([0, 2], (COUNT, 1)), [*[1] * (COUNT - 1), last])
    packed = pack_instance("max_cut", graph, Source(np.arange(3)), None, None)
    assert len(packed) // COUNT == 2 + bytes_each
    restored = unpack_instance(packed).instance
    np.testing.assert_array_equal(restored.edges, graph.edges, strict=True)
    np.testing.assert_array_equal(restored.weights, graph.weights, strict=True)
