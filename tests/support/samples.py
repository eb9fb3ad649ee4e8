"""Small inputs: one weighted graph written in every format, TSPLIB files, and a set cover instance."""

import io
import json
import zipfile

import networkx as nx
from openpyxl import Workbook

SIZE = 5
EDGES = {(1, 2): 3, (1, 3): -1.5, (2, 3): 2, (3, 4): 7, (4, 5): 0.25, (2, 5): 1}
SET_SYSTEM = {
    "sets": {"a": [1, 2], "b": [2, "x", 4], "c": [1, 4], "d": []},
    "costs": {"a": 2, "b": 3, "c": 1.5, "d": 0},
}


def workbook(*sheets):
    book, file = Workbook(), io.BytesIO()
    for number, rows in enumerate(sheets):
        sheet = book.create_sheet(f"Sheet {number + 1}")
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


def files(size=SIZE, edges=EDGES):
    """The graph as the bytes of a file in each format, by format name. Nodes are numbered from 1."""
    graph = nx.Graph()
    graph.add_nodes_from(range(1, size + 1))
    graph.add_weighted_edges_from((u, v, float(weight)) for (u, v), weight in edges.items())
    rows = [(u, v, weight) for (u, v), weight in edges.items()]

    def lines(template):
        return "".join(template.format(*row) + "\n" for row in rows)

    adjacency = "".join(" ".join(f"{v} {e['weight']}" for v, e in graph[u].items()) + "\n" for u in graph)
    texts = {
        "dimacs": f"c a graph\np edge {size} {len(rows)}\n" + lines("e {} {} {}"),
        "pace": f"p td {size} {len(rows)}\n" + lines("{} {} {}"),
        "gset": f"{size} {len(rows)}\n" + lines("{} {} {}"),
        "metis": f"% a graph\n{size} {len(rows)} 1\n{adjacency}",
        "matrix_market": f"%%MatrixMarket matrix coordinate real general\n% a\n{size} {size} {len(rows)}\n"
        + lines("{} {} {}"),
        "edge_list": "\n".join(nx.generate_edgelist(graph)),
        "csv": "source,target,weight\n" + lines("{},{},{}"),
        "tsv": "from\tto\tcost\n" + lines("{}\t{}\t{}"),
        "graphml": "\n".join(nx.generate_graphml(graph)),
        "gml": "\n".join(nx.generate_gml(graph)),
        "node_link": json.dumps(nx.node_link_data(graph, edges="links")),
        "json": json.dumps({"edges": rows}),
    }
    return {name: text.encode() for name, text in texts.items()} | {"xlsx": workbook([("u", "v", "weight"), *rows])}


def tsplib(kind, section, dimension=3, extra=""):
    name = "EDGE_WEIGHT_SECTION" if kind == "EXPLICIT" else "NODE_COORD_SECTION"
    return f"NAME : t\nTYPE : TSP\nDIMENSION : {dimension}\nEDGE_WEIGHT_TYPE : {kind}\n{extra}{name}\n{section}\nEOF\n"


def ods(rows, rows_each=1):
    """An OpenDocument spreadsheet, with the empty cells that LibreOffice repeats to the sheet's edges."""

    def cell(value):
        kind = (
            'office:value-type="string"'
            if isinstance(value, str)
            else f'office:value-type="float" office:value="{value}"'
        )
        return f"<table:table-cell {kind}><text:p>{value}</text:p></table:table-cell>"

    def row(values, times):
        rest = '<table:table-cell table:number-columns-repeated="16000"/>'
        cells = "".join(map(cell, values)) + rest
        return f'<table:table-row table:number-rows-repeated="{times}">{cells}</table:table-row>'

    sheet = "".join(row(values, rows_each) for values in rows) + row([], 1_000_000)
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr(
            "content.xml", f'<office:spreadsheet><table:table table:name="A">{sheet}</table:table></office:spreadsheet>'
        )
    return file.getvalue()
