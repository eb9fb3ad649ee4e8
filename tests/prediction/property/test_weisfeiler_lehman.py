from itertools import islice

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from greedyq.prediction.property.features import Encoder
from greedyq.prediction.property.inputs import read_graphs
from greedyq.prediction.property.splits import random_splits
from greedyq.prediction.property.targets import Class
from greedyq.prediction.property.weisfeiler_lehman import fit_weisfeiler_lehman, node_labels
from greedyq.prediction.run import TrainingRun
from support.prediction import coloured_rings


def test_labels_separate_the_same_nodes_as_those_of_networkx():
    listed = coloured_rings(30, 0)
    graphs = read_graphs(listed).graphs
    theirs = [
        hashes
        for graph in listed
        for hashes in nx.weisfeiler_lehman_subgraph_hashes(
            graph, "tie", "colour", 3, include_initial_labels=True
        ).values()
    ]
    for depth, ours in enumerate(islice(node_labels(Encoder.fit(graphs).encode(graphs)), 4)):
        assert pd.factorize(ours)[0].tolist() == pd.Series([one[depth] for one in theirs]).factorize()[0].tolist()


def test_a_graphs_output_does_not_depend_on_the_graphs_beside_it():
    graphs = read_graphs(listed := coloured_rings(60, 0)).graphs
    encoder, target = Encoder.fit(graphs), Class("label", ["loose", "tight"])
    truth = np.array([graph.graph["label"] == "tight" for graph in listed], int)
    model = fit_weisfeiler_lehman(encoder.encode(graphs), truth, target, random_splits(truth, 0), TrainingRun(), [3])
    unseen = coloured_rings(20, 1)
    together, *alone = (
        model.outputs(encoder.encode(read_graphs(some).graphs), target) for some in (unseen, *zip(unseen))
    )
    assert together == pytest.approx(np.concatenate(alone), abs=1e-6)
    assert (target.decode(together) == [graph.graph["label"] for graph in unseen]).mean() >= 0.9
