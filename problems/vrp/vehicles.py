"""Converts the options `vehicles` and `capacity`, with a file's own fleet as their default, to arrays."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from greedyq.problems.common.building import known_nodes
from greedyq.problems.errors import InputError, quoted
from greedyq.problems.kernels.arrays import Indices, Reals, indices, reals
from greedyq.problems.orders import Orders, length_in_minutes, minutes_of
from greedyq.problems.source import Source, usable
from greedyq.problems.vrp.fleet import OPEN

if TYPE_CHECKING:
    from greedyq.problems.vrp.schema import FleetOptions, Vehicle

_HOURS_PER_DAY = 24


class VehicleTypes(NamedTuple):
    """The fields are as in `Fleet`, but nodes are the source's, and shifts do not yet heed the depots' windows."""

    names: list[str | None]
    counts: Indices
    capacities: Reals
    starts: Indices
    ends: Indices
    shifts: Reals
    max_durations: Reals
    fixed_costs: Reals
    clock: bool  # whether a time was given as a time of day


def vehicle_types(source: Source, options: "FleetOptions", depot: int) -> VehicleTypes:
    from greedyq.problems.vrp.schema import Vehicle  # imported late: only a request needs pydantic

    orders = source.orders or Orders()
    given = options.vehicles
    if not isinstance(given, list):
        count = min(given or orders.vehicles or len(source.labels), len(source.labels))
        given = [Vehicle.model_construct(count=count)]
    vehicles = {f"vehicles: vehicle {row}": vehicle for row, vehicle in enumerate(given, 1) if vehicle.count != 0}
    if not vehicles:
        raise InputError("vehicles: every count is 0")
    labels = [label for one in vehicles.values() for label in (one.start, one.end) if label is not None]
    node_of = dict(zip(labels, known_nodes(source, "vehicles", labels).tolist(), strict=True)) | {None: depot}
    times = reals([_times(place, vehicle, orders) for place, vehicle in vehicles.items()])
    moments = [time for one in vehicles.values() for time in (one.earliest, one.latest, one.max_duration)]
    clock = any(isinstance(time, str) and length_in_minutes(time) is not None for time in moments)
    if clock and orders.windows is not None and not orders.clock:
        raise InputError("vehicles: they have times of day, but the windows are numbers; write both in one way")
    shifts = [time for one in vehicles.values() for time in (one.earliest, one.latest) if time]
    if (clock or orders.clock) and (plain := [time for time in shifts if minutes_of(str(time)) is None]):
        raise InputError(f"vehicles: {quoted(plain[0])} is not a time like 09:30, as the other times are")
    if (clock or orders.clock) and (shortest := times[:, 2].min()) <= _HOURS_PER_DAY:
        source.warnings.append(f"A max_duration of {shortest:g} was read as minutes. For hours, write {shortest:g} h.")
    return VehicleTypes(
        names=[one.name for one in vehicles.values()],
        counts=indices([one.count or 1 for one in vehicles.values()]),
        capacities=_capacities(source, options, vehicles),
        starts=indices([node_of[one.start] for one in vehicles.values()]),
        ends=indices([OPEN if one.is_open else node_of[one.end] for one in vehicles.values()]),
        shifts=times[:, :2],
        max_durations=reals(times[:, 2]),
        fixed_costs=reals([one.fixed_cost or 0 for one in vehicles.values()]),
        clock=clock,
    )


def _times(place: str, vehicle: "Vehicle", orders: Orders) -> list[float]:
    """The earliest start, the latest end and the longest duration."""
    times = []
    for name, default in (("earliest", 0.0), ("latest", np.inf), ("max_duration", orders.max_duration or np.inf)):
        given = getattr(vehicle, name)
        parse = length_in_minutes if name == "max_duration" else minutes_of
        time = parse(given) if isinstance(given, str) else default if given is None else given
        if time is None:
            try:
                time = float(given)
            except ValueError:
                time = np.nan
            if not (time >= 0 and usable(np.array(time))):
                raise InputError(f"{place}, {name!r}: {quoted(given)} is neither a number nor a time like 09:30")
        times.append(time)
    if times[1] < times[0]:
        raise InputError(f"{place}: its shift ends at {vehicle.latest}, before it starts at {vehicle.earliest}")
    return times


def _capacities(source: Source, options: "FleetOptions", vehicles: dict[str, "Vehicle"]) -> Reals:
    orders = source.orders or Orders()
    usual = options.capacity or (None if orders.capacity is None else [orders.capacity])
    given = {"capacity": usual} | {f"{place}, 'capacity'": one.capacity for place, one in vehicles.items()}
    if orders.demands is None:
        if any(given.values()):
            raise InputError(
                "capacity: the input gives no demands; add a column named demand, or graph.demands. To limit the "
                "number of stops on a route, give each a demand of 1"
            )
        return np.full((len(vehicles), 1), np.inf)
    kinds = orders.demands.shape[1]
    for place, capacity in given.items():
        if capacity and len(capacity) != kinds:
            names = f" ({', '.join(map(quoted, orders.load_names))})" if orders.load_names else ""
            if kinds == 1:
                raise InputError(f"{place}: there is one kind of load{names}, so give one number, without a comma")
            advice = ", or choose one column with demand=" if names else ""
            raise InputError(f"{place}: give one number for each of the {kinds} kinds of load{names}{advice}")
    if not any(given.values()) and orders.demands.any():
        source.warnings.append("No `capacity` is given, so a vehicle can carry any load.")
    return reals([one.capacity or usual or [np.inf] * kinds for one in vehicles.values()])
