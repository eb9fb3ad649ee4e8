"""Writes the fixtures of one release into a folder. Run it with that release installed, and never over old fixtures.

PYTHONPATH=tests python -m released.record tests/released/COMMIT
"""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import greedyq
from released import surface
from released.inputs import API_KEY, BATCH, DRAFT, EVERY_FIELD, FITS, PREDICT, QUESTIONS, REQUESTS, TRAIN, TRAIN_RULE
from support.servers import GREEDYQ, RedisServer, Server, eventually, worker

STOPS = "name,x,y,bay\na,0,0,7\nb,0,3,8\nc,4,0,9"
UPLOADED = "mine", "rule", "property"
HALF_DONE = {"half done": "cut", "half done rule": "rule", "half done qubo": "qubo", "half done roads": "visit"}


def write(path, entries):
    """JSON with one entry on each line."""
    lines = ",\n".join(f"{json.dumps(key)}: {json.dumps(value)}" for key, value in entries.items())
    path.write_text(f"{{\n{lines}\n}}\n")


def record_training(out, folder):
    """A policy and a search rule, each with the first snapshot of its run."""
    with subprocess.Popen([*GREEDYQ, *TRAIN, "--out", out / "mine.safetensors"]) as training:
        eventually((out / "mine.safetensors.snapshot").exists, 1200)
        training.kill()
    with subprocess.Popen([*GREEDYQ, *TRAIN_RULE, "--out", folder / "rule.safetensors"]):
        eventually((folder / "rule.safetensors.snapshot").exists, 1200)
        shutil.copy(folder / "rule.safetensors.snapshot", out)
    shutil.copy(folder / "rule.safetensors", out)


def record_prediction_models(out):
    """Small models, and what they answer."""
    answers = {}
    for task, (data, options) in FITS.items():
        greedyq.fit(data, task, epochs=2, **options).save(out / f"{task}.safetensors")
        questions, options = QUESTIONS[task]
        table = greedyq.load_model(out / f"{task}.safetensors").predict_table(questions, **options)
        answers[task] = table.to_dict("list")
    write(out / "predictions.json", answers)


def record_ended(api, out):
    """Finishes jobs, predictions and a batch, and returns the responses by their paths."""
    for name in UPLOADED:
        api.post(f"/v1/models?name={name}", content=(out / f"{name}.safetensors").read_bytes()).raise_for_status()
    paths = [
        location(api.post("/v1/solve", json=with_every_field(request), headers={"idempotency-key": name}))
        for name, request in REQUESTS.items()
    ]
    prediction = location(api.post("/v1/predict", json=PREDICT))
    failed_prediction = location(api.post("/v1/predict", json=PREDICT | {"data": ["C(("]}))
    batch = location(api.post("/v1/batches", json=BATCH))
    upload = location(api.post("/v1/jobs?problem=tsp&remember=true", content=STOPS))
    paths += [prediction, failed_prediction, batch, upload]
    responses = {path: api.get(path, params={"wait": 100}).json() for path in paths}
    responses[f"{upload}/request"] = api.get(f"{upload}/request").json()
    for path in (paths[0], prediction, batch):
        responses[f"{path}/results.csv"] = api.get(f"{path}/results.csv").text
    return responses


def record_unfinished(api, folder, url):
    """Leaves jobs queued, and some with only their policy steps done. Returns their paths by name."""
    paths = {name: location(api.post("/v1/jobs", json=REQUESTS[request])) for name, request in HALF_DONE.items()}
    with worker(folder, url, "--queue", "policy"):
        eventually(lambda: all(api.get(path).json()["results"] for path in paths.values()))
    for name, request in REQUESTS.items():
        paths[name] = location(api.post("/v1/jobs", json=with_every_field(request)))
    paths["draft"] = location(api.post("/v1/jobs", json=DRAFT))
    paths["prediction"] = location(api.post("/v1/predict?wait=0", json=PREDICT))
    paths["batch"] = location(api.post("/v1/batches", json=BATCH))
    return paths


def with_every_field(request):
    """A request with fixed nodes or an offset does not take `explain`."""
    if request.keys() & {"include", "exclude", "offset"}:
        return request | EVERY_FIELD | {"explain": False}
    return request | EVERY_FIELD


def location(reply):
    assert reply.is_success, reply.text
    return reply.headers["location"]


def record_server(out, folder):
    with RedisServer(folder) as redis:
        flags = "--redis-url", redis.url, "--api-keys", API_KEY, "--keep-seconds", 10**9, "--device", "cpu"
        with Server(folder, *flags) as server:
            server.client.headers["x-api-key"] = API_KEY
            write(out / "http.json", surface.http(server.ready()))
            responses = record_ended(server.client, out)
        with Server(folder, *flags, "--workers", 0) as server:
            server.client.headers["x-api-key"] = API_KEY
            api = server.alive()
            cancelled = location(api.post("/v1/jobs", json=REQUESTS["cut"]))
            responses[cancelled] = api.post(f"{cancelled}/cancel").json()
            cards = api.get("/v1/models").json()["models"]
            responses["/v1/models"] = {"models": [card for card in cards if card["name"] in UPLOADED]}
            write(out / "responses.json", responses)
            write(out / "unfinished.json", record_unfinished(api, folder, redis.url))
        redis.client.save()
        shutil.copy(folder / "dump.rdb", out)


def record(out, folder):
    out.mkdir()
    write(out / "library.json", surface.library())
    write(out / "commands.json", surface.commands())
    record_training(out, folder)
    record_prediction_models(out)
    record_server(out, folder)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        record(Path(sys.argv[1]), Path(scratch))
