"""Extra trees (Geurts, Ernst and Wehenkel, 2006). scikit-learn grows them, and they are kept as arrays, not pickled."""

from dataclasses import dataclass

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor

from greedyq.prediction.property.targets import Number, Target
from greedyq.prediction.run import TrainingRun

_MAX_NODES = 3_000_000  # about 30 MB, so that a server takes the model
_TREES_AT_ONCE = 5
_ROWS_AT_ONCE = 2000


@dataclass(frozen=True)
class Trees:
    """The nodes of all the trees, depth first, so that a node's left child is the next node."""

    roots: np.ndarray  # [trees]
    features: np.ndarray  # [nodes], the column that a node tests, and negative for a leaf
    values: np.ndarray  # [nodes], the threshold of that test, or a leaf's number or class
    right: np.ndarray  # [nodes], the right child

    def __post_init__(self) -> None:
        inner = np.flatnonzero(self.features >= 0)
        if not ((inner < self.right[inner]) & (self.right[inner] < len(self.values))).all():
            raise ValueError("a tree's child must come after its parent")

    @staticmethod
    def fit(inputs: np.ndarray, truth: np.ndarray, target: Target, count: int, run: TrainingRun) -> "Trees":
        """Grow `count` full trees with scikit-learn's defaults, or fewer if the time or the room runs out."""
        kind = ExtraTreesRegressor if isinstance(target, Number) else ExtraTreesClassifier
        forest = kind(warm_start=True, random_state=run.seed % 2**32)
        for size in range(_TREES_AT_ONCE, count + 1, _TREES_AT_ONCE):
            trees = [one.tree_ for one in forest.set_params(n_estimators=size).fit(inputs, truth).estimators_]
            sizes = np.array([tree.node_count for tree in trees])
            if not run.seconds_left or sizes.mean() * (size + _TREES_AT_ONCE) > _MAX_NODES:
                break
        roots = sizes.cumsum() - sizes
        features = np.concatenate([tree.feature for tree in trees])
        if isinstance(target, Number):
            answers = np.concatenate([tree.value[:, 0, 0] for tree in trees])
        else:
            answers = forest.classes_[np.concatenate([tree.value[:, 0].argmax(1) for tree in trees])]
        values = np.where(features >= 0, np.concatenate([tree.threshold for tree in trees]), answers)
        right = np.concatenate([tree.children_right for tree in trees]) + roots.repeat(sizes)
        return Trees(roots, features.astype(np.int16), values.astype(np.float32), right.astype(np.int32))

    def estimates(self, inputs: np.ndarray, target: Target) -> np.ndarray:
        """Return the mean of the trees' numbers, or each class's share of their votes: [rows, outputs]."""
        found = np.zeros((len(inputs), target.outputs))
        for start in range(0, len(inputs), _ROWS_AT_ONCE):
            leaves = self._leaves(inputs[start : start + _ROWS_AT_ONCE])
            for answers in self.values[leaves].T:
                found[start : start + _ROWS_AT_ONCE] += target.as_estimates(answers)
        return found / len(self.roots)

    def _leaves(self, inputs: np.ndarray) -> np.ndarray:
        nodes = np.tile(self.roots, len(inputs))
        moving = np.arange(len(nodes))
        while len(moving := moving[self.features[nodes[moving]] >= 0]):
            at = nodes[moving]
            goes_left = inputs[moving // len(self.roots), self.features[at]] <= self.values[at]
            nodes[moving] = np.where(goes_left, at + 1, self.right[at])
        return nodes.reshape(len(inputs), -1)
