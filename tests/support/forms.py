"""Writes one instance in every form that people hold it in: as files, and as Python objects.

Each function returns, by the form's name, the file's text or the object, and the options that it needs.
"""

import io
import json

import networkx as nx
import numpy as np
import pandas as pd
from scipy import sparse

from support.samples import workbook


def _saved(array, **options):
    np.savetxt(text := io.StringIO(), array, **options)
    return text.getvalue()


def _written(write, graph):
    write(graph, file := io.BytesIO())
    return file.getvalue()


def _lines(rows, delimiter=","):
    return "".join(delimiter.join(map(str, row)) + "\n" for row in rows)


def _with_options(forms):
    return {name: form if isinstance(form, tuple) else (form, {}) for name, form in forms.items()}


def of_graph(graph):
    """The forms of a weighted NetworkX graph without isolated nodes. It may be directed."""
    rows = list(graph.edges(data="weight"))
    table, lengths = pd.DataFrame(rows, columns=["source", "target", "weight"]), type(graph)()
    lengths.add_weighted_edges_from(rows, weight="length")
    renamed = table.set_axis(["from_stop_id", "to_stop_id", "distance_km"], axis=1)
    forms = {
        "csv": table.to_csv(index=False),
        "csv with an index": table.to_csv(),
        "csv with an index, saved twice": pd.read_csv(io.StringIO(table.to_csv())).to_csv(index=False),
        "csv with an index and unknown names": table.set_axis(["caller", "callee", "calls"], axis=1).to_csv(),
        "csv with an index and no names": pd.DataFrame(rows).to_csv(),
        "csv with longer names": renamed.assign(note="x").iloc[:, ::-1].to_csv(index=False, sep=";", decimal=","),
        "printed frame": table.to_string(),
        "no header": _lines(rows, "\t"),
        "xlsx": workbook([list(renamed), *rows]),
        **{orient: table.to_json(orient=orient) for orient in ("records", "split", "columns", "table")},
        "JSON Lines": table.to_json(orient="records", lines=True),
        "JSON rows": json.dumps(rows),
        "JSON rows under a header": json.dumps([list(table), *rows]),
        "JSON columns": json.dumps(table.to_dict("list")),
        "JSON dict of dicts": json.dumps(nx.to_dict_of_dicts(graph)),
        "node-link": json.dumps(nx.node_link_data(graph)),
        "adjacency data": json.dumps(nx.adjacency_data(graph)),
        "cytoscape": json.dumps(nx.cytoscape_data(graph)),
        "attribute dicts": "\n".join(nx.generate_edgelist(lengths)),
        "attribute dicts after commas": "\n".join(nx.generate_edgelist(lengths, ",")),
        "graphml": _written(nx.write_graphml, lengths),
        "gml": _written(nx.write_gml, graph),
        "gexf": _written(nx.write_gexf, graph),
        "pajek": _written(nx.write_pajek, graph),
        "multiline adjacency list": _written(nx.write_multiline_adjlist, graph),
        "graph": graph,
        "frame": renamed,
        "frame with its ends as the index": table.set_index(["source", "target"]),
        "frame with nullable types": table.convert_dtypes(),
        "records": table.to_dict("records"),
        "structured array": table.to_records(index=False),
        "dict of columns": table.to_dict("list"),
        "dict of dicts": nx.to_dict_of_dicts(graph),
        "dict of weights": {u: {v: edge["weight"] for v, edge in graph[u].items()} for u in graph},
        "dict of pairs": {u: [(v, edge["weight"]) for v, edge in graph[u].items()] for u in graph},
        "dict by edge": {(u, v): weight for u, v, weight in rows},
        "edges with data": list(graph.edges(data=True)),
    }
    return _with_options(forms)


def of_matrix(matrix, names):
    """The forms of a matrix of whole costs with a zero diagonal. NaN is no way."""
    frame, size = pd.DataFrame(matrix, names, names), len(matrix)
    rows = [[None if np.isnan(cost) else int(cost) for cost in row] for row in matrix]

    def marked(diagonal, no_way):
        return [
            [diagonal if u == v else no_way if cost is None else cost for v, cost in enumerate(row)]
            for u, row in enumerate(rows)
        ]

    def entry(cost):
        return {"status": "ZERO_RESULTS"} if cost is None else {"status": "OK", "duration": {"value": cost}}

    places = [{"name": "", "location": [4, at]} for at in range(size)]
    ids = list(range(1001, 1001 + size))
    forms = {
        **{f"{mark!r} marks": _lines(marked(mark, mark)) for mark in ("", "inf", "-", "NA", "x", "\u221e")},
        "a large diagonal": _lines(marked(9999, "Inf"), " "),
        "a count first": f"{size}\n" + _lines(marked(0, "inf"), "\t"),
        "savetxt": _saved(matrix, header="minutes"),
        "named": frame.to_csv(),
        "named, rows in another order": frame[::-1].to_csv(index_label="from\\to", sep=";", decimal=","),
        "named columns": frame.to_csv(index=False),
        "named rows": frame.to_csv(header=False),
        "numbered": pd.DataFrame(matrix).to_csv(),
        "numbered columns": pd.DataFrame(matrix).to_csv(index=False),
        **{
            f"ids after {corner!r}": _lines(
                [[corner, *ids], *([at, *row] for at, row in zip(ids, marked(0, ""), strict=True))]
            )
            for corner in ("", "id", 0)
        },
        "R's write.csv": pd.DataFrame(matrix, range(1, size + 1), [f"V{at + 1}" for at in range(size)]).to_csv(
            na_rep="NA"
        ),
        "R's write.table": frame.to_csv(sep=" ", index_label=False, na_rep="NA"),
        "xlsx": workbook([[None, *names], *([name, *row] for name, row in zip(names, rows, strict=True))]),
        "JSON rows": json.dumps(rows),
        "JSON graph": json.dumps({"matrix": rows, "nodes": names}),
        "JSON named rows": json.dumps(dict(zip(names, rows, strict=True))),
        "JSON columns": frame.T.to_json(),
        "OSRM": json.dumps({"code": "Ok", "durations": rows, "sources": places, "destinations": places}),
        "OSRM with both": (
            json.dumps({"code": "Ok", "durations": [[1] * size] * size, "distances": rows}),
            {"weight": "distances"},
        ),
        "Valhalla": json.dumps({"sources_to_targets": [[{"time": cost} for cost in row] for row in rows]}),
        "Google distance matrix": json.dumps(
            {
                "origin_addresses": names,
                "destination_addresses": names,
                "rows": [{"elements": list(map(entry, row))} for row in rows],
                "status": "OK",
            }
        ),
        "Google route matrix": json.dumps(
            [
                {key: at for key, at in (("originIndex", u), ("destinationIndex", v)) if at}
                | ({"condition": "ROUTE_NOT_FOUND"} if rows[u][v] is None else {"duration": f"{rows[u][v]}s"})
                for v in range(size)
                for u in range(size)
            ]
        ),
        "array": matrix,
        "array with infinity": np.nan_to_num(matrix, nan=np.inf),
        "lists": rows,
        "frame": frame,
        "frame with ids": pd.DataFrame(matrix, ids, ids),
        "frame with no names": pd.DataFrame(matrix),
        "sparse": sparse.csr_array(np.nan_to_num(matrix)),
    }
    if np.array_equal(matrix, matrix.T, equal_nan=True) and not np.isnan(matrix).any():
        lower, upper = [row[: at + 1] for at, row in enumerate(rows)], [row[at:] for at, row in enumerate(rows)]
        forms |= {
            "lower triangle": _lines(lower, " "),
            "lower triangle without the diagonal": _lines(row[:-1] for row in lower),
            "upper triangle at the left": _lines(upper, " "),
            "upper triangle at the left without the diagonal": _lines(row[1:] for row in upper),
            "named lower triangle": _lines(
                [["", *names], *([name, *row] for name, row in zip(names, lower, strict=True))]
            ),
            "named lower triangle without the diagonal": frame.where(np.tri(size, k=-1, dtype=bool)).to_csv(),
            "named upper triangle": frame.where(np.tri(size, dtype=bool).T).to_csv(),
            "blank upper triangle": frame.where(np.tri(size, dtype=bool)).to_csv(header=False, index=False),
            "blank lower triangle": frame.where(np.tri(size, dtype=bool).T).to_csv(header=False, index=False),
            "zero lower triangle": _saved(np.triu(matrix), fmt="%d"),
            "JSON lower triangle": json.dumps({"matrix": lower}),
            "array with a zero triangle": np.tril(matrix),
            "lists of a triangle": lower,
        }
    return _with_options(forms)


def of_places(places):
    """The forms of {name: (latitude, longitude)}."""
    rows, degrees = [(name, *place) for name, place in places.items()], {"metric": "haversine"}
    table = pd.DataFrame(rows, columns=["name", "lat", "lon"])
    features = [
        {"type": "Feature", "properties": {"name": name}, "geometry": {"type": "Point", "coordinates": [lon, lat, 5]}}
        for name, lat, lon in rows
    ]
    geojson = {"type": "FeatureCollection", "features": features}
    points = "".join(f'<TAG lat="{lat}" lon="{lon}"><name>{name}</name></TAG>' for name, lat, lon in rows)
    marks = "".join(
        f"<Placemark><name>{name}</name><Point><coordinates>\n{lon},{lat},0\n</coordinates></Point></Placemark>"
        for name, lat, lon in rows
    )
    forms = {
        "csv": table.to_csv(),
        "names as the index": table.set_index("name").rename_axis(None).to_csv(),
        "GTFS": table.add_prefix("stop_").rename_axis("stop_id").assign(zone_id=1).to_csv(),
        "spreadsheet": table.set_axis(["Customer", "Latitude (N)", "Longitude (E)"], axis=1)
        .assign(Region="west")
        .iloc[:, ::-1]
        .to_csv(index=False),
        "opening hours": table.assign(start=8, end=17).to_csv(index=False),
        "x and y": (table.set_axis(["name", "y", "x"], axis=1).to_csv(index=False), degrees),
        "x and y by option": (table.to_csv(index=False), {"x": "lat", "y": "lon"} | degrees),
        "no header": (_lines(rows), degrees),
        "WKT": (_lines([("geometry", "name"), *((f"POINT ({lon} {lat})", name) for name, lat, lon in rows)]), degrees),
        "JSON records": json.dumps(
            {"stops": [{"name": name, "location": {"lat": lat, "lng": lon}} for name, lat, lon in rows]}
        ),
        "JSON by name": table.set_index("name").to_json(orient="index"),
        "GeoJSON": json.dumps(geojson),
        "GPX waypoints": f'<gpx xmlns="http://www.topografix.com/GPX/1/1">{points.replace("TAG", "wpt")}</gpx>',
        "GPX route": f'<?xml version="1.0"?><!-- a --><gpx><rte>{points.replace("TAG", "rtept")}</rte></gpx>',
        "KML": f'<kml xmlns="http://www.opengis.net/kml/2.2"><Document><Folder>{marks}</Folder></Document></kml>',
        "frame": table.set_index("name"),
        "records": table.to_dict("records"),
        "dict of points": (places, degrees),
        "parsed GeoJSON": geojson,
    }
    return _with_options(forms)


def of_sets(sets, costs):
    """The forms of {name: [elements]}, with {name: cost} or, if `costs` is None, with none."""
    long = pd.DataFrame([(name, item) for name in sets for item in sets[name]], columns=["set", "element"])
    ticks = pd.crosstab(long["set"], long["element"])

    def priced(table):
        return table.assign(cost=table["set"].map(costs)) if costs else table

    def listed(write):
        return priced(pd.DataFrame({"set": list(sets), "elements": list(map(write, sets.values()))}))

    by_element = (
        ticks.T if costs is None else pd.concat([ticks.T, pd.DataFrame(costs, ["cost"])]).rename_axis("element")
    )
    forms = {
        "long": priced(long).to_csv(),
        "long, reversed": priced(long).iloc[:, ::-1].to_csv(index=False, sep="\t"),
        "long with ids": priced(long).rename(columns={"set": "set_id", "element": "item_id"}).to_csv(index=False),
        "long with other names": (
            priced(long).rename(columns={"set": "depot", "element": "town"}).to_csv(index=False),
            {"set": "depot"},
        ),
        **{f"listed with {mark!r}": listed(mark.join).to_csv(index=False) for mark in (";", ", ", "|", " ")},
        "listed by pandas": listed(list).to_csv(index=False),
        "0 and 1, sets in rows": priced(ticks.reset_index()).to_csv(index=False),
        "ticks, sets in rows": priced(ticks.map({0: "", 1: "x"}.get).reset_index()).to_csv(index=False),
        "0 and 1, sets in columns": by_element.to_csv(),
        "JSON records": listed(list).to_json(orient="records"),
        "frame": priced(long),
        "frame of Python sets": listed(set),
        "frame of truth values": priced(ticks.astype(bool).reset_index()),
        "graph": {"sets": sets, "costs": costs},
    }
    if costs:
        forms["JSON by name"] = json.dumps({name: {"cost": costs[name], "elements": sets[name]} for name in sets})
    else:
        forms |= {
            "not quoted": "set,elements\n" + _lines([name, *items] for name, items in sets.items()),
            "after colons": _lines(([f"{name}:", *items] for name, items in sets.items()), " "),
            "no corner": (ticks.rename_axis(None).to_csv(), {"sets_in": "rows"}),
            "JSON by name": json.dumps(sets),
            "dict": {name: set(items) for name, items in sets.items()},
            "series": pd.Series(sets),
        }
    return _with_options(forms)
