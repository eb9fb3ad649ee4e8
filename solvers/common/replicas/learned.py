"""`learned_search` for a problem with a learned update rule: on a GPU where that is faster, and otherwise on the CPU."""

from dataclasses import replace
from typing import Any

from greedyq.models.rule_checkpoint import shipped_rule
from greedyq.problems.graph import Graph
from greedyq.solvers.base import Answer, SkippedError, SolverContext
from greedyq.solvers.common import greedy
from greedyq.solvers.common.local_search import search_from


def solve(context: SolverContext[Graph]) -> Answer:
    """Search on the CPU. If an earlier step has searched already, continue from its answer."""
    earlier = context.start
    if earlier is None or earlier.solution is None:
        return _search(context, greedy.solve(context), "greedy")
    answer = _search(context, Answer(earlier.solution), str(earlier.settings.get("start", "learned")))
    return replace(answer, device=earlier.device)


def on_gpu(context: SolverContext[Graph]) -> Answer:
    raise SkippedError("there is no GPU")


def _search(context: SolverContext[Graph], built: Answer, start_name: str, **arguments: Any) -> Answer:
    model = context.options.rule or shipped_rule(context.problem.name)
    return replace(search_from(context, built, start_name, rule=model.rule, **arguments), model=model.name)
