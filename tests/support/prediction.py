"""Small generated data for the prediction tasks, and models trained on it once for each process."""

from functools import cache

import networkx as nx
import numpy as np
import pandas as pd

import greedyq


def chains(count, seed):
    """Branched chains of carbon, oxygen and nitrogen. The target counts the oxygens, less half the nitrogens."""
    rng = np.random.default_rng(seed)
    smiles = ["".join(rng.choice(["C", "CO", "CN", "C(C)", "C=CC"], rng.integers(2, 8))) for _ in range(count)]
    return pd.DataFrame({"smiles": smiles, "score": [one.count("O") - one.count("N") / 2 + 0.25 for one in smiles]})


def coloured_rings(count, seed):
    """Rings with node and edge types. A graph's class says whether most of its edges are strong."""
    rng, graphs = np.random.default_rng(seed), []
    for _ in range(count):
        graph, share = nx.cycle_graph(int(rng.choice([5, 7, 9]))), rng.choice([0.1, 0.9])
        nx.set_node_attributes(graph, {node: str(rng.choice(["red", "blue"])) for node in graph}, "colour")
        ties = {edge: "strong" if rng.random() < share else "weak" for edge in graph.edges}
        nx.set_edge_attributes(graph, ties, "tie")
        graph.graph["label"] = "tight" if list(ties.values()).count("strong") > len(graph) / 2 else "loose"
        graphs.append(graph)
    return graphs


@cache
def digits():
    """scikit-learn's 1,797 handwritten digits of 8 by 8 pixels."""
    from sklearn.datasets import load_digits

    return load_digits()


def additions(count, length, among, seed=0):
    """Sums of numbers whose digits are drawn from the images `among`."""
    a, b = np.random.default_rng(seed).choice(among, (2, count, length)).tolist()
    values = [[int("".join(map(str, digits().target[number]))) for number in side] for side in (a, b)]
    return pd.DataFrame({"a": a, "b": b, "sum": pd.Series(list(map(sum, zip(*values, strict=True))), dtype=object)})


@cache
def molecule_model(form="mean_field"):
    return greedyq.fit(chains(200, 0), "property", form=form, epochs=12, networks=1, rounds=2, width=16)


@cache
def ring_model():
    return greedyq.fit(coloured_rings(100, 0), "property", epochs=4, networks=2, rounds=2, width=16)


@cache
def addition_model():
    return greedyq.fit(additions(1000, 1, range(1400)), "addition", images=digits().images, epochs=2)
