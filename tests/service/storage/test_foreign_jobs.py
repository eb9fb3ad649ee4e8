"""Jobs that another release or installation stored do not stop the server, or any other job."""

import json

from support.api import PATH
from support.servers import Server

QUICK = PATH | {"solvers": ["greedy"]}


def test_a_job_that_cannot_run_here_fails_alone_and_an_ended_one_still_opens(redis_server, tmp_path):
    client = redis_server.client
    flags = "--redis-url", redis_server.url, "--device", "cpu"

    def rewrite(job, old, new):
        spec = client.hget(f"greedyq:job:{job}", "spec").decode()
        client.hset(f"greedyq:job:{job}", "spec", spec.replace(old, new))

    with Server(tmp_path, *flags, "--workers", 0) as server:
        api = server.alive()
        solver, problem, unreadable, plain = (api.post("/v1/jobs", json=QUICK).json()["id"] for _ in range(4))
    rewrite(solver, json.dumps(["greedy"]), json.dumps(["greedy", "oracle"]))
    rewrite(problem, "vertex_cover", "guards")
    rewrite(unreadable, '"format_version":1', '"format_version":99')
    with Server(tmp_path, *flags) as server:
        api = server.ready()
        for job, name in ((solver, "the solver oracle"), (problem, "the problem guards")):
            failed = api.get(f"/v1/jobs/{job}?wait=30").json()
            assert failed["status"] == "failed"
            assert name in failed["reason"]
        assert api.get(f"/v1/jobs/{plain}?wait=30").json()["status"] == "done"
        rewrite(plain, "vertex_cover", "guards")
        assert api.get(f"/v1/jobs/{plain}").json()["best"]["solution"] == ["b"]
        assert api.get(f"/v1/jobs/{plain}/results.csv").is_success
        assert [job["id"] for job in api.get("/v1/jobs").json()["jobs"]] == [plain, problem, solver]
        assert client.hexists(f"greedyq:job:{unreadable}", "spec")
