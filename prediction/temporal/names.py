"""Numbers the user's names for nodes and relations."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from greedyq.problems.kernels.arrays import Indices, indices
from greedyq.problems.readers.labels import typed_labels
from greedyq.problems.readers.table import as_text

UNKNOWN = -1


class Names:
    """Names are compared as text, so 7, 7.0 and "7" are one. They are numbered first, first + step, and so on."""

    def __init__(self, integers: bool, first: int = 0, step: int = 1) -> None:
        self.integers, self._first, self._step = integers, first, step
        self.texts: list[str] = []
        self._labels: list[Any] = []  # as they are handed back: integers, if the training table had integers
        self._numbers: dict[str, int] = {}

    def __len__(self) -> int:
        return len(self.texts)

    @property
    def numbers(self) -> Indices:
        return self._first + self._step * np.arange(len(self), dtype=np.int32)

    def add(self, texts: Iterable[str]) -> None:
        for text in texts:
            if text not in self._numbers:
                self._numbers[text] = self._first + self._step * len(self)
                self.texts.append(text)
                self._labels.append(typed_labels([text]).item() if self.integers else text)

    def number(self, name: Any) -> int:
        return self._numbers.get(as_text(name.item() if isinstance(name, np.number) else name).strip(), UNKNOWN)

    def numbers_of(self, texts: Iterable[str]) -> Indices:
        return indices([self._numbers.get(text, UNKNOWN) for text in texts])

    def labels_of(self, numbers: Indices) -> list[Any]:
        return [self._labels[at] for at in (numbers // self._step).tolist()]
