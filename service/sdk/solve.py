"""`greedyq.solve`."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal

from greedyq.problems.errors import warn_caller
from greedyq.service.schemas.job import Job
from greedyq.service.sdk.keywords import check_names, with_own_options
from greedyq.service.sdk.request import Request


@with_own_options
def solve(
    graph: Any,
    problem: str,
    *,
    solvers: Sequence[str] | None = None,
    time_limit: float | None = None,
    deadline: float | None = None,
    stop_at: float | None = None,
    stop_gap: float | None = None,
    keep: int | None = None,
    threads: int | None = None,
    work_limit: int | None = None,
    seed: int | None = None,
    initial_solution: Iterable[Any] | None = None,
    solutions: Literal["best", "all"] | None = None,
    model: str | None = None,
    explain: bool | None = None,
    draw: bool | None = None,
    format: str | None = None,
    header: bool | None = None,
    decimal: Literal["point", "comma"] | None = None,
    sheet: str | None = None,
    metric: Literal["euclidean", "manhattan", "haversine"] | None = None,
    source: str | None = None,
    target: str | None = None,
    weight: str | None = None,
    node_weight: str | None = None,
    label: str | None = None,
    x: str | None = None,
    y: str | None = None,
    z: str | None = None,
    latitude: str | None = None,
    longitude: str | None = None,
    set: str | None = None,
    element: str | None = None,
    value: str | None = None,
    demand: str | None = None,
    earliest: str | None = None,
    latest: str | None = None,
    service_time: str | None = None,
    sets_in: Literal["rows", "columns"] | None = None,
    directed: bool | None = None,
    **options: Any,
) -> Job:
    """Solve a problem in this process with several solvers, and compare their answers.

    An option that is None takes its default. The options from `format` on say how to read a file or a table, and are
    needed only where its content does not settle that.

    Args:
        graph: A path, a file's bytes, a graph of NetworkX, igraph or rustworkx, a PyTorch Geometric `Data`, a SciPy
            sparse matrix, a NumPy array, a table of pandas, Polars or Arrow, a list of edges or of dicts, a dict of
            neighbours, points or sets, or a dict like the `graph` of a JSON request. Node labels may be anything
            hashable, and come back as they were given.
            For "qubo" and "ising" also a dimod model or a dict of terms, and for "ising" a pair of h and J.
        problem: Its name, such as "vertex_cover", "max_cut" or "tsp". The error for an unknown name lists them all.
        solvers: The names of the solvers to run, such as ["learned_search", "ortools"]. Default: `learned`,
            `learned_search`, OR-Tools and the problem's other baselines.
        time_limit: Seconds for each solver. Default: 1, or what a search needs on a very large instance. With a
            `deadline` it is the solver's share of that, and otherwise with a `work_limit` it is at least 60 plus
            10 for each million work units.
        deadline: Seconds for the whole job, bound included, from when the graph is read and the solvers are loaded.
            The solvers share them, and `learned_search` gets the first and largest part.
        stop_at: Ends the job once an answer's objective is at least this good.
        stop_gap: Ends the job once an answer is within this fraction of the proven bound. 0.01 means 1%.
            0 spends most of the time on a proof.
        keep: Adds `job.alternatives`: up to this many distinct answers, best first. At most 100.
        threads: The cores for each search, and for each baseline that can use several. Default: all that this
            process may use, but 1 with a `work_limit` or on a server.
        work_limit: Ends each search after this many work units, of about a microsecond each. With the same
            seed the answer then repeats, however busy the machine is.
        seed: For the searches and OR-Tools. Default: 0.
        initial_solution: A feasible solution, like `job.solution`. The searches and OR-Tools start from it unless
            their own start is better.
        solutions: "all" returns each solver's solution in `job.results`. Default: "best", which returns only one.
        model: The path of a checkpoint from `greedyq train`, which one of `solvers` must use. Default: the
            shipped models.
        explain: True adds `job.explanation`, the policy's construction step by step, for up to 200 nodes.
        draw: True adds `job.drawing`, with a position for each node.
        format: The file's format, such as "tsplib", "dimacs", "gset", "csv", "edge_list", "points" or "matrix".
            Default: detected from the content.
        header: Whether a table's first row names its columns.
        decimal: A table's decimal mark: "point" or "comma".
        sheet: The name of the sheet to read from a workbook.
        metric: The distance between points. Default: "euclidean", or for latitude and longitude "haversine",
            which is in kilometres.
        source: The column with each edge's first node.
        target: The column with each edge's second node.
        weight: The column or attribute with the edge weights or the sets' costs, or "none" for no weights.
        node_weight: The attribute with the node weights.
        label: The column or attribute that names the nodes.
        x: The column or attribute with each point's x coordinate.
        y: The column or attribute with each point's y coordinate.
        z: The column or attribute with each point's z coordinate, for points in three dimensions.
        latitude: The column or attribute with each place's latitude, in degrees.
        longitude: The column or attribute with each place's longitude, in degrees.
        set: The column that names the sets.
        element: The column with the sets' elements.
        value: Maximum coverage only. The column with the elements' values.
        demand: For a fleet, the column with each stop's load.
        earliest: For a fleet, the column with the start of each stop's window.
        latest: For a fleet, the column with the end of each stop's window.
        service_time: For a fleet, the column with the time spent at each stop.
        sets_in: Whether the sets of a table of 0 and 1 are its "rows" or its "columns".
        directed: Whether each edge runs one way. Default: True if the input says so, or if a table's two ways differ.
        **options: Any other keyword raises InputError.

    Returns:
        The finished job. `job.solution`, `job.objective` and `job.optimal` describe the best answer, `job.bound` is
        the best proven bound, and `job.results` has a row for each solver. `print(job)` shows them as a table.

    Raises:
        InputError: The graph or an option is not valid. The message names the cause.

    Warns:
        InputWarning: For each of `job.warnings`. `job.input.example` says how the first row was read.
    """
    check_names(options, solve)
    options |= {name: value for name, value in locals().items() if name not in ("graph", "problem", "options")}

    from greedyq.service.sdk.local import LocalJob  # imported late, because it loads numba and the solvers

    job = LocalJob(Request.of(graph, problem, options))
    try:
        finished = job.wait()
    except KeyboardInterrupt:
        job.cancel()
        raise
    warn_caller(finished.warnings)
    return finished
