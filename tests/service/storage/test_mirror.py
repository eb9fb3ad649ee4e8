"""The in-process replacement for Redis gives back from its file what a real Redis holds after the same writes."""

import asyncio
import random
import re
import sqlite3

import pytest

from greedyq.service.storage.connection import StorageError
from greedyq.service.storage.in_process import InProcessRedis, in_process_url
from greedyq.service.storage.mirror import FOLLOWED, Mirror
from support.paths import ROOT

CALL = "return redis.call(unpack(ARGV))"


def random_write(rng):
    key = rng.choice("ab")
    field = rng.choice([b"x", b"\xff\x00", b""])
    return rng.choice(
        [
            ["SET", f"string {key}", rng.randbytes(5)],
            ["HSET", f"hash {key}", field, rng.randbytes(5), "y", ""],
            ["HINCRBY", f"hash {key}", "count", str(rng.randrange(-(2**40), 2**40))],
            ["HDEL", f"hash {key}", field],
            ["ZADD", f"set {key}", repr(rng.random() * 1e9), field],
            ["ZREM", f"set {key}", field],
            ["DEL", f"string {key}", rng.choice([f"hash {key}", f"set {key}", "none"])],
        ]
    )


@pytest.mark.parametrize("seed", range(3))
def test_the_file_follows_any_writes(redis_server, tmp_path, seed):
    rng = random.Random(seed)
    real = redis_server.client

    async def run():
        for _ in range(8):
            ours = InProcessRedis(in_process_url(tmp_path / "file", 0))
            await ours.load()
            for key in "ab":
                assert await ours.get(f"string {key}") == real.get(f"string {key}")
                assert await ours.hgetall(f"hash {key}") == real.hgetall(f"hash {key}")
                members = real.zrange(f"set {key}", 0, -1, withscores=True)
                assert await ours.zrange(f"set {key}", 0, -1, withscores=True) == members
            for write in (random_write(rng) for _ in range(15)):
                await ours.eval(CALL, 0, *write)
                real.execute_command(*write)
            await ours.aclose()

    asyncio.run(run())


def test_an_expiry_runs_on_while_the_file_is_closed(tmp_path, monkeypatch):
    monkeypatch.setattr("time.time", lambda: 1000.0)
    mirror = Mirror(tmp_path / "file")
    for key, seconds in ((b"early", b"10"), (b"late", b"100")):
        mirror.follow([[b"HSET", key, b"field", b"value"], [b"EXPIRE", key, seconds]])
    monkeypatch.setattr("time.time", lambda: 1040.0)
    assert list(mirror.commands()) == [[b"HSET", b"late", b"field", b"value"], [b"EXPIRE", b"late", b"60"]]


def test_a_full_disk_is_an_outage_and_the_change_is_saved_once_there_is_room(tmp_path):
    async def run():
        ours = InProcessRedis(in_process_url(tmp_path / "file", 0))
        ours._mirror._database.execute("PRAGMA max_page_count = 20")
        with pytest.raises(StorageError, match="disk is full"):
            await ours.eval(CALL, 0, "SET", "key", bytes(10**6))
        ours._mirror._database.execute("PRAGMA max_page_count = 100000")
        await ours.eval("return 1", 0)
        await ours.aclose()

    asyncio.run(run())
    assert list(Mirror(tmp_path / "file").commands()) == [[b"SET", b"key", bytes(10**6)]]


def test_a_later_format_is_refused(tmp_path):
    sqlite3.connect(tmp_path / "file").execute("PRAGMA user_version = 2")
    with pytest.raises(sqlite3.Error, match="format version 2"):
        Mirror(tmp_path / "file")


def test_the_scripts_write_only_with_commands_that_the_file_follows():
    source = "".join(path.read_text() for path in (ROOT / "service/storage").glob("*.py"))
    called = set(re.findall(r"redis\.call\('(\w+)'", source))
    unsaved = {"EXISTS", "GET", "HEXISTS", "HGET", "HGETALL", "PUBLISH", "TIME", "ZCARD", "ZRANGE", "ZRANGEBYSCORE"}
    unsaved |= {"ZSCORE", "ZREMRANGEBYSCORE"}  # the last removes only heartbeats
    assert called - unsaved == {*FOLLOWED, "HINCRBY"}
