"""The settings of a training run."""

from dataclasses import dataclass

from greedyq.models.architecture import Form


@dataclass(frozen=True)
class Config:
    """The settings of a training run. A problem's `training` overrides these defaults.

    The field names are stored names: every checkpoint's card and every snapshot holds them under "config". Do not
    rename or remove one. Even adding a field stops existing snapshots from resuming, because a snapshot resumes only if
    its stored configuration equals the current one.
    """

    # The name of the problem to train for.
    problem: str
    # Seeds the initial weights, the training and validation instances, and every other random draw.
    seed: int = 0
    # The length of the run, in gradient steps.
    steps: int = 40_000
    # If set, the length of the run in minutes, and `steps` is ignored. Such a run is not reproducible.
    minutes: float | None = None

    # The variant of structure2vec: "mean_field" or "belief_propagation".
    form: Form = "mean_field"
    # The number of floats in a node's embedding. It must be a multiple of 16.
    width: int = 32
    # The number of rounds of message passing.
    rounds: int = 5
    # The fraction of the remaining nodes that one pass may pick, in validation and whenever the checkpoint is used.
    # A larger share needs fewer passes, but makes more choices from the same scores. See `decoding.PickRule`.
    share: float = 0.08
    # The confidence threshold for picking beyond that share, in training too. A pass may also pick every action whose
    # expected regret is below this fraction of its `action_scale`. 0 turns this off.
    sure: float = 0.0

    # The minimum number of nodes in a training instance. Generated sizes are log-uniform from this to `largest`.
    smallest: int = 40
    # The maximum number of nodes in a training instance, apart from `giants`.
    largest: int = 250
    # The probability that a generated instance has five times the size that was drawn for it, so that the policy also
    # sees some large graphs. It does not apply to a user's graphs in fine-tuning.
    giants: float = 0.0
    # The teacher's budget, in work units for each node. The teacher is the local search that improves the
    # policy's solution into a demonstration, and its `work_limit` on an instance is `teaching * instance.size`.
    teaching: int = 60
    # The value of `share` while collecting experience on training instances.
    training_share: float = 0.15

    # The fraction of the run, at its start, that uses the imitation loss alone. The Q-learning losses join after it.
    warm_start: float = 0.8
    # The weight of the imitation loss relative to the Q-learning losses, after the warm start.
    imitation: float = 30.0
    # The number of steps in the greedy action's n-step return, before it bootstraps from the target network.
    n_step: int = 2
    # The number of other actions whose one-step returns are compared with the greedy action's in each state.
    rivals: int = 1
    # The number of states in a gradient step.
    batch: int = 16
    # The number of states in the replay memory. It is refilled from scratch once it has been used `reuse` times.
    replay: int = 1500
    # The number of times that each state in the replay memory is trained on.
    reuse: int = 4
    # Adam's peak learning rate. The rate rises linearly over the first 100 steps, and falls linearly to 0 at the end.
    learning_rate: float = 4e-3
    # The fraction of the way that the target network moves towards the trained one after each step (Polyak's tau).
    target_rate: float = 0.02

    # The number of gradient steps between validations. Each validation also writes the checkpoint and a snapshot.
    epoch: int = 4000
    # The node counts of the validation instances. One instance is generated for each entry and each family.
    validation_sizes: tuple[int, ...] = (60,) * 20 + (250,) * 10 + (1000,) * 2
