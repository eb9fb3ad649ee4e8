"""The search for QUBO and Ising models.

Max cut's search sets each node's temperature by the size of its edges. Under large penalties those nearly cancel, and
the differences that matter are far smaller. Plain annealing is then better, and better still are moves that keep the
constraints, where those can be found. So each gets a short trial, and the best gets the rest of the time.
"""

from collections.abc import Callable, Iterator
from functools import partial

from greedyq.models.update_rule import UpdateRule
from greedyq.problems.answers import membership
from greedyq.problems.graph import Graph
from greedyq.problems.kernels.arrays import Indices
from greedyq.solvers.base import Answer, Search, SolverContext, load
from greedyq.solvers.budget import Budget
from greedyq.solvers.common.local_search import search_from
from greedyq.solvers.common.replicas import learned
from greedyq.solvers.common.replicas.search import AnnealerFactory
from greedyq.solvers.common.stages import StagedSearch
from greedyq.solvers.qubo.annealing import Annealing
from greedyq.solvers.qubo.penalties.assignment import cheapest_assignment
from greedyq.solvers.qubo.penalties.model import PenaltyModel, penalty_model
from greedyq.solvers.qubo.penalties.search import ChainAnnealing
from greedyq.solvers.registry import TOOLKITS, solvers_for

_PATH = "qubo.search:QuboSearch"
_TRIAL_SHARE = 0.12  # of the budget, for each search
_MIN_WORK_PER_EDGE = 1.0  # with a smaller budget, a trial would be over before it had set up
_PENALTY_WORK_PER_EDGE = 0.15  # to find the penalties and take them out
_MAX_PENALTY_SHARE = 0.5  # of the budget, for that
_START = "single_flip"


def learned_search(context: SolverContext[Graph]) -> Answer:
    return learned.solve(context, _PATH, _START)


def on_gpu(context: SolverContext[Graph]) -> Answer:
    return learned.on_gpu(context, _PATH, _START)


def greedy_search(context: SolverContext[Graph]) -> Answer:
    return search_from(context, solvers_for("max_cut")[_START].load()(context), _START, _PATH)


class QuboSearch(StagedSearch[Graph]):
    method = "annealing by swaps that keep the constraints, by replicas of the cut, or by single flips"
    overhead = 1.0, 0.5

    def __init__(
        self,
        graph: Graph,
        start: Indices,
        seed: int,
        budget: Budget,
        rule: UpdateRule | None = None,
        make_annealer: AnnealerFactory | None = None,
    ) -> None:
        super().__init__(graph, start, seed, budget)
        self._rule = rule
        self._make_annealer = make_annealer
        self._start = start  # for the replicas, which in their trial must not build on another search's answer
        self._chain_search: ChainAnnealing | None = None

    def value(self, solution: Indices) -> float:
        sides = membership(self.instance.size, solution).take(self.instance.edges)
        return float((self.instance.weights * (sides[:, 0] != sides[:, 1])).sum())

    def candidates(self) -> Iterator[Indices]:
        yield from super().candidates()
        if self._chain_search is not None:
            yield from self._chain_search.candidates()

    def steps(self) -> Iterator[bool]:
        edges = self.instance.edge_count
        trials: dict[Callable[[Budget], Search[Graph]], float] = {}
        model = None
        if _PENALTY_WORK_PER_EDGE * edges < _MAX_PENALTY_SHARE * self.budget.expected_work:
            model = penalty_model(self.instance, self._start)
        if model is not None:
            self.budget.work += _PENALTY_WORK_PER_EDGE * edges
            if (assignment := cheapest_assignment(model)) is not None:
                yield self.take(model.lift(assignment))
            chains = partial(self._chains, model)
            trials[chains] = yield from self.stage(chains, _TRIAL_SHARE)
        is_brief = self.budget.expected_work < _MIN_WORK_PER_EDGE * edges
        if not is_brief and not self._binds(model):
            for search in (self._replicas, self._annealing):
                trials[search] = yield from self.stage(search, _TRIAL_SHARE)
        self.seed += len(trials)
        self._start = self.best()
        # Annealing starts from the best answer so far, so it wins only by improving on that.
        yield from self.stage(max(trials, key=trials.__getitem__, default=self._replicas), 1)

    def _binds(self, model: PenaltyModel | None) -> bool:
        if model is None or self._chain_search is None:
            return False
        return model.binds(self._chain_search.hot)

    def _chains(self, model: PenaltyModel, budget: Budget) -> Search[Graph]:
        self._chain_search = ChainAnnealing(model, self.best(), self.seed, budget)
        return self._chain_search

    def _replicas(self, budget: Budget) -> Search[Graph]:
        search = load(TOOLKITS["max_cut"].search)
        return search(self.instance, self._start, self.seed, budget, self._rule, self._make_annealer)

    def _annealing(self, budget: Budget) -> Search[Graph]:
        return Annealing(self.instance, self.best(), self.seed, budget)
