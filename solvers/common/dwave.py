"""`dwave`: the simulated annealing of dwave-samplers, an optional baseline for vertex cover and max cut."""

import dimod
import numpy as np
from dwave.samplers import SimulatedAnnealingSampler

from greedyq.problems.graph import Graph
from greedyq.problems.kernels.arrays import Flags
from greedyq.problems.kernels.clock import now
from greedyq.solvers.base import SkippedError, SolverContext

_SETUP_SECONDS_PER_ITEM = 1e-5  # for each edge and node: to build the model and pass it to the sampler four times
_MAX_TEMPERATURES = 1000  # in one annealing schedule


def graph_or_skip(context: SolverContext[Graph], seconds_per_item: float = _SETUP_SECONDS_PER_ITEM) -> Graph:
    if context.options.work_limit is not None:
        raise SkippedError("dwave-samplers takes no work_limit")
    items = context.instance.edge_count + context.instance.size
    context.require(seconds_per_item * items, "a model of this size")
    return context.instance


def quadratic_model(linear: np.ndarray, edges: np.ndarray, couplings: np.ndarray, kind: str) -> dimod.BQM:
    return dimod.BQM.from_numpy_vectors(linear, (*edges.T, couplings), 0.0, kind)


def anneal(context: SolverContext[Graph], model: dimod.BQM, betas: tuple[float, float] | None) -> Flags:
    """Anneal until the time limit, and return which variables are 1 in the sample of lowest energy.

    The sampler takes a number of sweeps and no time limit. So short runs measure its speed, and a last run is sized to
    fill the time that is left. `betas` is the range of inverse temperatures; with None the sampler chooses it.
    """
    deadline = now() + context.search_seconds
    if not model.linear.max() and not model.linear.min() and not any(model.quadratic.values()):
        return np.zeros(context.instance.size, np.bool_)
    samples: list[dimod.SampleSet] = []
    sweeps, spent = 10, 0.0
    while not samples or (now() + 2 * spent < deadline and not context.callback.stopped()):
        began, sweeps_per_beta = now(), -(-sweeps // _MAX_TEMPERATURES)
        found = SimulatedAnnealingSampler().sample(
            model,
            beta_range=betas,
            num_sweeps=sweeps // sweeps_per_beta * sweeps_per_beta,
            num_sweeps_per_beta=sweeps_per_beta,
            seed=(context.options.seed + len(samples)) % 2**31,
        )
        samples.append(found)
        betas, spent = tuple(found.info["beta_range"]), now() - began
        sampling = 1e-9 * found.info["timing"]["sampling_ns"]
        affordable = int(0.92 * (deadline - now() - (spent - sampling)) / sampling * sweeps)
        sweeps = max(1, affordable if affordable < 100 * sweeps else 10 * sweeps)
    best = min(samples, key=lambda found: found.record.energy[0])
    return best.record.sample[0][np.argsort(list(best.variables))] == 1
