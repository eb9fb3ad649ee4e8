"""Keeps the import paths and names of release 8d37491 working. No class is altered until an old name is used.

It covers the modules that the guide to adding a problem told people to build on, and those that a pickled `Job` or
`Batch` names. New code must not use them. `tests/released` checks every name.
"""

import inspect
import sys
from collections import ChainMap
from itertools import takewhile
from collections.abc import Callable, Iterator
from functools import partial, wraps
from importlib import import_module
from importlib.machinery import ModuleSpec
from operator import attrgetter
from pkgutil import resolve_name
from types import ModuleType
from typing import Any

_REQUESTS = "Metric", "ProblemName", "Graph", "InstanceOptions", "SolveOptions", "EvaluateOptions", "FileOptions"

# For each old module, where its names are now. "*" is the module that has all the others under their old names.
_MOVED: dict[str, dict[str, str]] = {
    "problems.arrays": {
        "*": "problems.kernels.arrays",
        "kernel": "problems.kernels.jit:kernel",
        "inner": "problems.kernels.jit:inner",
    },
    "problems.clock": {"*": "problems.kernels.clock"},
    "problems.layout": {
        "*": "problems.common.drawing",
        "Layout": "problems.base:Layout",
        "of_cities": "problems.tsp.drawing:of_cities",
    },
    "problems.problem": {"*": "problems.base", "Pace": "problems.base:TimeEstimate"},
    "problems.process": {
        "*": "problems.environment",
        "Process": "problems.environment:Environment",
        "Signature": "problems.environment:ObservationSpec",
        "Sketch": "problems.environment:PartialSolution",
    },
    "problems.prohibitive": {"*": "problems.common.cost_caps"},
    "problems.set_cover.features": {"SIGNATURES": "problems.set_cover.features:OBSERVATION_SPECS"},
    "problems.set_cover.process": {
        "*": "problems.set_cover.environment",
        "SetProcess": "problems.set_cover.environment:SetCoverEnvironment",
    },
    "problems.set_cover.rules": {"*": "problems.set_cover.problem"},
    "service.documents": {"*": "service.schemas.responses"},
    "service.openapi": {"*": "service.api.openapi"},
    "service.schemas": {name: f"service.schemas.requests:{name}" for name in _REQUESTS},
    "solvers.bound": {"*": "solvers.comparison.bound", "Bounds": "solvers.base:Bounds"},
    "solvers.chance": {
        "*": "problems.kernels.rng",
        "Dice": "problems.kernels.rng:RngState",
        "dice_for": "problems.kernels.rng:seeded_state",
        "roll": "problems.kernels.rng:next_state",
        "below": "problems.kernels.rng:randint",
    },
    "solvers.cp_sat": {"*": "solvers.common.cp_sat"},
    "solvers.fixed_point": {"*": "solvers.common.fixed_point", "Wholes": "solvers.common.fixed_point:IntWeights"},
    "solvers.greedy": {"*": "solvers.common.greedy"},
    "solvers.registry": {"load": "solvers.base:load", "Queue": "solvers.types:Queue", "QUEUES": "solvers.types:QUEUES"},
    "solvers.sets": {},
    "solvers.sets.bound": {"*": "solvers.set_cover.bound"},
    "solvers.sets.classics": {"*": "solvers.set_cover.classics"},
    "solvers.sets.or_tools": {"*": "solvers.set_cover.or_tools"},
    "solvers.sets.search": {"*": "solvers.set_cover.search", "SetSearch": "solvers.set_cover.search:SetCoverSearch"},
    "solvers.sets.weighting": {"*": "solvers.set_cover.weighting"},
    "solvers.solver": {"*": "solvers.base", "Task": "solvers.base:SolverContext", "Watch": "solvers.base:Callback"},
    "solvers.terms": {"*": "solvers.types", "cell": "solvers.types:csv_cell"},
    "solvers.unlearned": {"*": "solvers.common.prior_greedy"},
}
# These still exist, and call `forward_old_names` themselves.
_EXISTING = "problems.set_cover.features", "service.schemas", "solvers.registry"

# From old to new: the members that a subclass may override, and the fields of records.
_RENAMED_MEMBERS = {
    "problems.base:Problem": {
        "pose": "build_instance",
        "tempered": "cap_costs",
        "pace": "time_estimate",
        "process": "environment",
    },
    "problems.environment:Environment": {
        "fork": "clone",
        "sketch": "partial_solution",
        "signature": "observation_spec",
        "signatures": "observation_specs",
    },
}
_RENAMED_FIELDS = {
    "problems.environment:Observation": {"action_doubt": "action_error_logit", "action_toll": "action_penalty"},
    "solvers.base:SolverContext": {"watch": "callback", "posed": "original"},
    "solvers.common.fixed_point:FixedPoint": {"wholes": "integers"},
}
# Class attributes of a problem that are now fields of its `formats`.
_FORMAT_FLAGS = "takes_edge_weights", "takes_node_weights", "takes_places", "takes_sets"

_adapted: set[type] = set()


class OldPathImporter:
    """An entry for `sys.meta_path` that makes a forwarding module for each old path."""

    def find_spec(self, name: str, *_: Any) -> ModuleSpec | None:
        package, _dot, old = name.partition(".")
        if package != "greedyq" or old not in _MOVED or old in _EXISTING:
            return None
        return ModuleSpec(name, self, is_package=not _MOVED[old])  # type: ignore[arg-type]

    def create_module(self, _: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        forward_old_names(module.__name__)


def forward_old_names(module: str) -> None:
    """Make a module look up the names that it lacks in `_MOVED`."""
    vars(sys.modules[module])["__getattr__"] = partial(_look_up, module)


def _look_up(module: str, name: str) -> Any:
    moved = _MOVED[module.removeprefix("greedyq.")]
    if name == "__all__" and "*" in moved:  # for `from module import *`
        return [key for key in (*moved, *vars(import_module(f"greedyq.{moved['*']}"))) if key[0].isalpha()]
    if name in moved:
        value = resolve_name(f"greedyq.{moved[name]}")
    elif "*" in moved and not name.startswith("__"):
        value = getattr(import_module(f"greedyq.{moved['*']}"), name)
    else:
        raise AttributeError(f"module {module!r} has no attribute {name!r}")
    for cls, renamed in _classes_to_adapt(_RENAMED_MEMBERS):
        _accept_old_members(cls, renamed)
    for cls, renamed in _classes_to_adapt(_RENAMED_FIELDS):
        _accept_old_fields(cls, renamed)
    return value


def _classes_to_adapt(table: dict[str, dict[str, str]]) -> Iterator[tuple[Any, dict[str, str]]]:
    """Each class once, as soon as it is defined. Importing its module here could start an import cycle."""
    for path, renamed in table.items():
        module, name = path.split(":")
        if (cls := getattr(sys.modules.get(f"greedyq.{module}"), name, None)) and cls not in _adapted:
            _adapted.add(cls)
            yield cls, renamed


def _accept_old_members(base: Any, renamed: dict[str, str]) -> None:
    """Whichever of a member's two names a class defines, give it the other too: in today's subclasses and later ones."""

    def mirror(cls: Any) -> None:
        mixins = takewhile(lambda parent: not issubclass(parent, base), cls.__mro__[1:])
        own = dict(ChainMap(*(dict(vars(part)) for part in (cls, *mixins))))
        for old, new in renamed.items():
            if old in own or new in own:
                member = own[old] if old in own else own[new]
                setattr(cls, old, member)
                setattr(cls, new, member)
        if hasattr(cls, "formats"):
            cls.formats = cls.formats._replace(**{flag: own[flag] for flag in _FORMAT_FLAGS if flag in own})
            for flag in _FORMAT_FLAGS:
                setattr(cls, flag, getattr(cls.formats, flag))
        for subclass in cls.__subclasses__():
            mirror(subclass)

    def on_subclass(cls: Any, **options: Any) -> None:
        super(base, cls).__init_subclass__(**options)
        mirror(cls)

    mirror(base)
    declared = base.__annotations__  # the class attributes that each subclass must set
    declared.update({old: declared[new] for old, new in renamed.items() if new in declared})
    base.__init_subclass__ = classmethod(on_subclass)


def _accept_old_fields(record: Any, renamed: dict[str, str]) -> None:
    """Let the fields of a named tuple or a dataclass be read, and passed as keywords, by their old names."""

    def translating(method: Callable[..., Any]) -> Callable[..., Any]:
        return wraps(method)(lambda *given, **named: method(*given, **{renamed.get(k, k): v for k, v in named.items()}))

    for old, new in renamed.items():
        setattr(record, old, property(attrgetter(new)))
    for name in ("__new__", "_replace") if issubclass(record, tuple) else ("__init__",):
        setattr(record, name, translating(getattr(record, name)))
