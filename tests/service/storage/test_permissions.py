"""The check of the Redis user at start-up. `worker/test_limits.py` runs a service with the documented rules."""

import re

import pytest

from greedyq.service.storage.connection import StartupError
from greedyq.service.storage.permissions import ACL_RULES, require_usable
from support.paths import ROOT
from support.servers import RedisServer, free_port


@pytest.mark.parametrize(
    ("removed", "missing"),
    [
        ("-info", "+info"),
        ("-eval", "+eval"),
        ("-time -zscore", "+time, +zscore"),
        ("-subscribe", "+subscribe"),
        ("resetchannels", "the channels &greedyq:*"),
        ("resetkeys ~other:* -info", "the keys ~greedyq:*, +info"),
    ],
)
def test_the_start_says_which_rules_the_user_lacks(redis_server, removed, missing):
    require_usable(url := redis_server.add_user(ACL_RULES))
    redis_server.add_user(removed)
    with pytest.raises(StartupError, match=re.escape(f"its user lacks {missing}. It needs: {ACL_RULES}")):
        require_usable(url)


def test_the_manual_has_the_rules_and_they_cover_every_script():
    assert f">PASSWORD {ACL_RULES} ```" in " ".join((ROOT / "docs/deployment.md").read_text().split())
    source = "".join(path.read_text() for path in (ROOT / "service/storage").glob("*.py"))
    called = {f"+{command.lower()}" for command in re.findall(r"redis\.call\('(\w+)'", source)}
    assert {"+time", "+publish"} < called <= set(ACL_RULES.split())


def test_a_cluster_is_refused(real_redis, tmp_path):
    flags = "--cluster-enabled", "yes", "--cluster-port", free_port()
    with RedisServer(tmp_path, flags=flags) as node, pytest.raises(StartupError, match="it is a cluster"):
        require_usable(node.url)
