"""Stands in for a GPU in a worker's child. As after a CUDA error, one graph makes every later call fail."""

from dataclasses import replace

from greedyq.service.jobs import execute
from greedyq.solvers.common import learned

FATAL_NODES = 13


def warm_up():
    solve_batch, errors = learned.solve_batch, []

    def on_gpu(contexts):
        errors.extend(context for context in contexts if context.instance.size == FATAL_NODES)
        if errors:
            raise RuntimeError("CUDA error: an illegal memory access was encountered")
        return solve_batch([replace(context, options=replace(context.options, device="cpu")) for context in contexts])

    learned.solve_batch, execute._device, execute.gpu_responds = on_gpu, "cuda", lambda: not errors
    return "cuda"
