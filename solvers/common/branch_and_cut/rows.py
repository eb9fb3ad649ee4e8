"""Linear constraints, and a way to write them with fewer entries."""

from typing import NamedTuple

import numpy as np

from greedyq.problems.kernels.arrays import Indices, Reals, indices
from greedyq.problems.kernels.jit import kernel
from greedyq.problems.libraries import sparse


class Rows(NamedTuple):
    """The constraints `matrix @ x >= least`. No coefficient is negative."""

    matrix: "sparse.csr_array"
    least: Reals

    def take(self, rows: np.ndarray) -> "Rows":
        return Rows(self.matrix[rows], self.least[rows])

    def then(self, other: "Rows") -> "Rows":
        return Rows(sparse.vstack([self.matrix, other.matrix], "csr"), np.concatenate([self.least, other.least]))


def sparser(rows: Rows, equations: Rows) -> tuple[Reals, Reals, Reals]:
    """Subtract from each row the equations that cancel most of its entries. Their coefficients must all be 1.

    Returns the new coefficients [rows, variables], the right-hand sides, and the multiples [rows, equations].
    """
    coefficients = rows.matrix.toarray()
    multiples = _cancel(coefficients, indices(equations.matrix.indptr), indices(equations.matrix.indices))
    return coefficients, rows.least - multiples @ equations.least, multiples


@kernel
def _cancel(coefficients: Reals, offsets: Indices, columns: Indices) -> Reals:
    multiples = np.zeros((len(coefficients), len(offsets) - 1))
    for row in range(len(coefficients)):
        entries = coefficients[row]
        for _ in range(2):
            for equation in range(len(offsets) - 1):
                zeros = ones = twos = 0
                for column in columns[offsets[equation] : offsets[equation + 1]]:
                    zeros += entries[column] == 0
                    ones += entries[column] == 1
                    twos += entries[column] == 2
                if max(ones, twos) > zeros:
                    multiple = 1 if ones >= twos else 2
                    multiples[row, equation] += multiple
                    for column in columns[offsets[equation] : offsets[equation + 1]]:
                        entries[column] -= multiple
    return multiples
