"""The registry entries of the solvers that several problems share."""

from dataclasses import replace
from typing import NamedTuple

from greedyq.solvers.base import Solver


class Searches(NamedTuple):
    """How a problem runs `learned_search`, and what users are told of that solver and of `greedy_search`."""

    function: str  # as `Solver.function`
    learned: str
    greedy: str
    has_weights: bool = True  # whether `learned_search` has a learned part


NOTHING_LEARNED = Searches(
    "common.local_search:from_earlier",
    "`greedy`, then our best search until the limit or a proof. No learned part has paid for its time on this problem.",
    "The same as `learned_search`.",
    has_weights=False,
)
REPLICAS = Searches(
    "common.replicas.learned:solve",
    "`greedy`, then a search with a learned update rule until the limit or a proof.",
    "The same search with annealing as its update rule.",
)
REPLICAS_ON_GPU = "common.replicas.learned:on_gpu"
QUADRATIC_ON_GPU = "qubo.search:on_gpu"


def policy_and_searches(problem: str, searches: Searches) -> tuple[Solver, ...]:
    """The three solvers that a problem with a policy has."""
    description = "One greedy construction by the learned Q-function."
    return (
        Solver(problem, "learned", "common.learned:solve", description, kind="policy", learned=True),
        *searches_alone(problem, searches, "common.local_search:from_greedy"),
    )


def searches_alone(problem: str, searches: Searches, greedy_function: str) -> tuple[Solver, ...]:
    """`learned_search` and `greedy_search`, without a policy."""
    return (
        Solver(
            problem, "learned_search", searches.function, searches.learned, kind="search", learned=searches.has_weights
        ),
        Solver(problem, "greedy_search", greedy_function, searches.greedy, kind="search", default=False),
    )


def quadratic_solvers(problem: str) -> tuple[Solver, ...]:
    """What QUBO and the Ising model have in place of max cut's solvers, or besides them."""
    policy = "One greedy construction by max cut's learned Q-function, which was not trained on penalties."
    search = (
        "`single_flip`, then annealing by swaps that keep any constraints found among the penalties. Unless those "
        "bind, it also tries max cut's search with its learned rule, and single flips, and continues with the best."
    )
    searches = Searches("qubo.search:learned_search", search, REPLICAS.greedy)
    annealing = replace(dwave_annealing("qubo"), problem=problem)
    tabu = "The multistart tabu search of dwave-samplers."
    return (
        Solver(problem, "learned", "common.learned:solve", policy, kind="policy", default=False, learned=True),
        *searches_alone(problem, searches, "qubo.search:greedy_search"),
        annealing,
        replace(annealing, name="tabu", function="qubo.dwave:tabu", description=tabu),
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
