"""What `greedyq train --search` needs of a search."""

from abc import abstractmethod
from typing import Any, ClassVar

from greedyq.models.update_rule import UpdateRule
from greedyq.problems.base import InstanceT
from greedyq.problems.common.spins import SpinSystem
from greedyq.solvers.base import Search


class RuleSearch(Search[InstanceT]):
    """A search whose constructor takes an update rule as `rule`. Its problem is a `GeneratedProblem`."""

    annealing: ClassVar[UpdateRule]  # tuned by `benchmarks/tune_annealing.py`
    first_guess: ClassVar[UpdateRule]  # the learned rule's weights before training
    dense_first_guess: ClassVar[UpdateRule | None] = None  # likewise for `UpdateRule.dense`, if it can use one
    long_run_share: ClassVar[float] = 0.0  # the further generations for long runs, relative to the main ones
    families: ClassVar[tuple[str, ...]]  # of the generated graphs that both are tuned on; a repeated one counts twice
    training: ClassVar[dict[str, Any]] = {}  # the fields of `SearchConfig` whose defaults it overrides

    @classmethod
    @abstractmethod
    def system_of(cls, instance: InstanceT) -> SpinSystem | None:
        """The system that the rule would run on after the reductions, or None if it would not run."""
