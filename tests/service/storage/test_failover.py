"""A failover, with a TCP proxy in the place of the host name that leads to whichever server is the primary."""

import contextlib
import socket
import socketserver
import threading

from support.api import PATH
from support.servers import RedisServer, Server, eventually


def copy(source, target):
    with contextlib.suppress(OSError):
        while data := source.recv(2**16):
            target.sendall(data)
        target.shutdown(socket.SHUT_RDWR)


class Forward(socketserver.BaseRequestHandler):
    def handle(self):
        with socket.create_connection(("127.0.0.1", self.server.primary_port)) as upstream:
            threading.Thread(target=copy, args=(upstream, self.request), daemon=True).start()
            copy(self.request, upstream)


def test_the_api_and_its_workers_follow_the_new_primary(redis_server, tmp_path):
    (tmp_path / "replica").mkdir()
    redis_server.client.config_set("repl-diskless-sync-delay", 0)
    proxy = socketserver.ThreadingTCPServer(("127.0.0.1", 0), Forward)
    proxy.daemon_threads = True
    proxy.primary_port = redis_server.port
    threading.Thread(target=proxy.serve_forever, daemon=True).start()
    url = f"redis://127.0.0.1:{proxy.server_address[1]}"
    quick = PATH | {"solvers": ["greedy"]}
    with (
        RedisServer(tmp_path / "replica", flags=("--replicaof", "127.0.0.1", redis_server.port)) as replica,
        Server(tmp_path, "--redis-url", url, "--device", "cpu") as server,
    ):
        api = server.ready()
        before = api.post("/v1/solve", json=quick).json()
        eventually(lambda: replica.client.hget(f"greedyq:job:{before['id']}", "status"))
        replica.client.replicaof("no", "one")
        redis_server.client.replicaof("127.0.0.1", replica.port)
        assert api.get("/readyz").status_code == 503  # the address still leads to the former primary
        proxy.primary_port = replica.port
        eventually(lambda: api.get("/readyz").is_success, 20)
        assert eventually(lambda: api.post("/v1/solve", json=quick).json().get("best"), 20)["solution"] == ["b"]
        assert api.get(f"/v1/jobs/{before['id']}").json() == before
    proxy.shutdown()
    proxy.server_close()
