"""What a column's or an attribute's name says about its role, such as source, weight or latitude."""

import re
from collections.abc import Callable, Collection, Sequence
from functools import lru_cache

from greedyq.problems.errors import InputError, quoted
from greedyq.problems.formats import takers_of_orders
from greedyq.problems.readers.options import ReadOptions

Roles = dict[str, int]  # role -> column

NO_WEIGHT = "none"  # the value of `weight=` that makes every edge weigh 1

# Whole names of an edge list's source and target columns, in the form that `key` returns.
_END_NAMES = (
    *("source target", "from to", "src dst", "src dest", "origin destination", "source destination", "u v", "i j"),
    *("node1 node2", "nodea nodeb", "fromnode tonode", "fromnodeid tonodeid", "fromid toid", "sourceid targetid"),
    *("id1 id2", "city1 city2", "start end", "tail head", "inputid targetid"),
)
BACK_WORDS = {"reverse", "rev", "back", "backward"}  # as in reverse_cost
# Words that mark the two ends in names that are otherwise equal, as in start_vid and end_vid.
_SOURCE_WORDS = {"source", "from", "src", "origin", "orig", "start", "followed", "followee", "following"}
_TARGET_WORDS = {"target", "to", "dst", "dest", "destination", "end", "follower"}
# Each role's whole names, best first.
_NAMES = {
    "weight": ("weight", "cost", "distance", "length", "dist", "value", "w"),
    "node_weight": ("weight", "cost", "nodeweight"),
    "label": ("name", "label", "city", "id", "place", "location", "node", "stop"),
    "latitude": ("latitude", "lat"),
    "longitude": ("longitude", "lon", "lng", "long"),
    **{axis: (axis, f"{axis}coord", f"{axis}coordinate") for axis in "xyz"},
    "set": ("set", "sets", "subset", "subsets"),
    "value": ("value", "values", "worth", "profit", "population"),
    "element": ("element", "elements", "item", "items", "member", "members", "covers", "covered", "contains"),
}
# Further whole names, for a problem whose edges are terms.
_TERM_NAMES = {
    "weight": ("q", "j", "bias", "coefficient", "coef", "coupling"),
    "node_weight": ("h", "field", "bias", "linear"),
}
_PROBABILITY_WORDS = {"prob", "probability", "chance", "likelihood"}
# The words that give a role as part of a longer name, as in stop_lat. A whole name comes first.
_WORDS = {
    "weight": {"weight", "weights", "cost", "costs", "distance", "length", "dist"},
    "label": {"name", "label", "title", "id"},
    "latitude": {"latitude", "lat", "latitud", "breitengrad"},
    "longitude": {"longitude", "lon", "lng", "long", "longitud", "längengrad"},
    "x": {"x", "easting"},
    "y": {"y", "northing"},
    "z": {"z"},
    "set": {"set", "subset"},
    "element": {"element", "elements", "item", "items", "member", "members"},
}
# These name the cost of a leg, but seldom an edge's weight in other problems.
_TRAVEL_WORDS = {"duration", "time", "traveltime", "minutes", "min", "mins", "seconds", "sec", "hours", "price", "fare"}
_TRAVEL_WORDS |= {"km", "kilometres", "kilometers", "miles", "mi", "metres", "meters"}
# These name limits on a tour, none of which is honoured.
_LIMIT_WORDS = {"demand", "capacity", "load", "quantity", "earliest", "latest", "window", "tw", "ready", "due"}
_LIMIT_WORDS |= {"deadline", "open", "opens", "close", "closes", "service", "priority", "start", "end", "time"}
_TIME_WORDS = {"time", "timestamp", "date", "day", "year", "hour", "tw", "window"}
_NOT_NODES = _TIME_WORDS | {"x", "y"} | _WORDS["latitude"] | _WORDS["longitude"]
# These say how often an element must be covered, or that a set must be chosen.
_DEMAND_WORDS = {"demand", "required", "requirement", "need", "needed", "needs", "times", "multiplicity", "mandatory"}
_DEMAND_WORDS |= {"mincover", "coverage", "minimum", "min", "count", "redundancy", "frequency", "rhs", "atleast"}
_DEMAND_WORDS |= {"quantity", "qty"}
_OBJECTIVE_WORDS = {"offset", "constant", "sense", "maximize"}
_OTHER_TERM_NAMES = "h", "field", "linear", "k"  # of a linear term, or a third variable, beside each pair
_CODE_WORDS = {"id", "key", "index", "osmid", "fid", "gid", "seq", "row", "unnamed", "no", "nr", "oneway", "rank"}
_CODE_WORDS |= {"code", "type", "class", "category", "unit", "centre", "center"}
_ADDRESS_NAMES = {"address", "street", "streetaddress", "address1", "addressline1", "deliveryaddress", "adresse"}
_ADDRESS_NAMES |= {"postcode", "postalcode", "zip", "zipcode", "plz"}
_MAX_LISTED = 25


@lru_cache(1024)
def words(name: str) -> tuple[str, ...]:
    """Split a name into lower-case words, without a unit in brackets: `EdgeWeight (kg)` gives edge and weight."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", re.sub(r"[(\[].*", "", name))
    return tuple(re.findall(r"[^\W_]+", spaced.casefold()))


def key(name: str) -> str:
    return "".join(words(name))


def listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MAX_LISTED:,} more" if len(names) > _MAX_LISTED else ""
    return ", ".join(map(quoted, names[:_MAX_LISTED])) + more


def chosen(names: Sequence[str], role: str, options: ReadOptions) -> list[int]:
    """Return the columns that the user's option for `role` matches: by name, in any case, or by number from 1."""
    wanted = options.columns[role].strip()
    return (
        [at for at, name in enumerate(names) if name == wanted]
        or [at for at, name in enumerate(names) if name.casefold() == wanted.casefold()]
        or [at for at in range(len(names)) if str(at + 1) == wanted]
    )


def candidates(names: Sequence[str], role: str, options: ReadOptions, whole: bool) -> list[int]:
    """Return the user's column for `role`, or else those that have one of its whole names or one of its words."""
    if role in options.columns:
        return chosen(names, role, options)
    formats = options.problem.formats
    own = dict(formats.role_words).get(role, ())
    if whole:
        keys = list(map(key, names))
        terms = _TERM_NAMES.get(role, ()) if formats.takes_terms else ()
        return [at for usual in (*_NAMES[role], *terms, *own) for at, name in enumerate(keys) if name == usual]
    return [at for at, name in enumerate(names) if {*_WORDS.get(role, ()), *own} & set(words(name))]


def only(found: Sequence[int], names: Sequence[str], role: str) -> int | None:
    if len(found) > 1:
        one, other = (quoted(names[at]) for at in found[:2])
        raise InputError(f"both {one} and {other} could be the {role}; set {role}= to one, or rename the other")
    return found[0] if found else None


def find(names: Sequence[str], role: str, options: ReadOptions) -> int | None:
    """Return the column for `role`, or None. Raise InputError if two fit equally well."""
    found = candidates(names, role, options, True) or candidates(names, role, options, False)
    return only(_weight_first(found, names), names, role)


def _weight_first(found: list[int], names: Sequence[str]) -> list[int]:
    """The name `weight` beats its synonyms."""
    return [at for at in found if key(names[at]) == "weight"] or found


def _pair(names: Sequence[str], **found: list[int]) -> Roles:
    """Return a column for each of two roles, or nothing unless both have candidates and the two differ."""
    one, other = found.values()
    if not one or not other or one == other:
        return {}
    return {role: only(columns, names, role) or 0 for role, columns in found.items()}


def ends(names: Sequence[str], options: ReadOptions, whole: bool = False) -> Roles:
    """Return the source and target columns, or nothing. With `whole`, only the usual whole names count."""
    keys = ["coupling" if name == "J" and "j" in names else key(name) for name in names]  # as in i, j, J
    for pair in map(str.split, _END_NAMES):
        found = {
            role: chosen(names, role, options)
            if role in options.columns
            else [a for a, k in enumerate(keys) if k == usual]
            for role, usual in zip(("source", "target"), pair, strict=True)
        }
        if roles := _pair(names, **found):
            return roles
    if whole or {"source", "target"} & set(options.columns):
        return {}
    sources, targets = (
        {frozenset(parts - marks): at for at, name in enumerate(names) if (parts := set(words(name))) & marks}
        for marks in (_SOURCE_WORDS, _TARGET_WORDS)
    )
    shared = [rest for rest in sources if rest in targets and sources[rest] != targets[rest] and not rest & _NOT_NODES]
    best = min(shared, key=lambda rest: "id" not in rest, default=None)
    return {} if best is None else {"source": sources[best], "target": targets[best]}


def coordinates(names: Sequence[str], options: ReadOptions) -> Roles:
    """Return the columns of latitude and longitude, or of x, y and perhaps z, or nothing."""
    for whole in (True, False):
        found = {role: candidates(names, role, options, whole) for role in ("latitude", "longitude", "x", "y", "z")}
        geographic, planar = (
            {} if rival in options.columns else _pair(names, **{role: found[role] for role in roles})
            for rival, roles in (("x", ("latitude", "longitude")), ("latitude", ("x", "y")))
        )
        if geographic and planar:
            raise InputError(
                "there are both x, y and latitude, longitude; choose with x= and y=, or latitude= and longitude="
            )
        if planar and (z := only(found["z"], names, "z")) is not None:
            planar["z"] = z
        if geographic or planar:
            return geographic or planar
    return {}


def weight(names: Sequence[str], options: ReadOptions, usable: Callable[[int], bool]) -> int | None:
    """Return the column of edge weights, or None. One without a usual whole name must be `usable`, such as numeric."""
    formats = options.problem.formats
    if not formats.takes_edge_weights:
        return None
    chances = [at for at, name in enumerate(names) if is_probability(name)]
    if chances and formats.takes_probabilities and "weight" not in options.columns:
        return only(chances, names, "weight")
    if (found := candidates(names, "weight", options, True)) or "weight" in options.columns:
        return only(_weight_first(found, names), names, "weight")
    marks = _WORDS["weight"] | (_TRAVEL_WORDS if formats.takes_places else set())
    found = [at for at, name in enumerate(names) if marks & set(words(name)) and not is_code(name) and usable(at)]
    return only(found, names, "weight")


def has_weight_word(name: str) -> bool:
    return bool(_WORDS["weight"] & set(words(name)))


def is_travel(name: str) -> bool:
    """Whether the name is that of a leg's length, time or cost."""
    return bool((_TRAVEL_WORDS | {"cost", "distance", "dist", "length"}) & set(words(name)))


def names_target_first(name: str) -> bool:
    """Whether a name such as `to/from` speaks of where an edge ends before it speaks of where it starts."""
    marks = [word for word in words(name) if word in _SOURCE_WORDS | _TARGET_WORDS]
    return marks not in ([], ["to"]) and marks[0] in _TARGET_WORDS  # `to` alone labels the columns


def is_address(name: str) -> bool:
    return key(name) in _ADDRESS_NAMES


def is_plural(name: str) -> bool:
    return any(re.fullmatch(r".*[^su]s|covered|list|following", word) for word in words(name))


def is_probability(name: str) -> bool:
    return key(name) == "p" or bool(_PROBABILITY_WORDS & set(words(name)))


def is_demand(name: str) -> bool:
    return bool(_DEMAND_WORDS & {*words(name), key(name)})


def is_time(name: str) -> bool:
    return bool(_TIME_WORDS & set(words(name)))


def is_code(name: str) -> bool:
    """Whether the name is that of an id or a category, which is no amount even if it is a number."""
    return bool(_CODE_WORDS & set(words(name)))


def is_limit(name: str) -> bool:
    return bool(_LIMIT_WORDS & set(words(name)))


def unused_warnings(noun: str, names: Collection[str], options: ReadOptions, hint: str = "") -> list[str]:
    """Name the columns or attributes that played no part, and first those that look like limits on a tour.

    Raise InputError for one that could change the answer.
    """
    formats = options.problem.formats
    minds_chances = formats.takes_sets or (formats.takes_probabilities and "weight" not in options.columns)
    for name in names:
        if formats.takes_terms and (_OBJECTIVE_WORDS & set(words(name)) or key(name) in _OTHER_TERM_NAMES):
            raise InputError(
                f"{quoted(name)} could change the objective: give only terms of one or two variables, "
                "each in a row of its own, and set any constant as offset="
            )
        if minds_chances and _PROBABILITY_WORDS & set(words(name)):
            raise InputError(
                f"{quoted(name)} could be a probability, which only the edges of influence have: remove it"
            )
        if formats.takes_sets and is_demand(name):
            other_use = ", or if it holds the elements' values, set value= to it" if formats.takes_values else ""
            raise InputError(f"{quoted(name)} could be a demand, but an element is covered once: remove it{other_use}")
    limits = [name for name in names if is_limit(name)] if formats.takes_places else []
    if not (ordered := list(dict.fromkeys([*limits, *names]))):
        return []
    shown = re.sub(r"'column (\d+)'", r"\1", listed(ordered))
    subject = f"{noun} {shown} was" if len(ordered) == 1 else f"{noun}s {shown} were"
    caution = ""
    if limits and not formats.takes_orders:
        caution = f" The tour honours no demands, capacities or time windows: set problem={takers_of_orders()}."
    return [f"{subject} not used{hint}.{caution}"]
