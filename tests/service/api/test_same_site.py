"""A server without API keys answers only its own pages, programs, and the names and origins that it was given."""

import pytest

from support.api import PATH, assert_problem
from support.servers import Server

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("same_site")]


@pytest.fixture(scope="module")
def keyless(tmp_path_factory):
    flags = "--allowed-hosts", "Solver.example", "--cors-origins", "https://app.example"
    with Server(tmp_path_factory.mktemp("keyless"), "--workers", 0, "--redis-url", "memory://", *flags) as server:
        yield server.alive()


@pytest.mark.parametrize("host", ["localhost:80", "a.localhost", "127.0.0.1", "[::1]:8000", "solver.example:8443"])
def test_its_own_names_are_answered(keyless, host):
    assert keyless.get("/v1/jobs", headers={"host": host}).status_code == 200


@pytest.mark.parametrize("host", ["other.example", "localhost.other.example", "127.0.0.1.other.example", "[", ""])
def test_under_a_foreign_name_only_the_probes_are_answered(keyless, host):
    job = keyless.post("/v1/jobs", json=PATH).headers["location"]
    for method, path in (("GET", "/v1/jobs"), ("GET", "/"), ("DELETE", job)):
        assert_problem(keyless.request(method, path, headers={"host": host}), 403, "--allowed-hosts")
    assert keyless.get(job).status_code == 200
    assert keyless.get("/healthz", headers={"host": host}).status_code == 200


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 202),
        ({"origin": "http://localhost:1", "host": "localhost:1"}, 202),
        ({"origin": "http://solver.example"}, 202),
        ({"origin": "https://proxy.example", "sec-fetch-site": "same-origin"}, 202),
        ({"origin": "https://app.example", "sec-fetch-site": "cross-site"}, 202),
        ({"origin": "https://other.example", "sec-fetch-site": "cross-site"}, 403),
        ({"origin": "http://localhost:2", "host": "localhost:1", "sec-fetch-site": "same-site"}, 403),
        ({"origin": "http://localhost:2", "host": "localhost:1"}, 403),
        ({"origin": "https://other.example"}, 403),
        ({"origin": "null"}, 403),
    ],
)
def test_a_page_on_another_origin_cannot_post(keyless, headers, status):
    assert keyless.post("/v1/jobs?problem=max_cut", content=b"a b\n", headers=headers).status_code == status
