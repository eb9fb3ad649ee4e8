"""Times reading a million edges into a validated instance, against `json.loads` or pandas alone on the same bytes.

python benchmarks/reading.py
"""

import io
import json
import time
import timeit
from collections.abc import Callable
from functools import partial

import networkx as nx
import numpy as np
import pandas as pd

from greedyq.service.api import parsers
from greedyq.service.api.upload import Upload
from greedyq.service.runtime.settings import RequestLimits


def _inputs(count: int) -> dict[str, tuple[bytes, Callable[[bytes], object]]]:
    rng, size = np.random.default_rng(2026), count // 4
    pairs = np.unique(np.sort(rng.integers(1, size + 1, (count, 2))), axis=0)
    pairs = rng.permutation(pairs[pairs[:, 0] != pairs[:, 1]]).tolist()
    rows = [[*pair, weight] for pair, weight in zip(pairs, rng.random(count).round(4).tolist(), strict=False)]
    neighbors: list[list[str]] = [[] for _ in range(size)]
    for u, v in pairs:
        neighbors[u - 1].append(str(v))
        neighbors[v - 1].append(str(u))

    def text(header: str, row: str) -> bytes:
        return (header + "".join(row.format(*cells) for cells in rows)).encode()

    def table(**options: object) -> Callable[[bytes], object]:
        return lambda data: pd.read_csv(io.BytesIO(data), **options)

    def request(edges: object) -> bytes:
        return json.dumps({"problem": "max_cut", "graph": {"edges": edges}}).encode()

    side = round(count**0.5)
    counts, spaced = f"{size} {len(rows)}\n", table(sep=r"\s+", skiprows=1, header=None)
    return {
        "JSON": (request(rows), json.loads),
        "JSON, text labels": (request([[f"n{u}", f"n{v}"] for u, v in pairs]), json.loads),
        "CSV": (text("source,target,weight\n", "{},{},{}\n"), table()),
        "CSV, text labels": (text("source,target,weight\n", "n{},n{},{}\n"), table()),
        "SNAP": (text("# a graph\n", "{}\t{}\n"), spaced),
        "DIMACS": (text(f"p edge {counts}", "e {} {}\n"), spaced),
        "Gset": (text(counts, "{} {} {}\n"), spaced),
        "Matrix Market": (
            text(f"%%MatrixMarket matrix coordinate real general\n{size} {counts}", "{} {} {}\n"),
            table(sep=r"\s+", skiprows=2, header=None),
        ),
        "TSPLIB matrix": (
            f"DIMENSION: {side}\nEDGE_WEIGHT_TYPE: EXPLICIT\n".encode()
            + b"EDGE_WEIGHT_FORMAT: FULL_MATRIX\nEDGE_WEIGHT_SECTION\n"
            + "".join(" ".join(map(str, row)) + "\n" for row in rng.integers(9999, size=(side, side))).encode(),
            table(sep=r"\s+", skiprows=4, header=None),
        ),
        "METIS": (
            (counts + "".join(" ".join(row) + "\n" for row in neighbors)).encode(),
            table(sep=r"\s+", names=range(max(map(len, neighbors)))),
        ),
    }


def _seconds(function: Callable[[], object], with_gc: bool = True) -> float:
    return min(
        timeit.repeat(function, "import gc; gc.enable()" if with_gc else "", time.process_time, repeat=3, number=1)
    )


def _reader_seconds(data: bytes) -> float:
    problem = "tsp" if data.startswith(b"DIMENSION") else "max_cut"
    upload = Upload(data, "", [] if data.startswith(b"{") else [("problem", problem)])
    return _seconds(partial(parsers.submission, upload, RequestLimits()))


def _road_seconds(side: int = 317, stops: int = 40) -> dict[str, float]:
    """Time a tour of some stops on a square grid of streets whose two directions differ in length."""
    rng, streets = (
        np.random.default_rng(2026),
        nx.convert_node_labels_to_integers(nx.grid_2d_graph(side, side, create_using=nx.DiGraph)),
    )
    nx.set_edge_attributes(
        streets, dict(zip(streets.edges, rng.integers(20, 200, streets.size()).tolist(), strict=True)), "length"
    )
    query = [("problem", "tsp"), ("visit", ",".join(map(str, rng.choice(len(streets), stops, replace=False))))]
    nx.write_graphml(streets, graphml := io.BytesIO())
    files = {"CSV": nx.to_pandas_edgelist(streets).to_csv(index=False).encode(), "GraphML": graphml.getvalue()}
    return {
        name: _seconds(partial(parsers.submission, Upload(data, "", query), RequestLimits(build_seconds=1e9)))
        for name, data in files.items()
    }


def main() -> None:
    print("| Input | Ours, s | Bare parser, s | Ratio | Ratio, its collector off | Against a tenth of the size |")
    small_inputs = _inputs(100_000)
    for name, (data, parse) in _inputs(1_000_000).items():
        ours, bare = _reader_seconds(data), _seconds(partial(parse, data))
        tenth = _reader_seconds(small_inputs[name][0])
        ratios = f"{ours / bare:.1f}x | {ours / _seconds(partial(parse, data), with_gc=False):.1f}x"
        print(f"| {name} | {ours:.2f} | {bare:.2f} | {ratios} | {ours / tenth:.0f}x |")
    for name, seconds in _road_seconds().items():
        print(f"Forty stops among 100,489 junctions, from {name}: {seconds:.1f} s")


if __name__ == "__main__":
    main()
