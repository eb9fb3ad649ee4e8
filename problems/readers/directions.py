"""Which way each edge runs, where a column or an attribute says so, for the problems in which that matters."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from greedyq.problems.errors import InputError, quoted
from greedyq.problems.kernels.arrays import Reals, indices
from greedyq.problems.readers import columns
from greedyq.problems.readers.columns import Roles
from greedyq.problems.readers.numbers import NO_ENTRY, TICKS
from greedyq.problems.readers.options import ReadOptions
from greedyq.problems.readers.table import Table
from greedyq.problems.source import Source

WHO_FOLLOWS = "influence runs from the one who is followed to the follower: set source=, target= and directed=true"

_BOTH, _FORWARD, _BACKWARD = 0, 1, -1
_WAYS = dict.fromkeys(("both", "b", "two-way", "twoway", "undirected", "mutual", "bidirectional", "<->"), _BOTH)
_WAYS |= dict.fromkeys(("forward", "ft", "one-way", "oneway", "directed", "->"), _FORWARD)
_WAYS |= dict.fromkeys(("backward", "reverse", "reversed", "tf", "<-", "-1"), _BACKWARD)
_YES = TICKS | {"1": 1, "t": 1, "0": 0, "f": 0}
_NO = {word: 1 - yes for word, yes in _YES.items()}
# By a column's name, what its cells may say besides `_WAYS`.
_ANSWERS = {"oneway": _YES, "isoneway": _YES, "directed": _YES, "isdirected": _YES}
_ANSWERS |= {"twoway": _NO, "bidirectional": _NO, "undirected": _NO, "direction": {}}
_NAMES_A_WAY = re.compile(r"(?i)(un)?directed|(one|two)[- ]?way")  # under any name, such as Gephi's Type
_FOLLOWS = re.compile(r"(?i)follow(s|ing|er|ed[ _]by)?")
_FOLLOWED_WORDS = {"followed", "followee", "following", "follows", "influencer", "leader", "cited", "retweeted"}
_FOLLOWED_WORDS |= {"subscribed", "sender", "referrer"}
_FOLLOWER_WORDS = {"follower", "followers", "fan", "subscriber", "influenced", "citing", "retweeter"}
_FOLLOWER_WORDS |= {"receiver", "recipient", "referred"}
_DIRECTION_WORDS = {"oneway", "twoway", "direction", "dir", "directed", "undirected", "bidirectional", "mutual"}
_DIRECTION_WORDS |= {"return", *columns.BACK_WORDS}


def honour_directions(table: Table, roles: Roles, source: Source, options: ReadOptions) -> None:
    """Turn each row into the ways that are open, and add to `roles` the column that says which those are."""
    if options.problem.formats.takes_probabilities and "source" in roles:
        _put_followers_last(table, roles, source, options)
    there = np.ones(len(table)) if source.weights is None else source.weights
    back = np.full(len(table), np.inf)
    if options.problem.formats.takes_places and (pair := _cost_each_way(table.names, roles.get("weight"))):
        roles["reverse_cost"], source.directed = pair[1], True
        costs = table.numbers(pair, options.decimal, NO_ENTRY)
        if pair[0] != roles.get("weight"):
            costs = np.where(costs >= 0, there[:, None], np.inf)
        there, back = np.where(costs >= 0, costs, np.inf).T  # in pgRouting, a negative cost closes that way
    elif options.directed is not False and (ways := _ways(table, roles, options)) is not None:
        if source.directed is False and ways.any() and options.directed is None:
            raise InputError("the graph is undirected, but has one-way edges; set directed=true or directed=false")
        source.directed = bool(source.directed or options.directed or ways.any())
        if source.directed:
            there, back = np.where(ways == _BACKWARD, np.inf, there), np.where(ways == _FORWARD, np.inf, there)
    else:
        refuse_directions((table.names[at] for at in table.unused(roles.values())), options)
    if not np.isfinite(there).all() or np.isfinite(back).any():
        _keep_open_ways(table, source, there, back)


def refuse_directions(unused: Iterable[str], options: ReadOptions) -> None:
    if not options.problem.formats.takes_direction or options.directed is not None:
        return
    for name in unused:
        if _DIRECTION_WORDS & {*columns.words(name), columns.key(name)}:
            raise InputError(
                f"{quoted(name)} may say which way an edge runs, but is not understood: give a table a column "
                "`oneway` of yes and no, or set directed=true or directed=false for all edges"
            )


def _put_followers_last(table: Table, roles: Roles, source: Source, options: ReadOptions) -> None:
    first, second = (_follower_score(table.names[roles[role]]) for role in ("source", "target"))
    if first or second:
        source.directed = True
    if "source" in options.columns:
        return
    if first > second:
        source.edges = indices(indices(source.edges)[:, ::-1])
        roles["source"], roles["target"] = roles["target"], roles["source"]
    elif first == second and (first or any(_FOLLOWS.fullmatch(cell) for row in table.sample for cell in row)):
        raise InputError(f"the table says who follows whom, and {WHO_FOLLOWS}")


def _follower_score(name: str) -> int:
    """Return 1 if a column of this name holds followers, -1 if it holds those whom they follow, and otherwise 0."""
    words = set(columns.words(name))
    score = bool(words & _FOLLOWER_WORDS) - bool(words & _FOLLOWED_WORDS)
    return -score if words & {"by", "of"} else score  # followed_by holds followers


def _cost_each_way(names: list[str], weight: int | None) -> list[int] | None:
    """Find two columns such as cost and reverse_cost. The pair that has the `weight` comes first."""
    by_words = {frozenset(columns.words(name)) - {"forward"}: at for at, name in enumerate(names)}
    pairs = [
        [by_words[words - columns.BACK_WORDS], back]
        for words, back in by_words.items()
        if words & columns.BACK_WORDS and words - columns.BACK_WORDS in by_words and columns.is_travel(names[back])
    ]
    return min(pairs, key=lambda pair: pair[0] != weight, default=None)


def _ways(table: Table, roles: Roles, options: ReadOptions) -> np.ndarray | None:
    """Return which way each row runs, or None if no column says so."""
    unused = table.unused(roles.values())
    by_key = {columns.key(table.names[at]): at for at in unused}
    for at in unused:
        if any(map(_NAMES_A_WAY.fullmatch, table.sampled(at))):
            by_key.setdefault("direction", at)
    for key in filter(by_key.__contains__, _ANSWERS):
        codes, cells = pd.factorize(table.texts([by_key[key]]).ravel())
        said = [cell.strip().casefold().replace(" ", "-") for cell in cells]
        meanings = _ANSWERS[key] | _WAYS
        if {"b", "ft", "tf"} & set(said):  # the codes of Geofabrik and ArcGIS, in which f, t and n are not yes and no
            meanings = _WAYS | {"f": _FORWARD, "t": _BACKWARD, "": _BOTH}
        ways = np.array([meanings.get(word, np.nan) for word in said])[codes]
        if not (unknown := np.isnan(ways)).any():
            roles["oneway"] = by_key[key]
            return ways
        if options.directed is None:
            raise InputError(
                f"{table.place(int(unknown.argmax()))}: {quoted(cells[codes[unknown.argmax()]])} under "
                f"{quoted(table.names[by_key[key]])} is not understood: write forward, backward or both, or set "
                "directed=true or directed=false for all edges"
            )
    return None


def _keep_open_ways(table: Table, source: Source, there: Reals, back: Reals) -> None:
    """`there` and `back` have each row's cost in the two directions, which is not finite where that way is closed."""
    edges, size = indices(source.edges), np.int64(len(source.labels))
    forward, backward = edges[:, 0] * size + edges[:, 1], edges[:, 1] * size + edges[:, 0]
    if (absent := ~np.isfinite(there) & ~np.isfinite(back) & (forward != backward)).any():
        first = table.place(int(absent.argmax()))
        source.warnings.append(f"Rows without a cost ({absent.sum():,}, the first at {first}) mean no direct way.")
        if np.isin(backward[absent], forward[~absent]).any():  # closed in one direction only
            source.directed = True
    ways = pd.DataFrame({"way": np.append(forward, backward), "cost": np.append(there, back)})
    listed_already = ways.duplicated().to_numpy()[len(edges) :]
    costs = np.column_stack([there, np.where(listed_already, np.inf, back)]).ravel()
    source.edges = np.hstack([edges, edges[:, ::-1]]).reshape(-1, 2)[np.isfinite(costs)]
    source.weights = None if source.weights is None else costs[np.isfinite(costs)]
