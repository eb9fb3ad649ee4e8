"""Tune the annealing schedule of `greedy_search`, with the graphs, the fitness and the optimizer that train the rule.

It starts from the values in the problem's `search.py`, and prints the new values to put there.
"""

import argparse
import tempfile
from pathlib import Path

from greedyq.models.rule_checkpoint import SHIPPED_RULES
from greedyq.models.training.search.evolution import evolve
from greedyq.models.training.search.fitness import mean_gaps
from greedyq.models.update_rule import ANNEALING
from greedyq.solvers.training.search_rule import config_for, generated_systems, search_of, validation_trials


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("problem", choices=list(SHIPPED_RULES))
    parser.add_argument("--steps", type=int)
    options = parser.parse_args()

    config, before = config_for(options.problem, steps=options.steps), search_of(options.problem).annealing
    with tempfile.TemporaryDirectory() as folder:
        tuned, _ = evolve(
            before, generated_systems(config, config.graphs, b"training"), config, Path(folder, "snapshot")
        )
    for name, weights in (*zip(ANNEALING, tuned.coefficients, strict=True), ("node weights", tuned.node_weights)):
        print(name, tuple(round(weight, 3) for weight in weights.tolist()))
    trials = validation_trials(generated_systems(config, config.graphs, b"validation"), config)
    print("Mean gaps to the better of the two:", mean_gaps({"before": before, "tuned": tuned}, trials))


if __name__ == "__main__":
    main()
