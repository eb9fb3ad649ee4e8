import re

import numpy as np
import pytest

from greedyq.problems.registry import PROBLEMS
from greedyq.solvers.base import Options, SolverContext
from greedyq.solvers.common import cp_sat


@pytest.mark.parametrize("threads", range(2, 9))
def test_cp_sat_runs_its_strongest_relaxation_and_no_strategy_twice(monkeypatch, threads):
    monkeypatch.setattr(cp_sat, "usable_cores", lambda: 1)
    problem = PROBLEMS["vertex_cover"]
    graph = problem.classic(np.random.default_rng(0), 200)
    model = cp_sat.new_model(graph.size)
    cp_sat.add_clauses(model, np.concatenate([graph.edges, graph.edges[:, ::-1] * 7 % graph.size]).tolist())
    model.proto.objective.vars.extend(range(graph.size))
    model.proto.objective.coeffs.extend([1] * graph.size)

    solver, log = cp_sat._solver(SolverContext(problem, graph, Options(60, threads=threads)), 1, 0), []
    solver.parameters.log_search_progress = solver.parameters.stop_after_first_solution = True
    solver.log_callback = log.append
    solver.solve(model)
    count, names = re.search(r"(\d) full problem subsolvers?: \[(.*)\]", "\n".join(log)).groups()
    assert "max_lp" in names.split(", ")
    assert len(names.split(", ")) == int(count)
