"""Decompresses and decodes the bytes of an input into lines of UTF-8."""

import gzip
import io
import re
import zlib
from collections.abc import Iterator

from greedyq.problems.errors import InputError
from greedyq.problems.limits import Limits

_CHUNK_BYTES = 2**20


def unpack(data: bytes, limits: Limits) -> bytes:
    """Decompress gzip data. Any other data is returned unchanged."""
    if not data.startswith(b"\x1f\x8b"):
        return data
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(data)) as file:
            size = 0
            # Measure the size in a first pass, so that data over the limit is never held in memory.
            while chunk := file.read(_CHUNK_BYTES):
                limits.check_unpacked(size := size + len(chunk), len(data))
            file.seek(0)
            return file.read()
    except (EOFError, OSError, zlib.error) as error:
        raise InputError(f"the gzip data is truncated or damaged: {error}") from error


def as_utf8(data: bytes, warnings: list[str]) -> bytes:
    """Convert text to UTF-8 with no byte-order mark and LF line endings. Refuse binary or empty data."""
    if not data.isascii():
        from bs4.dammit import UnicodeDammit  # imported late, because it is slow to import

        decoded = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"])
        if decoded.unicode_markup is None or decoded.contains_replacement_characters:
            raise InputError("the file is not text in UTF-8, UTF-16 or Windows-1252")
        data = decoded.unicode_markup.encode()
        if not str(decoded.original_encoding).startswith("utf"):
            warnings.append(f"The file is not UTF-8, and was read as {decoded.original_encoding}.")
    if b"\0" in data:
        raise InputError("the file is binary, or UTF-16 without a byte-order mark: save it as UTF-8 text")
    if not re.search(rb"\S", data):
        raise InputError("the file is empty")
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data


def lines(data: bytes) -> Iterator[tuple[int, int, str]]:
    """Yield the 1-based number, the byte offset and the text of each non-blank line."""
    offset = 0
    for number, line in enumerate(io.BytesIO(data), 1):
        if not line.isspace():
            yield number, offset, line.decode().rstrip("\n")
        offset += len(line)


def blank_out(data: bytes, start: bytes) -> bytes:
    """Empty the lines that begin with the regular expression `start`. The other lines keep their numbers."""
    return re.sub(rb"\n" + start + rb"[^\n]*", b"\n", b"\n" + data)[1:]


def without_comments(data: bytes, marks: bytes) -> bytes:
    """Empty the lines that begin with one of the bytes `marks`.

    Comments are mostly at the top, so nothing after the last mark is searched.
    """
    if (last := max(map(data.rfind, marks))) < 0:
        return data
    end = data.find(b"\n", last) + 1 or len(data)
    return b"".join((blank_out(data[:end], rb"[ \t]*[" + marks + b"]"), memoryview(data)[end:]))
