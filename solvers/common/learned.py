"""`learned`: the policy alone, on one instance or on a batch."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from greedyq.models.checkpoint import Checkpoint, shipped
from greedyq.models.decoding import Episode, PickRule, construct_each
from greedyq.models.device import Device
from greedyq.models.policy import Policy
from greedyq.models.scorer import Scorer
from greedyq.problems.kernels.clock import now
from greedyq.solvers.base import Answer, SolverContext
from greedyq.solvers.common import greedy

# The first pass must be expected to end within this many times the time limit. Under a very short limit, the fixed
# overrun that `cutoff` allows would otherwise let it use up the time of the search that follows.
_MAX_FIRST_PASS_LIMITS = 3
_FELL_BACK = {"fallback": "the GPU was out of memory, so the CPU scored some passes"}


@lru_cache(maxsize=16)
def policy_for(problem: str, device: Device, model: Checkpoint | None = None) -> Policy:
    return Policy(model or shipped(problem), device)


def solve(context: SolverContext[Any]) -> Answer:
    return solve_batch([context])[0]


def solve_batch(contexts: Sequence[SolverContext[Any]]) -> list[Answer]:
    """Solve instances of one problem that share a model and a device.

    Each pass of the network scores all the unfinished instances at once. Each instance keeps its own deadline.
    """
    policy = policy_for(contexts[0].problem.name, contexts[0].options.device, contexts[0].options.model)
    answers = decode(contexts, policy.scorer, policy.pick_rule, policy.version, policy.relative_cost, policy.name)
    return [
        replace(answer, device=policy.device) if answer.model and "fallback" not in answer.settings else answer
        for answer in answers
    ]


def decode(
    contexts: Sequence[SolverContext[Any]],
    scorer: Scorer,
    pick_rule: PickRule,
    version: int | None = None,
    relative_cost: float = 1.0,
    model: str | None = None,
) -> list[Answer]:
    """Build a solution for each context by greedy decoding with `scorer`.

    If the first pass is not expected to end in time, the greedy heuristic builds the whole solution. `version` selects
    the observation spec, and `relative_cost` multiplies the problem's time estimate for a pass. An answer names
    `model` only if the scorer chose at least one of its moves.
    """
    runs = {}
    for index, context in enumerate(contexts):
        if environment := greedy.begin(context):
            environment.version = version
            latest = min(context.cutoff, context.started + _MAX_FIRST_PASS_LIMITS * context.options.time_limit)
            affordable = now() + relative_cost * context.problem.time_estimate(context.instance).policy_pass < latest
            runs[index] = Episode(
                environment,
                context.deadline if affordable else 0.0,
                greedy.finish_by(context),
                context.callback.stopped,
            )
    ends = dict(zip(runs, construct_each(list(runs.values()), scorer, pick_rule), strict=True))
    return [
        Answer(
            runs[index].environment.solution(),
            cut_short=not ends[index].by_policy,
            settings={
                "share": pick_rule.share,
                "batch": len(contexts),
                **(_FELL_BACK if ends[index].fell_back else {}),
            },
            model=model if ends[index].policy_moved else None,
            seconds=ends[index].time - context.started if len(contexts) > 1 else None,
        )
        if index in runs
        else context.unsolved()
        for index, context in enumerate(contexts)
    ]
