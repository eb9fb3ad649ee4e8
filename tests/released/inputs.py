"""What `record.py` gives a release. Recorded jobs answer these requests, so add to them and change none."""

API_KEY = "released"
TRAIN = "train", "--problem", "vertex_cover", "--steps", "4010"  # the first snapshot comes at step 4,000
TRAIN_RULE = "train", "--problem", "max_cut", "--search", "--minutes", "0.4"  # the first snapshot comes after 20 s

RING = [["a", "b", 2], ["b", "c", 1.5], ["c", "d", 4], ["d", "e", 1], ["e", "a", 3]]
KITE = [["a", "b"], ["a", "c"], ["b", "c"], ["b", "d"], ["c", "d"], ["d", "e"]]
CIRCULANT = [[node, (node + step) % 23] for node in range(23) for step in (1, 3, 8)]  # too dense to be reduced
SETS = {"sets": {"a": [1, 2], "b": [2, "x", 4], "c": [1, 4]}, "costs": {"a": 2, "b": 3, "c": 1.5}}
TERMS = [["a", "a", -3], ["b", "b", -2], ["c", "c", -4], ["a", "b", 4], ["b", "c", -1], ["a", "c", 2]]
REQUESTS = {
    "cover": {
        "problem": "vertex_cover",
        "graph": {"edges": [[0, 1], [0, 2], [2, 3]], "nodes": [0, 1, 2, 3], "node_weights": [5, 1, 2, 4]},
    },
    "cut": {"problem": "max_cut", "graph": {"edges": RING}, "initial_solution": ["a"], "work_limit": 5000},
    "tour": {"problem": "tsp", "graph": {"points": [[0, 0], [0, 3], [4, 3], [4, 0], [2, 0]]}, "seed": 7},
    "roads": {"problem": "tsp", "graph": {"edges": RING[:4]}, "start": "b", "end": "e"},
    "sets": {"problem": "set_cover", "graph": SETS},
    "model": {"problem": "vertex_cover", "graph": {"edges": [["a", "b"], ["b", "c"]]}, "model": "mine"},
    "rule": {
        "problem": "max_cut",
        "graph": {"edges": CIRCULANT},
        "model": "rule",
        "solvers": ["learned", "learned_search"],
        "work_limit": 200_000,
    },
    "visit": {"problem": "tsp", "graph": {"edges": RING}, "visit": ["a", "c", "e"], "keep": 2},
    "fixed cover": {"problem": "vertex_cover", "graph": {"edges": KITE}, "include": ["a"], "exclude": ["d"]},
    "independent": {"problem": "independent_set", "graph": {"edges": KITE}, "include": ["b"], "keep": 2},
    "clique": {"problem": "clique", "graph": {"edges": KITE}, "exclude": ["a"], "deadline": 20},
    "dominating": {"problem": "dominating_set", "graph": {"edges": KITE}, "include": ["e"], "exclude": ["b"]},
    "qubo": {"problem": "qubo", "graph": {"edges": TERMS}, "offset": 10, "keep": 3},
    "ising": {"problem": "ising", "graph": {"edges": TERMS}, "offset": -1.5, "exclude": ["c"]},
    "coverage": {"problem": "max_coverage", "graph": SETS, "budget": 3.5, "exclude": ["b"], "keep": 2},
    "influence": {
        "problem": "influence",
        "graph": {"edges": [["a", "b", 1], ["b", "c", 1], ["d", "e", 1], ["c", "d", 0]], "directed": True},
        "budget": 2,
        "include": ["e"],
        "time_limit": 0.2,
    },
}
EVERY_FIELD = {"draw": True, "explain": True, "solutions": "all"}
BATCH = {"problem": "max_cut", "graphs": [{"edges": RING}, {"edges": RING[:2]}], "solvers": ["learned", "ortools"]}
# About the smallest road network that a server stores as a draft, leaving its shortest paths to a worker.
DRAFT = {
    "problem": "tsp",
    "graph": {"edges": [[node, (node + 1) % 2500, 1] for node in range(2500)]},
    "visit": list(range(0, 2500, 5)),
    "solvers": ["learned", "greedy"],
}
PREDICT = {"model": "property", "data": ["CCO", "CCOCCN"]}

_MOLECULES = ["C" * carbons + "CO" * oxygens for carbons in range(1, 7) for oxygens in range(6)]
# By task: a table, and the options that go with it. The smallest model of `addition` takes 2 MB, so it is left out.
FITS = {
    "property": (
        [{"smiles": smiles, "target": smiles.count("O") + 0.5} for smiles in _MOLECULES],
        {"width": 4, "networks": 1},
    ),
    "events": ([{"user": f"u{hour % 3}", "item": f"i{hour % 4}", "time": hour} for hour in range(60)], {}),
    "facts": (
        [{"subject": f"s{day % 3}", "relation": "visits", "object": f"o{day % 4}", "time": day} for day in range(60)],
        {},
    ),
}
QUESTIONS = {
    "property": ([{"smiles": smiles} for smiles in PREDICT["data"]], {}),
    "events": ([{"user": "u1", "time": 60}], {"k": 2}),
    "facts": ([{"subject": "s1", "relation": "visits", "time": 60}], {"k": 2}),
}
