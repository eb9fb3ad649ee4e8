from itertools import product

import pytest
import torch
from torch.nn.functional import one_hot

from greedyq.prediction.addition.fitting import surprise
from greedyq.prediction.addition.program import Addition


def digits_of(numbers, length):
    return torch.tensor([list(map(int, str(number).zfill(length))) for number in numbers])


def test_the_program_gives_the_exact_probability_of_a_sum():
    torch.manual_seed(0)
    a, b = torch.randn(2, 1, 2, 10).softmax(3)
    chances = [torch.outer(*number[0]).flatten().tolist() for number in (a, b)]
    for total in (0, 9, 100, 137, 198):
        known = digits_of([total], 3)
        expected = sum(chances[0][x] * chances[1][y] for x, y in product(range(100), repeat=2) if x + y == total)
        found = surprise(Addition(torch.nn.Identity(), learn_functions=False).add(a, b, known), known)
        assert (-found).exp().item() == pytest.approx(expected, rel=1e-3)


def test_learned_functions_add_longer_numbers_under_any_names_for_the_digits():
    torch.manual_seed(0)
    program, symbols = Addition(torch.nn.Identity(), learn_functions=True), 20.0 * one_hot(torch.randperm(10))
    optimizer = torch.optim.Adam(program.parameters(), 0.02)
    for _ in range(250):
        x, y = torch.randint(100, (2, 256))
        known = digits_of((x + y).tolist(), 3)
        optimizer.zero_grad()
        surprise(program(symbols, digits_of(x.tolist(), 2), digits_of(y.tolist(), 2), known), known).mean().backward()
        optimizer.step()
    shorter = torch.tensor([[-1, -1, -1, -1, 7, 8, 9]])
    assert program(symbols, digits_of([9_899_456], 7), shorter).argmax(2).tolist() == digits_of([9_900_245], 8).tolist()
