"""One thread's plan, and the calls of the kernels that change it."""

import numpy as np

from greedyq.problems.kernels.arrays import Indices, Reals
from greedyq.solvers.vrp import annealing, prices, walk
from greedyq.solvers.vrp.encoding import Encoding
from greedyq.solvers.vrp.network import empty_cache
from greedyq.solvers.vrp.routes import empty_routes
from greedyq.solvers.vrp.settings import Settings

_STEPS_PER_WORK = 320  # the kernels' elementary steps in one of `Budget`'s work units
_FILLING_POSITIONS = 3000  # the most that `fill` tries for a stop that fits nowhere nearby
_FILLING = Settings(neighbors=24.0, blink_rate=0.0)


class Walker:
    """Its plans name their stops by place. Call `restart` first."""

    def __init__(self, encoding: Encoding, seed: int) -> None:
        self._network = encoding.network
        self._legs = encoding.legs._replace(cache=empty_cache(len(encoding.legs.cache)))
        self._plan = empty_routes(encoding)
        self._arrays = self._plan.nodes, self._plan.routes, self._plan.rooms
        self._empty = [array.copy() for array in self._arrays]
        self._walk = walk.new_walk(encoding.network, seed)
        self._totals = self._walk.totals[0]
        self._seeds = np.zeros(0, np.uint32)
        self._next_seed = 0

    def restart(self, solution: Indices, stops: Indices, allowed: Indices) -> None:
        """Begin afresh from `solution`, to serve `stops` with `allowed` vehicles of each type."""
        state = self._walk
        self._seeds = stops.astype(np.uint32)
        for array, empty in zip(self._arrays, self._empty, strict=True):
            array.view(np.uint8)[:] = empty.view(np.uint8)
        state.allowed[:] = allowed
        state.spares[:] = np.where(allowed > 0, self._network.types["first"], -1)
        state.unserved[: len(stops)] = stops
        state.slots[:] = -1
        state.slots[stops] = np.arange(len(stops))
        state.tries[:] = 0
        state.best_next[:] = self._plan.nodes["next"][0]
        state.is_changed[:] = False
        state.totals[0] = (0.0, len(stops), 0, np.inf, len(stops) + 1, 0)
        walk.load(self._network, self._legs, self._plan, state, solution)

    def take_prices(self, by_stop: Reals) -> None:
        prices.spread_over_routes(by_stop, self._plan)

    def note_prices(self, by_stop: Reals) -> None:
        prices.note_by_stop(self._plan, by_stop)

    def fill(self, stops: Indices) -> None:
        """Insert these unserved stops in order, where they fit."""
        arguments = self._network, self._legs, self._plan, self._walk
        annealing.fill(*arguments, _FILLING, stops.astype(np.uint32), _FILLING_POSITIONS)

    def anneal(self, settings: Settings, traits: Reals, region: int, work: float) -> float:
        """Ruin around the next `region` stops, which lie close together. Returns the work that it really did."""
        seeds = self._seeds
        if region < len(seeds):
            seeds = seeds.take(range(self._next_seed, self._next_seed + region), mode="wrap")
            self._next_seed = (self._next_seed + region) % len(self._seeds)
        arguments = self._network, self._legs, self._plan, self._walk
        return annealing.anneal(*arguments, settings, traits, seeds, int(work * _STEPS_PER_WORK) + 1) / _STEPS_PER_WORK

    @property
    def score(self) -> tuple[int, float]:
        """The number of unserved stops, and the cost. Lower is better."""
        return self._totals["unserved"].item(), self._totals["cost"].item()

    @property
    def is_feasible(self) -> bool:
        return not self._totals["faulty"]

    @property
    def best_score(self) -> tuple[int, float]:
        return self._totals["best_unserved"].item(), self._totals["best_cost"].item()

    def current(self) -> Indices:
        return walk.read(self._network, self._plan.nodes["next"][0].copy())

    def best(self) -> Indices:
        return walk.read(self._network, self._walk.best_next)
