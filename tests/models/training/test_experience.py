from dataclasses import replace

import numpy as np

from greedyq.models.decoding import prior_scores
from greedyq.models.scorer import Scores
from greedyq.problems.vertex_cover.features import TAKE
from support.training import SMALL, transitions


def test_an_n_step_return_spans_n_greedy_moves():
    def counting(states):
        """Values a state at 1e6 for each node, so a return shows how many nodes were left."""
        return [Scores(1e6 * len(state.node_scale), -state.action_error_logit) for state in states]

    for state, _, trial in transitions(replace(SMALL, n_step=3), counting, 60):
        assert round(trial.n_step_return / 1e6) == max(0, len(state.node_scale) - 3)
        assert np.round(trial.returns / 1e6).tolist() == [len(state.node_scale) - 1] * 2
        assert trial.actions[0] == state.action_error_logit.argmin()


def test_the_labels_come_from_the_teacher():
    def take_all(instance, *_):
        return np.arange(instance.size, dtype=np.int32)

    for state, agreeing, trial in transitions(
        replace(SMALL, problem="vertex_cover"), prior_scores, 20, take_all, False
    ):
        assert (agreeing.tolist(), trial) == ((state.moves[:, 1] == TAKE).tolist(), None)
