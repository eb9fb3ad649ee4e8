"""A tour's options and details, and TSPLIB's file for it."""

from typing import Any

from pydantic import Field

from greedyq.problems.formats import numbered_lines
from greedyq.problems.schema import Control, Details, Label, LazyModel, Node, Number, Options, detail, option


class TourOptions(Options):
    start: Label | None = option("The first city.", Control("Start at", "Any stop"))
    closed: bool | None = option(
        "False asks for a path that does not return to its start.",
        Control("Return to the start", usual=True, flag="--open"),
    )
    end: Label | None = option(
        "The last city, which makes the tour a path.", Control("End at", "Any stop", needs="closed")
    )
    visit: list[Label] | None = option(
        "The stops to visit. Other nodes are only passed through. Default: every node.",
        Control("Visit only", "Every stop"),
        min_length=1,
    )


class Leg(LazyModel):
    """The way from one stop of a tour to the next."""

    start: Node = Field(description="The stop that the leg leaves.")
    end: Node = Field(description="The stop that it reaches.")
    cost: Number = Field(description="The leg's cost.")
    total: Number = Field(description="The cost of the tour up to the end of this leg.")


class TourDetails(Details):
    walk: list[Node] | None = detail(
        "For a TSP with `visit`, or in which some pairs of cities have no edge: the tour along the given edges, with "
        "every node that it passes through.",
        also_in=("interim", "alternative"),
    )
    legs: list[Leg] | None = detail(
        "For a TSP of up to 20,000 stops: each leg in order, and for a round trip finally the way back."
    )

    def columns(self, rows: int) -> dict[str, list[Any]]:
        """The leg that leaves each stop, and the total after it. No leg leaves a path's last stop."""
        if self.legs is None:
            return {}
        costs = [leg.cost for leg in self.legs]
        totals = [leg.total for leg in self.legs]
        return {"leg": [*costs, ""][:rows], "total": [*totals, totals[-1] if totals else 0][:rows]}

    def paths(self) -> list[list[Node]] | None:
        return [self.walk] if self.walk else None


def tour_file(job: Any) -> str:
    head = f"NAME : greedyq\nCOMMENT : Length {job.objective}\nTYPE : TOUR\nDIMENSION : {job.instance.nodes}\n"
    return f"{head}TOUR_SECTION\n{numbered_lines(job, '.tour')}-1\nEOF\n"
