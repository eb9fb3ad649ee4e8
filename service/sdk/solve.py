"""`greedyq.solve`."""

from typing import Any, Unpack

from greedyq.service.schemas.responses import Job
from greedyq.service.sdk.request import Options, Request


def solve(graph: Any, problem: str, **options: Unpack[Options]) -> Job:
    """Solve in this process, and compare the solvers. Raises InputError, which names the cause.

    `graph` is a NetworkX graph, a PyTorch Geometric `Data`, a SciPy sparse matrix, a NumPy array, a pandas table, a
    list of edges, a dict as in a JSON request, a path, or a file's bytes. Its labels come back as they were given.
    """
    from greedyq.service.sdk.local import LocalJob  # loads the solvers

    job = LocalJob(Request.of(graph, problem, options))
    try:
        return job.wait()
    except KeyboardInterrupt:
        job.cancel()
        raise
