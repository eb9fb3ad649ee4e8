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
        return {"num_reads": ["max_reads"]} | {name: [] for name in _OPTIONS}

    @property
    def properties(self) -> dict[str, Any]:
        return {"max_reads": _MAX_READS}

    def sample(self, bqm: Any, num_reads: int = 1, **options: Any) -> Any:
        """Minimize a binary quadratic model.

        Args:
            bqm: A `dimod.BinaryQuadraticModel`, of either variable type.
            num_reads: The most samples to return, best first. They are distinct, and there are at most 100.
            **options: `time_limit`, `work_limit`, `deadline`, `stop_at`, `stop_gap`, `threads`, `seed` and `model`,
                as for `greedyq.solve`. As is usual in dimod, any other is dropped with a warning.

        Returns:
            A `dimod.SampleSet`. Its `info` has `bound`, a proven lower bound on the energy or None, and `optimal`.
        """
        options = self.remove_unknown_kwargs(**options)
        if not bqm.num_variables:
            return dimod.SampleSet.from_samples([], bqm.vartype, energy=[], info={"bound": bqm.offset, "optimal": True})
        problem, low = ("ising", -1) if bqm.vartype is dimod.SPIN else ("qubo", 0)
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
