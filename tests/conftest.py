import gc
import os

import pytest

from support.servers import RedisServer, Server, redis_program

pytest.register_assert_rewrite("support.api", "support.solvers")

# For the test processes and their servers: on shared cores, the idle threads of torch and BLAS spin.
os.environ.setdefault("OMP_NUM_THREADS", "1")
# The GPU's kernels then run on the CPU. Triton reads this when it is imported, which torch may do at any time.
os.environ["TRITON_INTERPRET"] = "1"

# A test that uses one of these fixtures, directly or through another, is marked `slow`.
# A test that starts a server in its own body must carry the marker itself.
SLOW_FIXTURES = {"shared_server", "real_redis", "browser"}


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"a skip is a failure under CI: {report.longrepr[-1]}"
    return report


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Marks the slow tests, and schedules the tests for pytest-xdist.

    The tests of the shared server form one group, so only one process starts it. That group takes longest and goes
    first. The other slow tests follow, so that none is left to run alone at the end. A module with a module-scoped
    server sets its own `xdist_group`.
    """
    for item in items:
        if SLOW_FIXTURES.intersection(item.fixturenames):
            item.add_marker(pytest.mark.slow)
        if "shared_server" in item.fixturenames:
            item.add_marker(pytest.mark.xdist_group("shared_server"))
    items.sort(key=_start_order)


def pytest_collection_finish():
    gc.freeze()  # so that garbage collections skip the many objects that importing torch and numba has made


def _start_order(item):
    if any(group.args == ("shared_server",) for group in item.iter_markers("xdist_group")):
        return 0
    return 1 if item.get_closest_marker("slow") else 2


@pytest.fixture(scope="session")
def real_redis():
    if redis_program() is None:
        pytest.skip("needs redis-server or valkey-server on PATH")


@pytest.fixture
def redis_server(real_redis, tmp_path):
    with RedisServer(tmp_path) as server:
        yield server


@pytest.fixture(scope="session")
def shared_server(tmp_path_factory):
    """`greedyq serve` on the CPU, with small limits on the size of a request."""
    folder = tmp_path_factory.mktemp("api")
    limits = {"GREEDYQ_MAX_BODY_BYTES": "5000000", "GREEDYQ_MAX_UNPACKED_BYTES": "20000000"}
    with Server(folder, "--data-dir", folder, "--device", "cpu", env=limits) as server:
        yield server


@pytest.fixture(scope="session")
def api(shared_server):
    """An httpx client of the shared server."""
    return shared_server.ready()
