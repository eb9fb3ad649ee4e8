"""The API behind a real nginx. No worker runs, so every job waits."""

import gzip
import json
import re
import shutil
import time

import httpx
import pytest
from typer.testing import CliRunner

import greedyq
from greedyq.service.cli.commands import app
from support.api import PATH, assert_problem
from support.models import write_bad_model
from support.servers import Running, Server, eventually, free_port

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("proxy")]

ORIGIN = "https://app.example.com"
GZIP = {"content-encoding": "gzip"}
# The first server strips the prefix, and the second keeps it.
NGINX = """
daemon off; master_process off; pid {folder}/nginx.pid; error_log stderr; events {{}}
http {{
    access_log off; proxy_read_timeout 4s; proxy_http_version 1.1; proxy_set_header Host $http_host;
    client_body_temp_path {folder}; proxy_temp_path {folder}; fastcgi_temp_path {folder};
    uwsgi_temp_path {folder}; scgi_temp_path {folder};
    server {{ listen 127.0.0.1:{stripping}; location /or/greedyq/ {{ proxy_pass {url}/; }} }}
    server {{ listen 127.0.0.1:{keeping}; location /or/greedyq/ {{ proxy_pass {url}; }} }}
}}
"""


@pytest.fixture(scope="module")
def direct(tmp_path_factory):
    flags = "--workers", 0, "--redis-url", "memory://", "--max-unpacked-bytes", 10**6, "--max-wait-seconds", 1
    flags += "--root-path", "or/greedyq/", "--cors-origins", f"http://localhost:3000, {ORIGIN}/"
    with Server(tmp_path_factory.mktemp("proxied"), *flags) as server:
        yield server.alive()


@pytest.fixture(scope="module")
def proxies(direct, tmp_path_factory):
    if (nginx := shutil.which("nginx") or shutil.which("/usr/sbin/nginx")) is None:
        pytest.skip("needs nginx")
    folder, ports = tmp_path_factory.mktemp("nginx"), {"stripping": free_port(), "keeping": free_port()}
    (folder / "conf").write_text(NGINX.format(folder=folder, url=str(direct.base_url).rstrip("/"), **ports))
    with Running(folder, nginx, "-e", "stderr", "-c", folder / "conf"):
        clients = {
            kind: httpx.Client(base_url=f"http://127.0.0.1:{port}/or/greedyq/", timeout=30, trust_env=False)
            for kind, port in ports.items()
        }
        eventually(lambda: all(client.get("healthz").is_success for client in clients.values()), 20)
        yield clients


@pytest.mark.parametrize("kind", ["stripping", "keeping"])
def test_every_url_in_a_response_works_under_the_prefix(proxies, kind):
    proxy = proxies[kind]
    batch = {"problem": "max_cut", "graphs": [PATH["graph"]]}
    urls = [
        proxy.post(path, json=body).headers["location"] for path, body in (("v1/jobs", PATH), ("v1/batches", batch))
    ]
    for page in ("", "docs"):
        found = re.findall(r"""(?:src=|href=|url: )["'](?!data:|#|https:)([^"']+)""", proxy.get(page).text)
        assert len(found) > 2
        urls += found
    assert [url for url in urls if not proxy.get(proxy.base_url.join(url)).is_success] == []
    assert proxy.get("openapi.json").json()["servers"] == [{"url": "/or/greedyq"}]


def test_a_long_wait_ends_before_the_proxys_timeout(proxies):
    proxy = proxies["stripping"]
    solved = proxy.post("v1/solve", json=PATH)
    batch = proxy.post("v1/batches", json={"problem": "max_cut", "graphs": [PATH["graph"]] * 8})
    assert solved.status_code == 202
    for reply in (solved, batch):
        assert proxy.get(proxy.base_url.join(reply.headers["location"] + "?wait=600")).json()["status"] == "queued"
    with greedyq.Client(str(proxy.base_url), retry_seconds=0) as client:
        began = time.monotonic()
        assert client.job(solved.json()["id"]).wait(1.5).status == "queued"
        assert time.monotonic() - began >= 1.5  # the client asks again when the server shortens its wait


def test_the_probes_answer_head_and_need_no_prefix(direct):
    assert [direct.head(path).status_code for path in ("/healthz", "/readyz")] == [200, 503]


def test_only_the_listed_origins_may_call_from_a_browser(direct):
    asked = {
        "access-control-request-method": "POST",
        "access-control-request-headers": "authorization, idempotency-key",
    }
    assert direct.options("/v1/jobs", headers={"origin": ORIGIN, **asked}).status_code == 200
    assert direct.options("/v1/jobs", headers={"origin": "https://other.example", **asked}).status_code == 400
    for body in (PATH, {}):
        headers = direct.post("/v1/jobs", json=body, headers={"origin": ORIGIN}).headers
        assert headers["access-control-allow-origin"] == ORIGIN
        assert "Location" in headers["access-control-expose-headers"]


def test_without_the_setting_no_origin_may(api):
    assert "access-control-allow-origin" not in api.get("/healthz", headers={"origin": ORIGIN}).headers


def test_every_kind_of_body_may_be_gzipped(direct, tmp_path):
    def post(path, **parts):
        plain = direct.build_request("POST", path, **parts)
        headers = GZIP | {"content-type": plain.headers.get("content-type", "")}
        return direct.post(path, content=gzip.compress(plain.read()), headers=headers)

    edges, file_route = b"a b\nb c\n", "/v1/evaluate?problem=max_cut"
    replies = [post("/v1/evaluate", json=PATH), post(file_route, files={"file": edges})]
    replies += [post(file_route, content=data) for data in (edges, gzip.compress(edges))]
    assert [reply.json()["instance"] for reply in replies] == [{"nodes": 3, "edges": 2}] * 4
    assert post("/v1/models", content=write_bad_model(tmp_path / "m").read_bytes()).status_code == 201

    assert_problem(post(file_route, files={"file": edges * 10**6}), 413, "1,000,000 bytes")
    assert_problem(post("/v1/models", content=bytes(2**21 + 1)), 413, "2,097,152 bytes")
    cut_short = gzip.compress(json.dumps(PATH).encode())[:-9]
    assert_problem(direct.post("/v1/jobs", content=cut_short, headers=GZIP), 422, "truncated")
    assert_problem(direct.post("/v1/jobs", json=PATH, headers={"content-encoding": "br"}), 415, "use gzip")


@pytest.mark.parametrize(
    ("flag", "value"),
    [("--root-path", "https://example.com/greedyq"), ("--cors-origins", "example.com"), ("--key-rotations", "new:old")],
)
def test_a_setting_that_could_never_work_is_refused_at_start(flag, value):
    result = CliRunner().invoke(app, ["serve", flag, value])
    assert result.exit_code == 2
    assert f"greedyq: {flag}" in result.output
