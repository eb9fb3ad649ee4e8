"""The options and details that several problems share."""

from typing import Any

from greedyq.problems.limits import LARGEST_NUMBER
from greedyq.problems.schema import Control, Details, Element, Label, Node, Number, Options, detail, option


class FixedOptions(Options):
    include: list[Label] | None = option(
        "The nodes or sets that the solution must list. In a cut, they are on the listed side.",
        Control("Must be chosen", "None"),
    )
    exclude: list[Label] | None = option(
        "The nodes or sets that the solution must not list. In a cut, they are on the other side.",
        Control("Must not be chosen", "None"),
    )

    def fixed_labels(self) -> dict[str, list[Label]]:
        return {"include": self.include or [], "exclude": self.exclude or []} if self.include or self.exclude else {}


class BudgetOptions(FixedOptions):
    budget: float = option(
        "How many to choose or, with costs, the most to spend.",
        Control("Budget"),
        required=True,
        gt=0,
        le=LARGEST_NUMBER,
    )

    def most_chosen(self) -> float:
        return self.budget


class QuadraticOptions(FixedOptions):
    offset: float | None = option(
        "A constant in the objective.", Control("Constant to add", "0"), ge=-LARGEST_NUMBER, le=LARGEST_NUMBER
    )


class CostDetails(Details):
    costs: list[Number] | None = detail(
        "For sets, or under a `budget`: what each of `solution` costs, unless all cost 1."
    )


class CoverDetails(CostDetails):
    covered_by: list[tuple[Element, Node]] | None = detail(
        "For sets: each covered element, and a chosen set that covers it."
    )


class GainDetails(CostDetails):
    gains: list[Number] | None = detail(
        "Under a `budget`: what each of `solution` adds to those before it. They sum to the objective."
    )

    def remarks(self) -> dict[str, list[Any]]:
        return {"Gains": [f"{gain:.6g}" for gain in self.gains]} if self.gains else {}

    def columns(self, rows: int) -> dict[str, list[Any]]:
        return {} if self.gains is None else {"gain": self.gains}


class CoverageDetails(GainDetails, CoverDetails):
    """Both sets of details, for sets that are chosen under a budget."""


class SpreadDetails(GainDetails):
    standard_error: float | None = detail(
        "For influence, whose objective is the mean of simulated cascades: that mean's standard error.",
        also_in=("evaluation",),
    )

    def accuracy(self) -> str | None:
        return None if self.standard_error is None else f"standard error {self.standard_error:.2g}"
