from itertools import islice

import networkx as nx
import pandas as pd

from greedyq.prediction.property.features import Encoder
from greedyq.prediction.property.inputs import read_graphs
from greedyq.prediction.property.weisfeiler_lehman import node_labels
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
