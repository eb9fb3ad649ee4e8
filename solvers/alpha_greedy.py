"""`alpha_greedy`: the policy's process and Held-Karp features with a hand-made rule, to show what learning adds."""

from collections.abc import Sequence

from greedyq.models.greedy import construct
from greedyq.models.scorer import Scores
from greedyq.problems.process import Observation
from greedyq.problems.tsp.cities import Cities
from greedyq.problems.tsp.features import ALPHA, MARGINS, USAGE
from greedyq.solvers.solver import Answer, Task

_SHARE = 0.04


def _rule(observations: Sequence[Observation]) -> list[Scores]:
    """Prefer joins that the 1-trees use, and then those whose ends have poor alternatives."""
    return [
        Scores(0.0, features[:, USAGE] - features[:, ALPHA] + 0.3 * features[:, MARGINS].sum(axis=1))
        for features in (observation.action_features for observation in observations)
    ]


def solve(task: Task[Cities]) -> Answer:
    process = task.problem.process(task.instance)
    finished = construct([process], _rule, _SHARE, task.deadline)
    return Answer(process.solution(), cut_short=not finished)
