import pytest

from greedyq.problems.registry import PROBLEMS
from greedyq.solvers.bench.race import Entrant, entrant, race
from greedyq.solvers.bench.suites import generated
from greedyq.solvers.results import Result

CUT = PROBLEMS["max_cut"]


def test_a_run_leaves_nothing_on_the_instance_for_the_next():
    (graph,) = generated(CUT, None, 30, 1, 0).instances.values()
    before = set(vars(graph))
    assert entrant(CUT, "greedy", [1]).solve(graph, 1, 0).objective > 0
    assert set(vars(graph)) == before


def test_an_interrupted_race_reports_only_whole_instances(tmp_path):
    objectives = iter([50.0, 80.0, 10.0])

    def solve(instance, time_limit, seed):
        if (objective := next(objectives, None)) is None:
            raise KeyboardInterrupt
        return Result("mine", "ok", 3 * time_limit, objective)

    with pytest.raises(KeyboardInterrupt):
        race(generated(CUT, None, 30, 2, 0), [Entrant(solve, [1, 2])], [0], tmp_path, {"1": 100, "2": 100})
    text = (tmp_path / "max_cut_race.md").read_text()
    assert "(stopped after 1)" in text
    assert "| 100.0000% (3) | 25.0000% (6) |" in text
