"""Measures the policy's gain over `greedy` and over the prior that its network corrects, on unseen instances.

python benchmarks/learning.py
"""

import numpy as np

from greedyq.problems.registry import TRAINED
from greedyq.solvers.base import Options
from greedyq.solvers.comparison.run import compare
from greedyq.solvers.registry import solvers_for


def main() -> None:
    print("| Problem | Nodes | Instances | Gain over `greedy` | Gain over the uncorrected rule |")
    for problem in TRAINED.values():
        (prior,) = (
            name for name, solver in solvers_for(problem.name).items() if solver.function == "common.prior_greedy:solve"
        )
        rng, sign = np.random.default_rng(2026), 1 if problem.sense == "min" else -1
        for size, per_family in ((100, 40), (1000, 6)):
            instances = [
                problem.generate(rng, f, size) for f in dict.fromkeys(problem.families) for _ in range(per_family)
            ]
            runs = (
                compare(problem, i, ["learned", "greedy", prior], Options(600, prove=False)).results for i in instances
            )
            objectives = np.array([[result.objective for result in results] for results in runs], float)
            gains = 100 * sign * (1 - objectives[:, :1] / objectives[:, 1:])
            cells = (f"{gain.mean():+.2f}% ± {1.96 * gain.std() / len(gain) ** 0.5:.2f}" for gain in gains.T)
            print(f"| {problem.name} | {size} | {len(instances)} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
