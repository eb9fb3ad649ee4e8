"""Seeded property tests that cover all the readers."""

import contextlib
import math
from itertools import combinations

import numpy as np
import pytest

from greedyq.problems.errors import InputError
from greedyq.problems.graph import Graph
from greedyq.problems.limits import Limits
from greedyq.problems.registry import PROBLEMS
from greedyq.service.jobs.problem_options import option_names
from greedyq.service.runtime.settings import RequestLimits
from greedyq.solvers.base import Options
from greedyq.solvers.comparison.run import compare
from greedyq.solvers.registry import solvers_for
from support.problems import optimum
from support.reading import Read
from support.samples import files, tsplib


@pytest.mark.parametrize("problem", ["vertex_cover", "max_cut", "tsp"])
@pytest.mark.parametrize("seed", range(4))
def test_relabelling_reordering_scaling_and_the_format_keep_the_optimum(problem, seed):
    rng, size = np.random.default_rng(seed), 6
    pairs = [(u, v) for u, v in combinations(range(size), 2) if v == u + 1 or rng.random() < 0.5]
    weights = rng.integers(1, 9, len(pairs)).tolist()
    plain = Read({"problem": problem, "graph": {"edges": [[*p, w] for p, w in zip(pairs, weights, strict=True)]}})
    expected = optimum(problem, plain.instance if problem == "tsp" else Graph.of(size, pairs, weights))

    names, factor = (1 + rng.permutation(size)).tolist(), float(10.0 ** rng.integers(-9, 10))
    shuffled = {
        tuple(names[node] for node in rng.permutation(pairs[at])): weights[at] * factor
        for at in rng.permutation(len(pairs))
    }
    for name, data in files(size, shuffled).items():
        found = Read(data, problem=problem).optimum()
        assert found == pytest.approx(expected * (1 if problem == "vertex_cover" else factor), rel=1e-9), name


SEED_FILES = files() | {
    "tsplib": tsplib("EUC_2D", "1 0 0\n2 1 5\n3 4 2").encode(),
    "explicit": tsplib("EXPLICIT", "1 2 3", extra="EDGE_WEIGHT_FORMAT: UPPER_ROW\n").encode(),
    "places": b"Stops\nname;lat;lon\na;1,5;2\nb;3;4\nc;5;6\n",
    "distances": b",a,b,c\na,0,3,5\nb,3,0,4\nc,5,4,0\n",
    "bare": b"1 2\n2 3\n3 1\n4 1\n",
    "or_library": b"3 4\n2 3 1.5 4\n2 1 2\n1 3\n3 2\n3 4\n",
    "or_library_rail": b"3 2\n2 2 1 2\n1 2 2 3\n",
    "sets": b'{"sets": {"a": [1, "x"], "b": [1, 2]},\n"costs": {"a": 2.5, "b": 1},\n"nodes": [2]}',
    "hitting": b"p hs 4 2\n1 2\n2 3 4\n",
    "sets, long": b"set,element,cost\na,1,2\na,2,2\nb,2,1\n",
    "sets, ticks": b"element,p,q\na,1,0\nb,1,1\ncost,3,4\n",
    "triangle": b"0\n3 0\n5 4 0\n1 2 inf 0\n",
    "pajek": b'*Vertices 3\n1 "a" 0 1\n*Arcs\n1 2 3\n*Edges\n2 3\n3 1\n',
    "osrm": b'{"code": "Ok",\n"durations": [[0, 1],\n[2, 0]],\n"sources": [{"name": "a"}, {"name": "b"}]}',
    "weighed": b"p edge 2 1\nn 1 5\nn 2 3\ne 1 2\n",
}


TOKENS = [
    *(bytes([c]) for c in b"\n\r\t ,;\"'#%-.0[]{}<>\\\xff\x0c"),
    b"",
    b"nan",
    b"1e999",
    b"9" * 25,
    b"null",
    b"\xc2\xa0",
]


def mutate(data, rng):
    for _ in range(rng.integers(1, 4)):
        at, token = rng.integers(len(data) + 1), TOKENS[rng.integers(len(TOKENS))]
        lines = data.splitlines(keepends=True) or [b""]
        data = [
            data[:at],
            data[:at] + token + data[at:],
            data[:at] + token + data[at + rng.integers(1, 6) :],
            b"".join(lines[row] for row in np.sort(rng.integers(len(lines), size=len(lines)))),
        ][rng.integers(4)]
    return data


@pytest.mark.parametrize("name", SEED_FILES)
def test_a_mutated_file_gives_an_answer_or_a_clear_refusal(name):
    rng, limits = np.random.default_rng(0), RequestLimits(input=Limits(nodes=1000))
    problems = ["set_cover"] * 12 * name.startswith(("or_library", "sets", "hitting")) + list(PROBLEMS)
    for _ in range(120):
        data, problem = mutate(SEED_FILES[name], rng), str(rng.choice(problems))
        print(problem, data)
        with contextlib.suppress(InputError):
            budget = {"budget": "2"} if "budget" in option_names(PROBLEMS[problem]) else {}
            instance = Read(data, limits, problem=problem, **budget).instance
            solvers = [name for name in ("learned", "greedy") if name in solvers_for(problem)]
            options = Options(120, prove=False, work_limit=1000)
            for result in compare(PROBLEMS[problem], instance, solvers, options).results:
                assert result.reason is None
                assert math.isfinite(result.objective)
