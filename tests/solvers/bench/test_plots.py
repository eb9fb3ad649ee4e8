from greedyq.solvers.bench.plots import early_standings
from greedyq.solvers.results import Result
from support.solvers import comparison


def test_early_standings_use_the_final_ortools_result_when_its_trace_runs_out():
    found = comparison(a=10.0, ortools=Result("ortools", "ok", 9.0, 11.0, trace=[(1.0, 20.0), (2.0, 11.0)]))
    assert [(row.mean_seconds, row.mean_ratio) for row in early_standings([found])] == [
        (1, 2),
        (2, 1.1),
        (9, 1.1),
        (9, 1.1),
    ]
