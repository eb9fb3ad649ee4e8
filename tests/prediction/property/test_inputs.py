import json

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import torch
from rdkit import Chem
from torch_geometric.data import Data, InMemoryDataset

from greedyq.prediction.property.inputs import read_examples, read_graphs
from greedyq.prediction.property.objects import as_json, convert
from greedyq.problems.errors import InputError
from support.prediction import coloured_rings, molecule_model, ring_model

GRAPHS = coloured_rings(4, 3)
LISTED = pd.DataFrame({"Graph": [f"g{at}" for at in range(4)]})
NODES = pd.DataFrame(
    {"graph": f"g{at}", "node": node, **data} for at, graph in enumerate(GRAPHS) for node, data in graph.nodes.items()
).sample(frac=1, random_state=0)
EDGES = pd.concat(nx.to_pandas_edgelist(graph).assign(graph=f"g{at}") for at, graph in enumerate(GRAPHS))[::-1]


def assert_same_graphs(data, **tables):
    np.testing.assert_allclose(ring_model().embed(data, **tables), ring_model().embed(GRAPHS), atol=1e-5)


def test_tables_and_json_give_the_same_graphs_as_objects():
    assert_same_graphs(pd.DataFrame({"graph": pd.Series(GRAPHS, dtype=object)}))
    assert_same_graphs(
        LISTED,
        nodes=NODES.to_csv(sep=";").upper().replace("RED", "red").replace("BLUE", "blue").replace("G", "g").encode(),
        edges=EDGES,
    )
    assert_same_graphs((LISTED, NODES, EDGES))
    assert_same_graphs({"graphs": LISTED, "nodes": NODES, "edges": EDGES})
    assert_same_graphs(json.dumps([{"graph": as_json(convert(graph))} for graph in GRAPHS]).encode())
    assert len(ring_model().predict(LISTED[1:3], nodes=NODES, edges=EDGES)) == 2


def test_a_table_names_files_in_its_own_folder_but_an_upload_names_none(tmp_path):
    names = "a.graphml", "b.gml", "c.graphml.gz", "d.json"
    for write, graph, name in zip((nx.write_graphml, nx.write_gml, nx.write_graphml), GRAPHS, names, strict=False):
        write(graph, tmp_path / name)
    (tmp_path / "d.json").write_text(json.dumps(nx.node_link_data(GRAPHS[3], edges="links")))
    (tmp_path / "table.csv").write_text("\n".join(["graph", *names]))
    assert_same_graphs(tmp_path / "table.csv")
    with pytest.raises(InputError, match=r"line 2: .* is not a graph in JSON"):
        read_graphs(f"graph\n{tmp_path / 'a.graphml'}".encode())
    (tmp_path / "e.txt").write_text("a b 2\nb c 3\n")
    assert read_graphs([tmp_path / "e.txt"]).graphs.edge_attributes["weight"].tolist() == [2, 3]


def test_geometric_graphs_bring_their_features_and_targets():
    path = torch.tensor([[0, 1, 1, 2], [1, 0, 2, 1]])
    listed = [Data(torch.eye(3), path, torch.tensor([5, 5, 7, 7]), torch.tensor([y])) for y in (0.5, 1.5)]
    dataset = InMemoryDataset()
    dataset.data, dataset.slices = dataset.collate(listed)
    for data in (listed, dataset):
        graphs, rows = read_examples(data, None)
        assert (graphs.edges.tolist(), graphs.directed) == ([[0, 1], [1, 2], [3, 4], [4, 5]], False)
        assert graphs.edge_attributes["edge_attr"].tolist() == [5, 7, 5, 7]
        assert graphs.node_attributes["x[2]"].tolist() == [0, 0, 1] * 2
        assert rows.numbers("target").tolist() == [0.5, 1.5]
    assert read_graphs(Data(edge_index=path[:, :3], num_nodes=3)).graphs.directed


@pytest.mark.parametrize(
    "data",
    [
        "CCO",
        np.array(["CCO"]),
        pd.Series(["CCO"]),
        [Chem.AddHs(Chem.MolFromSmiles("OCC"))],
        {"smiles": "CCO"},
        b"name;SMILES\nethyl alcohol; CCO \n",
    ],
    ids=lambda form: type(form).__name__,
)
def test_every_form_of_a_molecule_gives_one_prediction(data):
    assert molecule_model().predict(data) == pytest.approx(molecule_model().predict(["CCO"]), abs=1e-5)


@pytest.mark.parametrize(
    ("data", "tables", "message"),
    [
        (b"smiles\nCC\n\nC1CC\n", {}, "line 4: 'C1CC' is not valid SMILES"),
        (["C", "C(C)(C)(C)(C)C"], {}, "row 2: .*valence"),
        (["CC O"], {}, "row 1: .*a space"),
        (pd.DataFrame({"smiles": ["C", None]}), {}, "row 2: the SMILES is missing"),
        (b"name,size\na,1\n", {}, "no column named 'smiles' or 'graph'"),
        ([], {}, "empty"),
        ([nx.path_graph(2), nx.Graph()], {}, "row 2: the graph has no nodes"),
        ([{"graph": {"edges": [[1]]}}], {}, "row 1: a graph in JSON has"),
        (LISTED, {}, "give the table of edges too"),
        (LISTED, {"nodes": NODES[NODES.node != 2], "edges": EDGES}, "edges: row .*the node '2' is not among"),
        (LISTED, {"nodes": pd.concat([NODES, NODES]), "edges": EDGES}, "nodes: row .*listed twice"),
    ],
)
def test_a_bad_graph_names_its_row(data, tables, message):
    with pytest.raises(InputError, match=message):
        read_graphs(data, **tables)
