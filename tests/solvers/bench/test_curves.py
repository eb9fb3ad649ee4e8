import pytest

from greedyq.solvers.bench.curves import Measurement, Point, curves, gaps, times_longer
from greedyq.solvers.results import Result


def run(instance, solver, limit, objective, seconds=1.0):
    return Measurement(instance, limit, 0, Result(solver, "skipped" if objective is None else "ok", seconds, objective))


def curve(*points):
    """A curve from pairs of seconds and gap. Its limits are far from its seconds, and must not be used."""
    return [Point(1000.0 + number, seconds, gap) for number, (seconds, gap) in enumerate(points)]


def test_gaps_are_to_the_best_answer_at_any_limit_or_to_a_better_known_value():
    runs = [run("a", "x", 1, 80.0), run("a", "y", 2, 100.0), run("a", "y", 1, None), run("b", "x", 1, 0.0)]
    assert gaps(-1, runs, {}) == [0.25, 0, None, 0]
    assert gaps(-1, runs, {"a": 90}) == [0.25, 0, None, 0]
    assert gaps(-1, runs, {"a": 200}) == [1.5, 1, None, 0]
    assert gaps(1, runs, {"a": 40}) == [1, 1.5, None, 0]


def test_a_curve_has_measured_seconds_and_no_point_where_an_instance_was_skipped():
    runs = [run("a", "x", 1, 20.0), run("b", "x", 1, None), run("a", "x", 2, 10.0, 3), run("b", "x", 2, 15.0, 5)]
    runs.append(run("a", "y", 1, None))
    assert curves(runs, gaps(1, runs, {"b": 10})) == {"x": [Point(2, 4, 0.25)], "y": []}


@pytest.mark.parametrize(
    ("points", "said"),
    [
        ([(1, 0.1), (100, 0.001)], "100x"),  # halfway on both logarithmic axes
        ([(1, 0.02), (100, 0)], "100x"),
        ([(0.1, 0.5), (0.25, 0.01), (1, 0.02), (9, 0.001)], "2.5x"),
        ([(0.01, 0.5), (0.05, 0.01)], "0.5x"),
        ([(1, 0.1), (3, 0.02)], "more than 30x"),
        ([(0.001, 0.1), (0.001, 0.1)], "not reached"),
        ([(2, 0.001), (3, 0)], "at most 20x"),
        ([], ""),
    ],
)
def test_the_ratio_of_times_is_interpolated_and_never_extrapolated(points, said):
    assert times_longer(curve(*points), curve((0.01, 0.3), (0.1, 0.01)), 0.01) == said


def test_time_spent_after_the_reference_reached_a_gap_does_not_count():
    assert times_longer(curve((0.1, 0.2), (1, 0)), curve((0.1, 0), (1, 0)), 0) == "10x"
