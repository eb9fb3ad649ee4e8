"""`dwave`: the simulated annealing of dwave-samplers, as a peer for cover and cut. It is offered if installed."""

import dimod
import numpy as np
from dwave.samplers import SimulatedAnnealingSampler

from greedyq.problems.graph import Graph
from greedyq.problems.kernels.arrays import Flags, indices
from greedyq.problems.kernels.clock import now
from greedyq.solvers.base import Answer, SkippedError, SolverContext

_EDGE_SECONDS = 1e-5  # to build the model, and hand it over four times
_LEVELS = 1000  # of the temperature, at most


def cut(context: SolverContext[Graph]) -> Answer:
    graph = _admitted(context)
    weights = graph.weights / (np.abs(graph.weights).max(initial=0.0) or 1.0)
    side = _anneal(context, _model(np.zeros(graph.size), graph.edges, weights, "SPIN"), None)
    return Answer(indices(np.flatnonzero(side)))


def cover(context: SolverContext[Graph]) -> Answer:
    """A variable is 1 for a node left out. Two such neighbours cost a little more than the lighter one saves."""
    graph = _admitted(context)
    weights, loops = graph.node_weights / (graph.node_weights.mean() or 1.0), graph.edges[:, 0] == graph.edges[:, 1]
    linear, edges = -weights, graph.edges[~loops]
    linear[graph.edges[loops, 0]] = 1.0
    betas = 2.0, 60.0 if np.ptp(weights) else 12.0
    out = _anneal(context, _model(linear, edges, 1.1 * weights[edges].min(axis=1), "BINARY"), betas)
    bare = graph.edges[out[graph.edges].all(axis=1)]
    out[bare[np.arange(len(bare)), weights[bare].argmin(axis=1)]] = False
    return Answer(indices(np.flatnonzero(~out)))


def _admitted(context: SolverContext[Graph]) -> Graph:
    if context.options.work_limit is not None:
        raise SkippedError("dwave-samplers takes no work_limit")
    context.require(_EDGE_SECONDS * (context.instance.edge_count + context.instance.size), "a model of this size")
    return context.instance


def _model(linear: np.ndarray, edges: np.ndarray, couplings: np.ndarray, kind: str) -> dimod.BQM:
    return dimod.BQM.from_numpy_vectors(linear, (*edges.T, couplings), 0.0, kind)


def _anneal(context: SolverContext[Graph], model: dimod.BQM, betas: tuple[float, float] | None) -> Flags:
    """It takes sweeps and not seconds, so short runs measure its pace, and a last one takes the time that is left."""
    deadline = now() + context.search_seconds
    if not model.linear.max() and not model.linear.min() and not any(model.quadratic.values()):
        return np.zeros(context.instance.size, np.bool_)
    samples: list[dimod.SampleSet] = []
    sweeps, spent = 10, 0.0
    while not samples or (now() + 2 * spent < deadline and not context.callback.stopped()):
        began, stride = now(), -(-sweeps // _LEVELS)
        found = SimulatedAnnealingSampler().sample(
            model,
            beta_range=betas,
            num_sweeps=sweeps // stride * stride,
            num_sweeps_per_beta=stride,
            seed=(context.options.seed + len(samples)) % 2**31,
        )
        samples.append(found)
        betas, spent = tuple(found.info["beta_range"]), now() - began
        sampling = 1e-9 * found.info["timing"]["sampling_ns"]
        affordable = int(0.92 * (deadline - now() - (spent - sampling)) / sampling * sweeps)
        sweeps = max(1, affordable if affordable < 100 * sweeps else 10 * sweeps)
    best = min(samples, key=lambda found: found.record.energy[0])
    return best.record.sample[0][np.argsort(list(best.variables))] == 1
