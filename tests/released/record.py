"""Writes the fixtures of one release into a folder. Run it with that release installed, and never over old fixtures.

PYTHONPATH=tests python -m released.record tests/released/COMMIT
"""

import json
import pickle
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import greedyq
from released import surface
from support.servers import GREEDYQ, RedisServer, Server, eventually, worker

API_KEY = "released"
TRAIN = "train", "--problem", "vertex_cover", "--steps", "4010"  # the first snapshot comes at step 4,000
RING = [["a", "b", 2], ["b", "c", 1.5], ["c", "d", 4], ["d", "e", 1], ["e", "a", 3]]
REQUESTS = {
    "cover": {
        "problem": "vertex_cover",
        "graph": {"edges": [[0, 1], [0, 2], [2, 3]], "nodes": [0, 1, 2, 3], "node_weights": [5, 1, 2, 4]},
    },
    "cut": {"problem": "max_cut", "graph": {"edges": RING}, "initial_solution": ["a"], "work_limit": 5000},
    "tour": {"problem": "tsp", "graph": {"points": [[0, 0], [0, 3], [4, 3], [4, 0], [2, 0]]}, "seed": 7},
    "roads": {"problem": "tsp", "graph": {"edges": RING[:4]}, "start": "b", "end": "e"},
    "sets": {
        "problem": "set_cover",
        "graph": {"sets": {"a": [1, 2], "b": [2, "x", 4], "c": [1, 4]}, "costs": {"a": 2, "b": 3, "c": 1.5}},
    },
    "model": {"problem": "vertex_cover", "graph": {"edges": [["a", "b"], ["b", "c"]]}, "model": "mine"},
}
BATCH = {"problem": "max_cut", "graphs": [{"edges": RING}, {"edges": RING[:2]}], "solvers": ["learned", "ortools"]}
EVERY_FIELD = {"draw": True, "explain": True, "solutions": "all"}

# The modules that the guide to adding a problem told people to build on.
GUIDE_MODULES = """
problems.registry problems.source problems.errors problems.readers.detect problems.readers.options problems.generators
problems.graph problems.problem problems.process problems.arrays problems.clock problems.layout problems.prohibitive
problems.set_cover.sets problems.set_cover.generators problems.set_cover.features problems.set_cover.relaxation
problems.set_cover.rules problems.set_cover.process models.training.config
solvers.registry solvers.solver solvers.fixed_point solvers.bound solvers.chance solvers.cp_sat solvers.greedy
solvers.sets.bound solvers.sets.classics solvers.sets.or_tools solvers.sets.search solvers.sets.weighting
service.schemas service.openapi service.documents
"""


def write(path, entries):
    """JSON with one entry on each line."""
    lines = ",\n".join(f"{json.dumps(key)}: {json.dumps(value)}" for key, value in entries.items())
    path.write_text(f"{{\n{lines}\n}}\n")


def record_training(out):
    """A checkpoint, and the snapshot of the run that was killed just after writing it."""
    with subprocess.Popen([*GREEDYQ, *TRAIN, "--out", out / "mine.safetensors"]) as training:
        eventually((out / "mine.safetensors.snapshot").exists, 1200)
        training.kill()


def record_ended(api, out):
    """Finishes jobs and a batch, and returns the responses by their paths."""
    api.post("/v1/models?name=mine", content=(out / "mine.safetensors").read_bytes()).raise_for_status()
    paths = [
        api.post("/v1/solve", json=request | EVERY_FIELD, headers={"idempotency-key": name}).headers["location"]
        for name, request in REQUESTS.items()
    ]
    batch = api.post("/v1/batches", json=BATCH).headers["location"]
    api.get(batch, params={"wait": 60})
    with greedyq.Client(str(api.base_url), API_KEY) as client:
        answers = client.job(paths[0].rpartition("/")[2]).wait(), greedyq.Batch(**api.get(batch).json())
    (out / "job_and_batch.pickle").write_bytes(pickle.dumps(answers))
    return {path: api.get(path).json() for path in [*paths, batch]} | {
        f"{path}/results.csv": api.get(f"{path}/results.csv").text for path in (paths[0], batch)
    }


def record_unfinished(api, folder, url):
    """Leaves jobs queued, and one with only its policy steps done. Returns their paths by name."""
    paths = {"half done": api.post("/v1/jobs", json=REQUESTS["cut"]).headers["location"]}
    with worker(folder, url, "--queue", "policy"):
        eventually(lambda: api.get(paths["half done"]).json()["results"])
    for name, request in REQUESTS.items():
        paths[name] = api.post("/v1/jobs", json=request | EVERY_FIELD).headers["location"]
    return paths | {"batch": api.post("/v1/batches", json=BATCH).headers["location"]}


def record(out, folder):
    out.mkdir()
    write(out / "library.json", surface.library())
    write(out / "commands.json", surface.commands())
    write(out / "loggers.json", surface.loggers())
    write(out / "guide_modules.json", surface.modules(GUIDE_MODULES.split()))
    record_training(out)
    with RedisServer(folder) as redis:
        flags = "--redis-url", redis.url, "--api-keys", API_KEY, "--keep-seconds", 10**9, "--device", "cpu"
        with Server(folder, *flags) as server:
            server.client.headers["x-api-key"] = API_KEY
            write(out / "http.json", surface.http(server.ready()))
            responses = record_ended(server.client, out)
        with Server(folder, *flags, "--workers", 0) as server:
            server.client.headers["x-api-key"] = API_KEY
            api = server.alive()
            cancelled = api.post("/v1/jobs", json=REQUESTS["cut"]).headers["location"]
            responses[cancelled] = api.post(f"{cancelled}/cancel").json()
            responses["/v1/models"] = {"models": api.get("/v1/models").json()["models"][-1:]}
            write(out / "responses.json", responses)
            write(out / "unfinished.json", record_unfinished(api, folder, redis.url))
        redis.client.save()
        shutil.copy(folder / "dump.rdb", out)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        record(Path(sys.argv[1]), Path(scratch))
