import numpy as np
import pytest

import greedyq


@pytest.mark.parametrize("seed", range(3))
def test_a_model_of_penalties_is_solved_to_optimality(seed):
    """Every pair has a penalty, so only sets of a few variables are worth enumerating."""
    rng = np.random.default_rng(seed)
    matrix = np.triu(rng.integers(2, 201, (100, 100)), 1) - np.diag(rng.integers(0, 64, 100))

    def lowest_energy(changes, first):
        gaining = (at for at in range(first, 100) if changes[at] < 0)
        return min((changes[at] + lowest_energy(changes + matrix[at], at + 1) for at in gaining), default=0)

    job = greedyq.solve(matrix, "qubo", solvers=["learned_search"], work_limit=100_000)
    assert job.objective == lowest_energy(matrix.diagonal(), 0)


def test_a_huge_penalty_does_not_hide_the_other_terms():
    job = greedyq.solve({(0, 0): -1, (1, 1): -2, (2, 2): 1e30, (0, 1): 1e30, (1, 2): -5}, "qubo")
    assert (job.solution, job.objective, job.optimal) == ([1], -2, True)
    assert all(result.objective <= 0 for result in job.results if result.objective is not None)


def test_no_proof_is_claimed_where_rounding_hides_a_term():
    job = greedyq.solve({(0, 0): -1e20, (1, 1): -1e20, (0, 1): 1e20, (1, 2): -1}, "qubo", offset=1e20, time_limit=0.05)
    assert job.bound <= -1
    assert job.objective == -1 or not job.optimal


@pytest.mark.parametrize("problem", ["qubo", "ising"])
def test_each_dwave_sampler_solves_the_asked_model(problem):
    matrix = np.triu(np.random.default_rng(0).integers(-9, 10, (8, 8)))
    job = greedyq.solve(matrix, problem, solvers=["learned_search", "dwave", "tabu"], include=[0], exclude=[1])
    assert [result.gap for result in job.results] == [0, 0, 0]
