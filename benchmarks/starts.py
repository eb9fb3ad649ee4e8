"""Measures the gain of `learned_search` over `greedy_search`, where only their starts differ, at three time limits.

python benchmarks/starts.py
"""

import numpy as np
from scipy.stats import sem, t

from greedyq.problems.registry import PROBLEMS
from greedyq.solvers.base import Options
from greedyq.solvers.comparison.run import compare
from greedyq.solvers.registry import TOOLKITS
from greedyq.solvers.warm import warm_up_problem

_SOLVERS = "learned_search", "greedy_search"
_COUNTS = {0.01: 40, 0.1: 20, 1.0: 5}  # time limit in seconds -> number of instances


def main() -> None:
    print(f"| Problem | Nodes | {' | '.join(f'{limit:g} s' for limit in _COUNTS)} |")
    for problem in (one for one in PROBLEMS.values() if TOOLKITS[one.name].policy_start):
        warm_up_problem(problem, _SOLVERS, "cpu")
        for size in (300, 3000):
            rng, cells = np.random.default_rng(2026), []
            for limit, count in _COUNTS.items():
                runs = [
                    compare(problem, problem.classic(rng, size), _SOLVERS, Options(limit, prove=False))
                    for _ in range(count)
                ]
                learned, greedy = np.array([[result.objective for result in run.results] for run in runs], float).T
                gains = 100 * problem.sign * (1 - learned / greedy)
                cells.append(f"{gains.mean():+.2f}% ± {t.ppf(0.975, count - 1) * sem(gains):.2f}")
            print(f"| {problem.name} | {size} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
