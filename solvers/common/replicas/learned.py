"""`learned_search` for a problem with a learned update rule: on a GPU where that is faster, and else on the CPU.

It has two steps. `on_gpu` runs on the `policy` queue. `solve` then continues from its answer with the time that is
left, which is nearly all of it if the GPU was not used.
"""

import logging
from dataclasses import replace
from importlib.util import find_spec
from typing import Any

from greedyq.models.device import resolve_device
from greedyq.models.rule_checkpoint import shipped_rule
from greedyq.problems.graph import Graph
from greedyq.solvers.base import Answer, SkippedError, SolverContext
from greedyq.solvers.common.local_search import name_of_start, search_from
from greedyq.solvers.common.replicas import gpu
from greedyq.solvers.registry import solvers_for
from greedyq.solvers.types import Settings

logger = logging.getLogger(__name__)

# The CPU's step repeats the set-up if the GPU turns out to be slower, so the time limit must be this many set-ups.
_MIN_SETUPS = 5
_GPU_SETTINGS = "replicas", "fallback"  # what the first step passes on to the solver's result


def solve(context: SolverContext[Graph], search_path: str | None = None, start: str = "greedy") -> Answer:
    """Search on the CPU, from the answer of the solver `start`, or of an earlier step that has searched already."""
    earlier = context.start
    if earlier is None or earlier.solution is None:
        return _search(context, _built_by(start, context), start, search_path=search_path)
    answer = _search(context, Answer(earlier.solution), name_of_start(earlier), search_path=search_path)
    passed_on = {name: earlier.settings[name] for name in _GPU_SETTINGS if name in earlier.settings}
    return replace(answer, device=earlier.device, settings=answer.settings | passed_on)


def on_gpu(context: SolverContext[Graph], search_path: str | None = None, start: str = "greedy") -> Answer:
    """Search on the GPU, or raise SkippedError if there is none or the CPU would be faster."""
    options = context.options
    if options.device == "cpu" or find_spec("torch") is None:
        raise SkippedError("there is no GPU")
    if reason := gpu.obstacle(context.instance.size, options):
        raise SkippedError(reason)
    context.require(_MIN_SETUPS * context.problem.time_estimate(context.instance).setup, "a search on the GPU")
    if options.device == "auto" and resolve_device("auto") == "cpu":
        raise SkippedError("there is no GPU")
    if fault := gpu.fault("cuda"):
        raise SkippedError(fault)
    return on_device(context, "cuda", search_path, start)


def on_device(
    context: SolverContext[Graph],
    device: str,
    search_path: str | None = None,
    start: str = "greedy",
    even_if_slower: bool = False,
) -> Answer:
    """Search with replicas on a torch device. If the device fails, return the best solution so far."""
    maker = gpu.ReplicaMaker(device, context.options.threads, even_if_slower)
    built = _built_by(start, context)
    try:
        answer = _search(context, built, start, search_path=search_path, make_annealer=maker)
    except SkippedError:
        raise
    except Exception as error:
        logger.exception("the search on the GPU failed, so the CPU continues it")
        fallback = f"the GPU failed with {type(error).__name__}, so the CPU continued the search"
        settings: Settings = {"start": start, "fallback": fallback}
        answer = Answer(built.solution if context.incumbent is None else context.incumbent, settings=settings)
    if not maker.count:
        return answer
    return replace(answer, device=device, settings=answer.settings | {"replicas": maker.count})


def _built_by(solver: str, context: SolverContext[Graph]) -> Answer:
    return solvers_for(context.problem.name)[solver].load()(context)


def _search(context: SolverContext[Graph], built: Answer, start_name: str, **arguments: Any) -> Answer:
    model = context.options.rule or shipped_rule(context.problem.name)
    return search_from(context, built, start_name, model=model.name, rule=model.rule, **arguments)
