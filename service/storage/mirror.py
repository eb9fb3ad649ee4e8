"""A copy of Redis's keys in an SQLite file, which follows the commands that change them."""

import math
import sqlite3
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

Command = list[bytes]  # a Redis command's name and arguments

# The commands that the file can follow. It takes an HINCRBY as the HSET of its result.
FOLLOWED = "DEL", "EXPIRE", "HDEL", "HSET", "SET", "ZADD", "ZREM"

_FORMAT = 1
# An entry is a string, a field of a hash, or a member of a sorted set with its score. `command` is what writes it.
_SCHEMA = f"""
CREATE TABLE IF NOT EXISTS entries (key BLOB, field BLOB, command BLOB, value BLOB, UNIQUE (key, field));
CREATE TABLE IF NOT EXISTS expiries (key BLOB PRIMARY KEY, unix_time REAL);
CREATE INDEX IF NOT EXISTS expiries_by_time ON expiries (unix_time);
PRAGMA user_version = {_FORMAT};
"""
_SETTINGS = """
PRAGMA auto_vacuum = FULL;  -- the file shrinks when jobs are deleted
PRAGMA locking_mode = EXCLUSIVE;
PRAGMA journal_mode = WAL;
PRAGMA journal_size_limit = 16777216;
PRAGMA synchronous = FULL;  -- a transaction is on disk before it is acknowledged
"""
_PUT = "INSERT OR REPLACE INTO entries VALUES (?, ?, ?, ?)"


class Mirror:
    """Only one thread may use it at a time. Without a path it keeps nothing beyond this process."""

    def __init__(self, path: Path | None) -> None:
        self._database = sqlite3.connect(path or ":memory:", timeout=0, check_same_thread=False)
        try:
            version = self._pragma("user_version")
            if version > _FORMAT:
                raise sqlite3.DatabaseError(f"it has format version {version}, which this release cannot read")
            self._database.executescript(_SETTINGS + _SCHEMA)
        except sqlite3.Error:
            self.close()
            raise

    def close(self) -> None:
        self._database.close()

    def size(self) -> int:
        return self._pragma("page_count") * self._pragma("page_size")

    def follow(self, commands: Iterable[Command]) -> None:
        """Apply the commands in one transaction."""
        with self._database:
            self._delete_expired()
            for command in commands:
                self._apply(*command)

    def commands(self) -> Iterator[Command]:
        """The commands that give an empty Redis these keys."""
        self.follow([])
        for key, field, command, value in self._database.execute("SELECT * FROM entries"):
            arguments = {b"SET": [value], b"HSET": [field, value], b"ZADD": [value, field]}
            yield [command, key, *arguments[command]]
        for key, unix_time in self._database.execute("SELECT * FROM expiries"):
            yield [b"EXPIRE", key, b"%d" % max(1, math.ceil(unix_time - time.time()))]

    def _apply(self, command: bytes, key: bytes, *arguments: bytes) -> None:
        database = self._database
        pairs = zip(arguments[::2], arguments[1::2], strict=False)
        match command:
            case b"SET":
                self._delete(key)
                database.execute(_PUT, (key, b"", command, arguments[0]))
            case b"HSET":
                database.executemany(_PUT, [(key, field, command, value) for field, value in pairs])
            case b"ZADD":
                database.executemany(_PUT, [(key, member, command, score) for score, member in pairs])
            case b"HDEL" | b"ZREM":
                for field in arguments:
                    database.execute("DELETE FROM entries WHERE key = ? AND field = ?", (key, field))
            case b"DEL":
                for deleted in (key, *arguments):
                    self._delete(deleted)
            case b"EXPIRE":
                expiry = time.time() + int(arguments[0])
                database.execute("INSERT OR REPLACE INTO expiries VALUES (?, ?)", (key, expiry))

    def _delete(self, key: bytes) -> None:
        self._database.execute("DELETE FROM entries WHERE key = ?", (key,))
        self._database.execute("DELETE FROM expiries WHERE key = ?", (key,))

    def _delete_expired(self) -> None:
        expired = self._database.execute("SELECT key FROM expiries WHERE unix_time <= ?", (time.time(),))
        for (key,) in expired.fetchall():
            self._delete(key)

    def _pragma(self, name: str) -> int:
        return self._database.execute(f"PRAGMA {name}").fetchone()[0]
