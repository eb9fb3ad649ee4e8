"""Small inputs: one weighted graph written in every format, TSPLIB files, and a set cover instance."""

import base64
import gzip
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


# An xls workbook, which no dependency can write. Its rows are: source, target, weight; 007, Köln, 2.5; Köln, 8, 1.
XLS = gzip.decompress(
    base64.b64decode(
        "H4sIAAAAAAACA+1YTWgTQRT+ZvPTJDRpUlOhFUoIWLX2EPGgl3ZV0B7UUr0oImjaLjUkbGQbET1oteYoCJ4UL4VevFS9+IMKevMgVFQQBCHR"
        "Y0+Cioc265u3u22qOTSgRWW+Zd68efO+mbc7P7uzr+YSlel7XVX8hAH4ULPDCNbZBKWwV4iD6m1bql4eomQr/FMIh2gggwE8jr5skWMox7sK"
        "DXf9z0kCHykdx2kMFU0jtYbYwzFkhYyhn6TALbLE0MlRtbMcZbmO5R32fMJyF1uusuwn34o4hjl9qHenO4uPammui0G2+4A579myDR14IWfx"
        "xWvC8Q1gt5XLFv7Oim5/K2ZA4zZomIaVLVSQpAGcwVc7BXzxVuqzlLKvrV2A7N9X2lsa2K9rfmAS9kme4GVE8dYnawI4kDPzEwvI8HoMOOty"
        "onjGGjVIKWWtcaNEylkjN36qRJRMZge1tP9bwYzIPZrXdHzFmo7yXG8lOYY21hM84+O0ay/c/vz64MiwfoItk7yPO7v9RhkgbFySDCLHuMa3"
        "JHuZsZXlZW51A+tdLJMUOeU9wx2usm+Kfa5wbQ/1s53xRt9Up28mvTx/6GF3+ZO+hfTZwer55Ow7fRppevuMEV9eU+gTfeLmDYlHupcLd2f4"
        "wLLzl10ipMXd2G33ldaGRURYTbB0SvLpiKWS5j4ryRYN2ILZPtdfMFs+twuaLEn2vM9haw3YGrOl/1OOXrLTbAty3wNaO+5LJ9rXlhGBgoKC"
        "goKCgoKCQvMQ/I3pfM37l88a8lDJ/3UWKdXUb5L/FodRpKtEB9O9MCm3cK6p+bMeAeG1JVbJ8f4XShyh3i3kMcJx5Juev3RiEvX3s2pi/Pct"
        "oWb7rzUT5x/u/wexwZlBABYAAA=="
    )
)
