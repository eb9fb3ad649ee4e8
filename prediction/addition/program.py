"""Addition as a loop over three functions, `recognize`, `func1` and `func2`.

Every variable holds a probability distribution over its values, so the loop is differentiable, and the likelihood of
its output trains all three. To write another program, keep `Function` and `joint`, and change `Addition.add`.
"""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn.functional import one_hot, pad

BASE = 10
_HIDDEN = 256
_TINY = 1e-12


def joint(*variables: Tensor) -> Tensor:
    """Return the distribution over every combination of independent variables: [rows, product of their sizes]."""
    combined = variables[0]
    for variable in variables[1:]:
        combined = (combined[:, :, None] * variable[:, None, :]).flatten(1)
    return combined


class Function(nn.Module):
    """A function of discrete arguments, as a table of P(result | arguments). It maps `joint(...)` to the result."""

    def __init__(self, arguments: tuple[int, ...], results: int, rule: Callable[..., Tensor] | None = None) -> None:
        """`arguments` has the number of values of each. With a `rule` the function is given, and otherwise learned."""
        super().__init__()
        combinations = torch.cartesian_prod(*map(torch.arange, arguments))
        self.values: Tensor
        self.learned = None if rule else _small_network(sum(arguments), results)
        if rule:
            values = one_hot(rule(*combinations.T), results)
        else:  # a network fills the table, so that what is learned about one entry informs its row and column
            values = torch.cat([one_hot(column) for column in combinations.T], dim=1)
        self.register_buffer("values", values.float(), persistent=False)

    def table(self) -> Tensor:
        """[combinations of arguments, results]"""
        return self.values if self.learned is None else self.learned(self.values).softmax(1)

    def forward(self, arguments: Tensor) -> Tensor:
        return arguments @ self.table()

    def given(self, arguments: Tensor, result: Tensor) -> Tensor:
        """Return the distribution of the arguments once the result is known, by Bayes' rule."""
        posterior = arguments * self.table().T[result] + _TINY
        return posterior / posterior.sum(1, keepdim=True)


class Addition(nn.Module):
    def __init__(self, recognize: nn.Module, learn_functions: bool, symbols: int = BASE) -> None:
        """`recognize` maps images to a score for each symbol. With the functions given, the symbols are the digits."""
        super().__init__()
        self.recognize, self.symbols = recognize, symbols
        self.func1 = Function(
            (symbols, symbols, 2), BASE, None if learn_functions else lambda x, y, c: (x + y + c) % BASE
        )
        self.func2 = Function(
            (symbols, symbols, 2), 2, None if learn_functions else lambda x, y, c: (x + y + c) // BASE
        )

    def add(self, a: Tensor, b: Tensor, known: Tensor | None = None) -> Tensor:
        """Add recognised numbers, [rows, columns, 10], and return the sum's digits, [rows, columns + 1, 10].

        The most significant digit is first. In training, `known` has the true digits, [rows, columns + 1]. Each output
        is then conditioned on those to its right, so that their product is the exact probability of the sum.
        """
        digits = []
        carry = a.new_tensor([1, 0]).expand(len(a), 2)
        for column in reversed(range(a.shape[1])):
            arguments = joint(a[:, column], b[:, column], carry)
            digits.append(self.func1(arguments))
            if known is not None:
                arguments = self.func1.given(arguments, known[:, column + 1])
            carry = self.func2(arguments)
        digits.append(pad(carry, (0, BASE - 2)))
        return torch.stack(digits[::-1], dim=1)

    def forward(self, images: Tensor, a: Tensor, b: Tensor, known: Tensor | None = None) -> Tensor:
        """`a` and `b` are rows of `images`, [rows, columns], with -1 where the shorter number has no digit.

        Without `known`, each image is taken for its most likely symbol, so the digits belong to one sum.
        """
        scores = self.recognize(images)
        symbols = one_hot(scores.argmax(1), self.symbols).float() if known is None else scores.softmax(1)
        symbols = torch.cat([symbols, self._zero()])
        return self.add(symbols[a], symbols[b], known)

    def _zero(self) -> Tensor:
        """The symbol that, added to itself, best gives 0 and no carry. Learned symbols come in any order."""
        fits = (
            (self.func1.table()[:, 0] * self.func2.table()[:, 0])
            .view(self.symbols, self.symbols, 2)[:, :, 0]
            .diagonal()
        )
        return one_hot(fits.argmax(), self.symbols).float()[None]


def _small_network(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, _HIDDEN), nn.ReLU(), nn.Linear(_HIDDEN, outputs))
