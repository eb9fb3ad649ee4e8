"""Tiny random requests for a fleet, and a checker and a brute force that share no code with the product."""

import math
from functools import cache
from itertools import combinations, pairwise, permutations

ORDERS = """Customer,Lat,Lon,Parcels,From,To,Service (min),Phone
Depot,52.36,-1.53,,08:00,17:00,,
Bakery,52.41,-1.51,4,08:00,09:00,10,0121
=Clinic,52.39,-1.44,3,,,10,0122
School,52.29,-1.54,5,13:00,15:00,15,0123
Foundry,52.30,-1.50,40,,,5,0124
Farm,52.90,-1.50,1,08:00,08:30,5,0125
"""


def request(random, stops=5):
    """Costs and times that are asymmetric and break the triangle inequality, and a mixed fleet from nodes 0 and 1."""
    size = stops + 2

    def matrix():
        return [[random.randint(1, 20) * (here != there) for there in range(size)] for here in range(size)]

    def some(value, share=0.5):
        return value if random.random() < share else None

    kinds = random.choice([1, 2])
    graph = {
        "matrix": matrix(),
        "directed": True,
        "demands": [[random.randint(0, 5) * (node > 1) for _ in range(kinds)] for node in range(size)],
    }
    timed = random.random() < 0.7
    if timed:
        opening = [random.randint(0, 40) for _ in range(stops)]
        graph["windows"] = [[0, 90], None, *(some([opens, opens + random.randint(0, 25)], 0.8) for opens in opening)]
        graph["service_times"] = [random.randint(0, 4) for _ in range(size)]
        graph["durations"] = some(matrix())
    vehicles = []
    for number in range(random.randint(1, 3)):
        optional = {
            "earliest": some(random.randint(0, 15)) if timed else None,
            "latest": some(random.randint(45, 80)) if timed else None,
            "max_duration": some(random.randint(20, 50), 0.4),
            "fixed_cost": some(random.randint(0, 30)),
        }
        vehicle = {
            "name": f"type {number}",
            "count": random.choice([1, 1, 2, stops]),
            "capacity": [random.randint(3, 12) for _ in range(kinds)],
            "start": random.randint(0, 1) if number else 1,
            "end": random.choice([0, 1, None]),
        }
        vehicles.append(vehicle | {name: value for name, value in optional.items() if value is not None})
    return graph, {"vehicles": vehicles, "depot": 0}


def route_cost(graph, vehicle, stops):
    """Infinity if the route is infeasible. It tries every whole start time."""
    for kind, capacity in enumerate(vehicle["capacity"]):
        if sum(graph["demands"][stop][kind] for stop in stops) > capacity:
            return math.inf
    nodes = [vehicle["start"], *stops] + ([] if vehicle["end"] is None else [vehicle["end"]])
    size = len(graph["matrix"])
    windows = [window or [0, math.inf] for window in graph.get("windows", [None] * size)]
    service = graph.get("service_times", [0] * size)
    times = graph.get("durations") or graph["matrix"]
    latest = min(vehicle.get("latest", math.inf), windows[nodes[0] if vehicle["end"] is None else nodes[-1]][1])

    def end_after(start):
        clock = start
        for here, there in pairwise(nodes):
            clock += service[here] + times[here][there]
            if there in stops:
                clock = max(clock, windows[there][0])
                if clock > windows[there][1]:
                    return math.inf
        return clock + (service[nodes[-1]] if vehicle["end"] is None else 0)

    for start in range(vehicle.get("earliest", 0), 90):
        end = end_after(start)
        if end == math.inf or end > latest:
            break
        if end - start <= vehicle.get("max_duration", math.inf):
            return vehicle.get("fixed_cost", 0) + sum(graph["matrix"][here][there] for here, there in pairwise(nodes))
    return math.inf


def optimum(graph, vehicles):
    """The fewest unserved stops, and then the least cost."""
    stops = frozenset(range(2, len(graph["matrix"])))
    fleet = [index for index, vehicle in enumerate(vehicles) for _ in range(vehicle["count"])]

    @cache
    def best_route(index, chosen):
        return min(route_cost(graph, vehicles[index], order) for order in permutations(chosen))

    @cache
    def best(used, left):
        if used == len(fleet):
            return len(left), 0
        found = [best(used + 1, left)]
        for size in range(1, len(left) + 1):
            for chosen in combinations(sorted(left), size):
                if (cost := best_route(fleet[used], chosen)) < math.inf:
                    unserved, rest = best(used + 1, left - set(chosen))
                    found.append((unserved, rest + cost))
        return min(found)

    return best(0, stops)
