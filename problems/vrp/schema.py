"""A fleet's options, and the details of a plan."""

import csv
import io
import re
from collections.abc import Iterator
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, ConfigDict, Field, TypeAdapter, ValidationError, field_validator
from pydantic_core import PydanticCustomError

from greedyq.problems.errors import quoted
from greedyq.problems.limits import LARGEST_NUMBER
from greedyq.problems.schema import Control, Details, Label, LazyModel, Node, Number, Options, detail, option

MAX_VEHICLE_TYPES = 1000

Amount = Annotated[float, Field(ge=0, le=LARGEST_NUMBER)]
Count = Annotated[int, Field(ge=1, le=10**9)]
Cause = Literal["too_heavy", "window", "shift", "no_vehicle", "not_planned"]
Time = Number | str  # in a response, a string is a time of day

_OPEN_WORDS = "open", "none", "null"


def _refusal(message: str) -> PydanticCustomError:
    return PydanticCustomError("vehicles", "{message}", {"message": message})


def _as_list(value: Any) -> Any:
    """One number is one kind of load. Text has its numbers between commas, semicolons or spaces."""
    if isinstance(value, str):
        try:
            return [float(word) for word in re.findall(r"[^\s,;]+", value)]
        except ValueError:
            raise _refusal(f"{quoted(value)} is not a number, or one for each kind of load") from None
    if isinstance(value, dict):
        raise _refusal("give a number, or a list with one for each kind of load, in the order of the columns")
    return value if isinstance(value, list) else [value]


Capacity = Annotated[
    list[Amount], Field(min_length=1), BeforeValidator(_as_list, json_schema_input_type=Amount | list[Amount])
]


class Vehicle(LazyModel):
    """One vehicle, or several that are alike."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, strict=False, coerce_numbers_to_str=True)

    name: str | None = Field(None, max_length=200, description="What `best.routes` calls it.")
    count: int | None = Field(None, ge=0, le=10**9, description="How many there are. Default: 1.")
    capacity: Capacity | None = Field(None, description="Default: the option `capacity`.")
    start: Label | None = Field(None, description="Where it starts. Default: the depot.")
    end: Label | None = Field(
        None, description="Where it ends. Null or `open` ends it at its last stop. Default: the depot."
    )
    earliest: Amount | str | None = Field(None, description="When it may start, as a number or a time such as 08:00.")
    latest: Amount | str | None = Field(None, description="When it must have ended.")
    max_duration: Amount | str | None = Field(None, description="The most time from start to end, waiting included.")
    fixed_cost: Amount | None = Field(None, description="What using it adds to the objective.")

    @property
    def is_open(self) -> bool:
        return self.end is None and "end" in self.model_fields_set


_COUNT = TypeAdapter(Count)
_VEHICLES = TypeAdapter(Annotated[list[Vehicle], Field(min_length=1, max_length=MAX_VEHICLE_TYPES)])


def _field_name(heading: str) -> str:
    return "_".join(heading.casefold().split())


def _given(row: dict[str, Any]) -> dict[str, Any]:
    """Read a data frame's row as one of a table. An empty cell is NaN, which does not equal itself."""
    cells = {_field_name(name): cell for name, cell in row.items() if cell == cell}
    if str(cells.get("end")).casefold() == "open":
        cells["end"] = None
    return cells


def _rows_of(text: str) -> list[dict[str, Any]]:
    """Read a table of vehicles. An empty cell is not given, and an `end` of "open" is an open route."""
    text = text.strip("\ufeff\r\n ")
    delimiter = max("\t;,", key=text.partition("\n")[0].count)
    try:
        header, *rows = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    except (csv.Error, ValueError):
        raise _refusal("it must be a number, a list or a table") from None
    names = list(map(_field_name, header))
    vehicles = []
    for number, row in enumerate(rows, 2):
        if any(map(str.strip, row[len(names) :])):
            raise _refusal(f"row {number} has more cells than the header")
        cells: dict[str, Any] = {name: cell.strip() for name, cell in zip(names, row, strict=False) if cell.strip()}
        for name in cells.keys() - {"name", "start", "end"} if delimiter == ";" else ():
            cells[name] = re.sub(r"^(\d+),(\d\d?)$", r"\1.\2", cells[name])
        if cells.get("end", "").casefold() in _OPEN_WORDS:
            cells["end"] = None
        if cells:
            vehicles.append(cells)
    if not vehicles:
        raise _refusal("it must be a whole number, a list, or a table with a row for each vehicle")
    return vehicles


class FleetOptions(Options):
    depot: Label | None = option(
        "Where the vehicles start and end. Default: the file's depot, or else the first node.",
        Control("Depot", "The file's, or the first"),
    )
    capacity: Capacity | None = option(
        "What each vehicle can carry: a number, or one for each kind of load.", Control("Capacity", "No limit")
    )
    vehicles: int | list[Vehicle] | None = option(
        "How many vehicles there are, or a list or table of them. Default: as many as pay.",
        Control("Vehicles", "A number, or a pasted table"),
    )
    speed: float | None = option(
        "Gives travel times from the costs. It is in km/h with coordinates in degrees, and costs an hour with times of "
        "day. Default: a leg's time is its cost.",
        Control("Speed", "km/h, on a map"),
        ge=1 / LARGEST_NUMBER,
        le=LARGEST_NUMBER,
    )
    visit: list[Label] | None = option(
        "The stops to visit. Other nodes are only passed through. Default: every node.",
        Control("Visit only", "Every stop"),
        min_length=1,
    )

    @field_validator("vehicles", mode="plain", json_schema_input_type=Count | list[Vehicle] | str | None)
    @classmethod
    def _read_vehicles(cls, value: Any) -> int | list[Vehicle]:
        """Choose the form first, so that an error speaks of that form alone."""
        if isinstance(value, str) and not re.fullmatch(r"\s*-?\d+(\.0*)?\s*", value):
            value = _rows_of(value)
        if not isinstance(value, list | dict):
            return _COUNT.validate_python(value, strict=not isinstance(value, str))
        rows = [
            _given(row) if isinstance(row, dict) else row for row in (value if isinstance(value, list) else [value])
        ]
        try:
            return _VEHICLES.validate_python(rows)
        except ValidationError as error:
            first = error.errors()[0]
            if not first["loc"]:
                raise
            row, *names = first["loc"]
            cause = first["msg"]
            if first["type"] == "extra_forbidden":
                cause = f"unknown field; the fields are {', '.join(Vehicle.model_fields)}"
            place = ", ".join([f"vehicle {int(row) + 1}", *map(quoted, names[:1])])
            raise _refusal(f"{place}: {cause[:1].lower()}{cause[1:]}") from error

    def named_nodes(self) -> Iterator[Label]:
        yield from super().named_nodes()
        for vehicle in self.vehicles if isinstance(self.vehicles, list) else ():
            yield from (label for label in (vehicle.start, vehicle.end) if label is not None)


def _optional(description: str) -> Any:
    return Field(None, description=description, exclude_if=lambda value: value is None)


class Visit(LazyModel):
    """One stop of a route."""

    stop: Node = Field(description="The stop.")
    arrival: Time = Field(description="When the vehicle gets there.")
    wait: Number = Field(description="How long it waits for the window to open.")
    departure: Time = Field(description="When it leaves, after the service.")


class PlannedRoute(LazyModel):
    """One vehicle's day. With times of day in the input, times are such as 09:30, and lengths of time are minutes."""

    vehicle: str = Field(description="The vehicle's name, with a number if there are several of that name.")
    cost: Number = Field(description="The cost of its legs, and its fixed cost.")
    fixed_cost: Number = Field(description="That fixed cost.")
    load: Number | list[Number] = Field(description="The total demand of its stops, for each kind of load.")
    duration: Number = Field(description="The time from `departure` to `arrival`.")
    start: Node = Field(description="Where it starts.")
    end: Node | None = Field(description="Where it ends. Null for an open route.")
    departure: Time = Field(description="When it starts: early, but not so as to wait at its first stop.")
    arrival: Time = Field(description="When it ends.")
    stops: list[Visit] = Field(description="Its stops in order.")
    walk: list[Node] | None = _optional("On roads: every node that it passes through.")
    points: list[list[float]] | None = _optional(
        "With coordinates: those of its start, stops and end, as x and y, or as longitude and latitude."
    )


class Unserved(LazyModel):
    """A stop that no route has."""

    stop: Node = Field(description="The stop.")
    cause: Cause = Field(description="`reason` as a code.")
    reason: str = Field(description="Why it is not served.")
    point: list[float] | None = _optional("Its coordinates, as in a route's `points`.")


class FleetDetails(Details):
    routes: list[PlannedRoute] | None = detail(
        "For a fleet of up to 20,000 stops: each route of `solution`, with its vehicle, totals and times."
    )
    unserved: list[Unserved] | None = detail(
        "For a fleet: each stop that is left out, with the reason.", also_in=("alternative", "evaluation")
    )

    def remarks(self) -> dict[str, list[Any]]:
        lists = {
            "Not served": [f"{left.stop} ({left.reason})" for left in self.unserved or ()],
            "Vehicles": list(map(_described, self.routes or ())),
        }
        return {heading: items for heading, items in lists.items() if items}

    def columns(self, rows: int) -> dict[str, list[Any]]:
        if self.routes is None:
            return {}
        visits = [visit for route in self.routes for visit in route.stops]
        times = {name: [getattr(visit, name) for visit in visits] for name in ("arrival", "wait", "departure")}
        return {"vehicle": [route.vehicle for route in self.routes for _ in route.stops], **times}

    def further_rows(self) -> list[dict[str, Any]]:
        return [{"node": left.stop, "unserved": left.reason} for left in self.unserved or ()]

    def paths(self) -> list[list[Node]] | None:
        if self.routes is None:
            return None
        return [route.walk or _places_of(route) for route in self.routes]


def _described(route: PlannedRoute) -> str:
    stops = "1 stop" if len(route.stops) == 1 else f"{len(route.stops)} stops"
    hours = f", {route.departure} to {route.arrival}" if isinstance(route.departure, str) else ""
    return f"{route.vehicle} ({stops}{hours})"


def _places_of(route: PlannedRoute) -> list[Node]:
    places = [route.start, *(visit.stop for visit in route.stops)]
    return places if route.end is None else [*places, route.end]
