"""`dwave`: the simulated annealing of dwave-samplers, as a peer for cover and cut. It is offered if installed."""

import dimod
import numpy as np
from dwave.samplers import SimulatedAnnealingSampler

from greedyq.problems.graph import Graph
from greedyq.problems.kernels.arrays import Flags
from greedyq.problems.kernels.clock import now
from greedyq.solvers.base import SkippedError, SolverContext

_EDGE_SECONDS = 1e-5  # to build the model, and hand it over four times
_LEVELS = 1000  # of the temperature, at most


def graph_or_skip(context: SolverContext[Graph]) -> Graph:
    if context.options.work_limit is not None:
        raise SkippedError("dwave-samplers takes no work_limit")
    context.require(_EDGE_SECONDS * (context.instance.edge_count + context.instance.size), "a model of this size")
    return context.instance


def quadratic_model(linear: np.ndarray, edges: np.ndarray, couplings: np.ndarray, kind: str) -> dimod.BQM:
    return dimod.BQM.from_numpy_vectors(linear, (*edges.T, couplings), 0.0, kind)


def anneal(context: SolverContext[Graph], model: dimod.BQM, betas: tuple[float, float] | None) -> Flags:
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
