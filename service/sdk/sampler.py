"""`greedyq.Sampler`, which needs the optional package dimod."""

from typing import Any

import dimod
import numpy as np

from greedyq.service.sdk.client import Client
from greedyq.service.sdk.solve import solve

_MAX_READS, _MAX_VALUES = 100, 10_000_000  # the limits of `keep`, and of `keep` times the number of variables
_OPTIONS = "time_limit", "work_limit", "deadline", "stop_at", "stop_gap", "threads", "seed", "model"


class Sampler(dimod.Sampler):
    """A dimod sampler that runs `learned_search`, in this process or through a `greedyq.Client`.

    It is an optimizer: its samples are the best distinct answers that it finds, and follow no distribution.
    """

    def __init__(self, client: Client | None = None) -> None:
        self._solve = solve if client is None else client.solve

    @property
    def parameters(self) -> dict[str, list[str]]:
        return {"num_reads": ["max_reads"], "initial_states": []} | {name: [] for name in _OPTIONS}

    @property
    def properties(self) -> dict[str, Any]:
        return {"max_reads": _MAX_READS}

    def sample(self, bqm: Any, num_reads: int | None = 1, initial_states: Any = None, **options: Any) -> Any:
        """Minimize a binary quadratic model.

        Args:
            bqm: A `dimod.BinaryQuadraticModel`, of either variable type.
            num_reads: The most samples to return, best first. They are distinct, and there are at most 100.
                None means one for each initial state, or else 1.
            initial_states: Samples in any of dimod's forms. The search starts from the one of lowest energy, and the
                first sample is at least as good.
            **options: `time_limit`, `work_limit`, `deadline`, `stop_at`, `stop_gap`, `threads`, `seed` and `model`,
                as for `greedyq.solve`. As is usual in dimod, any other is dropped with a warning.

        Returns:
            A `dimod.SampleSet`. Its `info` has `bound`, a proven lower bound on the energy or None, and `optimal`.
        """
        if not hasattr(bqm, "to_numpy_vectors"):
            raise TypeError(f"a {type(bqm).__name__} is not a binary quadratic model: see dimod.cqm_to_bqm")
        options = self.remove_unknown_kwargs(**options)
        if not bqm.num_variables:
            return dimod.SampleSet.from_samples([], bqm.vartype, energy=[], info={"bound": bqm.offset, "optimal": True})
        problem, low = ("ising", -1) if bqm.vartype is dimod.SPIN else ("qubo", 0)
        states = [] if initial_states is None else _ranked(bqm, initial_states, low)
        if states:
            options["initial_solution"] = states[0]
        if num_reads is None:
            num_reads = len(states) or 1
        if num_reads < 1:
            raise ValueError("num_reads must be at least 1, or None")
        keep = min(num_reads, _MAX_READS, max(1, _MAX_VALUES // bqm.num_variables))
        job = self._solve(bqm, problem, solvers=["learned_search"], keep=keep, **options)
        if not job.alternatives:
            raise RuntimeError(f"the job has no answer: {job.reason or job.status}")
        column = {variable: at for at, variable in enumerate(bqm.variables)}
        samples = np.full((len(job.alternatives), bqm.num_variables), low, np.int8)
        for sample, answer in zip(samples, job.alternatives, strict=True):
            sample[[column[variable] for variable in answer.solution]] = 1
        info = {"bound": job.bound, "optimal": job.optimal}
        return dimod.SampleSet.from_samples_bqm((samples, list(column)), bqm, info=info)


def _ranked(bqm: Any, samples_like: Any, low: int) -> list[list[Any]]:
    """Each sample's variables at 1, by rising energy. The samples may be of either variable type."""
    values, labels = dimod.as_samples(samples_like)
    if not len(values):
        return []
    if set(labels) != set(bqm.variables):
        raise ValueError("initial_states must have the same variables as the model")
    if not np.isin(values, (-1, 0, 1)).all():
        raise ValueError("initial_states must hold only 0 and 1, or -1 and 1")
    energies = bqm.energies((np.where(values > 0, 1, low), labels))
    return [[labels[at] for at in np.flatnonzero(row > 0)] for row in values[np.argsort(energies, kind="stable")]]
