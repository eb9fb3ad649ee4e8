"""The solvers `dwave` and `tabu` for QUBO and Ising models."""

import dimod
import numpy as np
from dwave.samplers import TabuSampler

from greedyq.problems.graph import Graph
from greedyq.problems.kernels.arrays import indices
from greedyq.solvers.base import Answer, SkippedError, SolverContext
from greedyq.solvers.common.dwave import anneal, graph_or_skip, quadratic_model

_TABU_SECONDS_PER_ITEM = 1e-6  # for each edge and node
_TABU_SECONDS_PER_PAIR = 3e-8  # the sampler builds and copies a dense matrix
_MAX_TABU_VARIABLES = 10_000  # with this many, each copy takes 800 MB


def solve(context: SolverContext[Graph]) -> Answer:
    return Answer(indices(np.flatnonzero(anneal(context, _model(graph_or_skip(context)), None))))


def tabu(context: SolverContext[Graph]) -> Answer:
    """One read of the multistart tabu search, with the library's own settings, for all the time."""
    graph = graph_or_skip(context, _TABU_SECONDS_PER_ITEM)
    if graph.size > _MAX_TABU_VARIABLES + 1:
        raise SkippedError(f"tabu search takes at most {_MAX_TABU_VARIABLES:,} variables")
    setup = _TABU_SECONDS_PER_PAIR * graph.size**2
    context.require(2 * setup, "a model of this size")
    model = _model(graph)
    milliseconds = max(1, int(1000 * (context.search_seconds - setup)))
    found = TabuSampler().sample(model, num_reads=1, timeout=milliseconds, seed=context.options.seed % 2**31)
    return Answer(indices([variable for variable, spin in found.first.sample.items() if spin > 0]))


def _model(graph: Graph) -> dimod.BQM:
    """The model without its anchor, whose many edges would make annealing start far too hot."""
    weights = graph.weights / (np.abs(graph.weights).max(initial=0.0) or 1.0)
    model = quadratic_model(np.zeros(graph.size), graph.edges, weights, "SPIN")
    model.fix_variable(graph.size - 1, -1)
    return model
