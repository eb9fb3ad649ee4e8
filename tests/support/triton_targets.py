"""Compiles the GPU's kernels for the compute capability in its argument, and prints what each needs as JSON.

The replicas make their real launches, with a driver that only names the card, and each launch stops once its kernel is
compiled. This is a program of its own, because a process whose Triton interprets kernels cannot also compile them.
"""

import json
import re
import subprocess
import sys
import tempfile
from types import SimpleNamespace

import numpy as np
import triton
from triton.backends.compiler import GPUTarget

from greedyq.models.backends.fused.dense import DenseReplicas
from greedyq.models.backends.fused.sparse import OWNED, SHARED, SparseReplicas
from greedyq.models.update_rule import UpdateRule
from greedyq.problems.common.spins import cut_system, independent_set_system
from greedyq.problems.graph import Graph
from greedyq.problems.kernels.rng import seeded_state


def launch_all():
    """The sizes and counts differ in the ways for which Triton might compile a kernel again."""
    rule = UpdateRule.soft({}, (0, 0, 0))
    for size, count, sweeps in ((32, 16, 1), (45, 64, 7)):
        graph = Graph.of(size, np.column_stack([np.arange(size), np.roll(np.arange(size), 1)]))
        cut = cut_system(graph.adjacency, graph.weights)
        cover = independent_set_system(graph.adjacency, graph.node_weights)
        sparse = [SparseReplicas(system, rule, "cpu", shape) for system in (cut, cover) for shape in (OWNED, SHARED)]
        for replicas in (*sparse, DenseReplicas(cut, rule, "cpu")):
            replicas.resize(count)
            replicas.begin(sweeps)
            replicas.sweep(0, 1, sweeps, seeded_state(0))
            replicas.values()


def needs(program):
    with tempfile.NamedTemporaryFile() as binary:
        binary.write(program.asm["cubin"])
        binary.flush()
        usage = subprocess.check_output([triton.knobs.nvidia.cuobjdump.path, "-res-usage", binary.name], text=True)
    return {
        "name": program.name,
        "registers": 32 * program.metadata.num_warps * int(re.search(r"REG:(\d+)", usage)[1]),
        "spilled_bytes": int(re.search(r"STACK:(\d+)", usage)[1]),
        "shared_bytes": program.metadata.shared,
        "ptx": program.asm["ptx"],
    }


def compiled_for(capability):
    programs = {}

    def compile_only(kernel, grid):
        def launch(*arguments, **constants):
            program = kernel.warmup(*arguments, grid=grid, **constants)
            programs[program.hash] = program

        return launch

    driver = SimpleNamespace(
        get_current_device=lambda: capability,  # Triton keeps a cache for each device
        get_current_stream=lambda _: 0,
        get_current_target=lambda: GPUTarget("cuda", capability, 32),
    )
    triton.runtime.driver.set_active(driver)
    triton.JITFunction.__getitem__ = compile_only
    launch_all()
    return [needs(program) for program in programs.values()]


if __name__ == "__main__":
    print(json.dumps({capability: compiled_for(int(capability)) for capability in sys.argv[1:]}))
