"""Request bodies for the HTTP API, and a check of its error responses."""

import numpy as np

from support.servers import eventually

# Vertex cover of a path of three nodes. It is solved at once, and the optimum is ["b"].
PATH = {"problem": "vertex_cover", "graph": {"edges": [["a", "b"], ["b", "c"]]}}
# A job that runs for 100 seconds unless it is cancelled.
LONG = {
    "problem": "tsp",
    "graph": {"points": np.random.default_rng(0).random((400, 2)).tolist()},
    "solvers": ["learned", "ortools"],
    "time_limit": 100,
}
SEARCH = LONG | {"solvers": ["greedy_search"]}


def star(leaves):
    """Vertex cover of a star. The hub's label includes `leaves`, so each answer identifies its request."""
    return PATH | {"graph": {"edges": [[f"hub{leaves}", leaf] for leaf in range(leaves)]}, "solvers": ["learned"]}


def ring_of_roads(nodes):
    """A tour on a small input, whose shortest paths take time that grows with the square of `nodes`."""
    return {"problem": "tsp", "graph": {"edges": [[node, (node + 1) % nodes, 1] for node in range(nodes)]}}


def start_search(api, **fields):
    """Submits a search, waits for its first progress report, and returns the job's location."""
    location = api.post("/v1/jobs", json=SEARCH | fields).headers["location"]
    eventually(lambda: api.get(location).json().get("progress"))
    return location


def assert_problem(reply, status, cause):
    """Asserts that the reply is an RFC 9457 problem document with this status, and that its detail contains `cause`."""
    assert (reply.status_code, reply.headers["content-type"]) == (status, "application/problem+json")
    assert reply.json()["status"] == status
    assert cause in reply.json()["detail"]
