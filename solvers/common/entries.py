"""The registry entries of the solvers that several problems share."""

from greedyq.solvers.base import Solver


def policy_and_searches(problem: str, policy_start: bool = True) -> tuple[Solver, ...]:
    """The three solvers that every problem has. For `policy_start`, see `Toolkit`."""
    return (
        Solver(
            problem,
            "learned",
            "common.learned:solve",
            "One greedy construction by the learned Q-function.",
            kind="policy",
        ),
        Solver(
            problem,
            "learned_search",
            "common.local_search:from_learned" if policy_start else "common.replicas.learned:solve",
            "`learned`, then local search until the limit or a proof."
            if policy_start
            else "`greedy`, then a search with a learned update rule until the limit or a proof.",
            kind="search",
        ),
        Solver(
            problem,
            "greedy_search",
            "common.local_search:from_greedy",
            "The same search from `greedy`." if policy_start else "The same search with annealing as its update rule.",
            kind="search",
            default=False,
        ),
    )


def prior_greedy(problem: str, name: str) -> Solver:
    description = "The heuristic that the policy corrects, on the same features. It shows what the learning adds."
    return Solver(problem, name, "common.prior_greedy:solve", description, default=False)


def dwave_annealing(problem: str) -> Solver:
    """The entry for `dwave`. The problem must define `solve` in `solvers/NAME/dwave.py`."""
    description = "The simulated annealing of dwave-samplers."
    return Solver(
        problem,
        "dwave",
        f"{problem}.dwave:solve",
        description,
        kind="library",
        default=False,
        requires="dwave.samplers",
    )
