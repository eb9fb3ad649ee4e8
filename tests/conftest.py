import os

import pytest
from servers import RedisServer, Server, redis_program

# For the test processes and their servers: on shared cores, the idle threads of torch and BLAS spin.
os.environ.setdefault("OMP_NUM_THREADS", "1")

SHARING = "test_api", "test_command", "test_library", "test_models", "test_page", "test_set_cover"
SLOW = "test_deployment", "test_faults"


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"a skip is a failure under CI: {report.longrepr[-1]}"
    return report


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """With several processes, one takes all the tests that share the `api` server. The slow ones are spread out next.

    Each other file stays whole.
    """
    for item in items:
        name = item.path.stem
        group = "api" if name in SHARING else item.originalname if name in SLOW else name
        item.add_marker(pytest.mark.xdist_group(group))
    items.sort(key=lambda item: item.path.stem not in ("test_api", "test_users", *SLOW))


@pytest.fixture(scope="session")
def real_redis():
    if redis_program() is None:
        pytest.skip("needs redis-server or valkey-server on PATH")


@pytest.fixture
def redis_server(real_redis, tmp_path):
    with RedisServer(tmp_path) as server:
        yield server


@pytest.fixture(scope="session")
def api(tmp_path_factory):
    """A client of `greedyq serve` on the CPU, with two small limits."""
    folder = tmp_path_factory.mktemp("api")
    limits = {"GREEDYQ_MAX_BODY_BYTES": "5000000", "GREEDYQ_MAX_UNPACKED_BYTES": "20000000"}
    with Server(folder, "--data-dir", folder, "--device", "cpu", env=limits) as server:
        yield server.ready()
