"""Files and large bodies, against a real `greedyq serve`."""

import gzip
from concurrent.futures import ThreadPoolExecutor

from support.api import PATH, assert_problem
from support.samples import files, tsplib


def test_large_and_small_inputs_that_arrive_together_each_get_their_own_answer(api):
    roads = "".join(f"{n},{(n + step) % 1500},{step}\n" for n in range(1500) for step in range(1, 40))
    with ThreadPoolExecutor(2) as pool:
        slow = [pool.submit(api.post, "/v1/evaluate?problem=tsp", content=roads) for _ in range(2)]
        small = [api.post("/v1/evaluate", json=PATH).json()["instance"] for _ in range(10)]
    assert [future.result().json()["instance"]["nodes"] for future in slow] == [1500, 1500]
    assert small == [api.post("/v1/evaluate", json=PATH).json()["instance"]] * 10


def test_files_come_raw_gzipped_or_in_a_form(api):
    data, query = files()["gset"], {"problem": "max_cut", "solvers": "greedy,ortools"}
    replies = [
        api.post("/v1/solve", params=query, content=data, headers={"content-type": "application/json"}),
        api.post("/v1/solve", params=query, content=gzip.compress(data)),
        api.post("/v1/solve", params=query, files={"upload": ("graph.txt", data)}),
        api.post("/v1/solve", data=query, files={"file": ("graph.gz", gzip.compress(data))}),
    ]
    assert [(reply.json()["best"]["objective"], reply.json()["input"]["format"]) for reply in replies] == [
        (13.25, "gset")
    ] * 4


def test_a_tsplib_tour_counts_from_one_and_begins_at_the_start(api):
    text = tsplib("EUC_2D", "1 0 0\n2 3 0\n3 3 4")
    best = api.post("/v1/solve?problem=tsp&start=3&end=1", content=text).json()["best"]
    assert (best["solution"], best["objective"], best["optimal"]) == ([3, 2, 1], 7, True)


def test_an_instance_of_several_chunks_arrives_whole(api):
    text = "p edge 400000 200000\n" + "".join(f"{leaf} 400000\n" for leaf in range(1, 200_001))
    job = api.post("/v1/solve?problem=vertex_cover&solvers=learned&time_limit=30", content=text).json()
    assert job["best"]["solution"] == [400000]
    assert "training range" in job["warnings"][0]


def test_large_bodies_are_refused_whether_plain_chunked_or_gzipped(api):
    url, rows = "/v1/solve?problem=max_cut", b"1 2\n" * 1_300_000
    assert_problem(api.post(url, content=rows), 413, "--max-body-bytes")
    assert_problem(api.post(url, content=iter([rows])), 413, "--max-body-bytes")
    assert_problem(api.post(url, content=gzip.compress(rows * 4)), 413, "--max-unpacked-bytes")
