"""The registry entries of the solvers that several problems share."""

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


def quadratic_searches(problem: str) -> tuple[Solver, ...]:
    learned = "Tries max cut's search with its learned rule and single-flip annealing, and continues with the better."
    searches = Searches("qubo.search:learned_search", learned, REPLICAS.greedy)
    return searches_alone(problem, searches, "qubo.search:greedy_search")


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
