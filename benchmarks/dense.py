"""Measures `learned_search` on dense QUBOs against `greedy_search` and tabu search, each on one core.

python benchmarks/dense.py
python benchmarks/dense.py --variables 5000 --seconds 3 10
"""

import argparse
from dataclasses import replace

import numpy as np

from greedyq.problems.common.quadratic import QuadraticModel
from greedyq.problems.kernels.arrays import indices
from greedyq.problems.registry import PROBLEMS
from greedyq.solvers.base import Options
from greedyq.solvers.comparison.run import compare

_SOLVERS = "learned_search", "greedy_search", "tabu"


def _model(size: int, seed: int) -> QuadraticModel:
    """Every term is an integer from -100 to 100, as in Palubeckis's instances."""
    rng = np.random.default_rng(seed)
    pairs = indices(np.column_stack(np.triu_indices(size, 1)))
    return QuadraticModel(pairs, rng.integers(-100, 101, len(pairs)) * 1.0, rng.integers(-100, 101, size) * 1.0)


def _run(name: str, model: QuadraticModel, solver: str, seconds: float) -> tuple[float, float]:
    options = Options(seconds, device="cpu", prove=False)
    (result,) = compare(PROBLEMS[name], replace(model), [solver], options).results
    return np.nan if result.objective is None else result.objective, result.seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--problem", choices=("qubo", "ising"), default="qubo")
    parser.add_argument("--variables", type=int, default=2000)
    parser.add_argument("--models", type=int, default=3)
    parser.add_argument("--seconds", type=float, nargs="+", default=[0.6, 1.0, 3.0])
    arguments = parser.parse_args()
    models = (_model(arguments.variables, seed) for seed in range(arguments.models))
    runs = np.array(
        [
            [[_run(arguments.problem, model, solver, limit) for limit in arguments.seconds] for solver in _SOLVERS]
            for model in models
        ]
    )
    objectives = runs[..., 0]
    gaps = 1 - objectives / np.nanmin(objectives, axis=(1, 2), keepdims=True)
    print("The mean gap to the best answer of any run, and the seconds taken:")
    for solver, own_gaps, seconds in zip(_SOLVERS, gaps.mean(0), runs[..., 1].mean(0), strict=True):
        cells = (f"{gap:.3%} ({taken:.2f})" for gap, taken in zip(own_gaps, seconds, strict=True))
        print(f"| `{solver}` | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
