"""Limits on the size of an input. Each check raises InputError, and names the flag that sets the limit."""

import math
from dataclasses import dataclass

from greedyq.problems.errors import InputError, TooLargeError

LARGEST_NUMBER = 1e100  # the largest magnitude accepted in an input, so that no sum of squares overflows
# A header can declare nodes that the file never mentions. Up to this many cost too little to need any care.
FREE_ISOLATED_NODES = 100_000
# A table may have this many cells, and this many more for each value in it.
_FREE_CELLS = 2**22
_CELLS_PER_VALUE = 100
MAX_COLUMNS = 100_000
# Compressed data may unpack to this many bytes, and this many more for each of its own. Real files reach about 20.
_FREE_UNPACKED_BYTES = 2**24
_UNPACKED_PER_BYTE = 100
# JSON and XML may have this many lists, objects or elements, and one more for every few bytes. Each takes 60 bytes or
# more once parsed. In real data of that size, the labels alone are longer.
_FREE_PARTS = 2**19
_BYTES_PER_PART = 8


@dataclass(frozen=True)
class Limits:
    unpacked_bytes: int = 2 * 2**30  # the size of a file after decompression
    nodes: int = 10_000_000
    edges: int = 50_000_000  # each entry of a matrix counts as an edge
    nesting: int = 32  # levels of nesting in a structured file
    build_seconds: float = math.inf  # longer work on a parsed input, such as its shortest paths, is left to a worker

    def check(self, nodes: int = 0, edges: int = 0) -> None:
        """Call this with the counts that a file's header declares, before allocating memory for them."""
        for count, limit, noun in ((nodes, self.nodes, "nodes"), (edges, self.edges, "edges")):
            if count > limit:
                raise InputError(f"{count:,} {noun} is over the limit of {limit:,} (--max-{noun})")

    def check_declared(self, count: int, mentions: int, noun: str = "nodes") -> None:
        """Call this as well if all that a header declares must be kept. The file has at most `mentions` of them."""
        self.check(count)
        if count > FREE_ISOLATED_NODES + mentions:
            raise InputError(
                f"the file declares {count:,} {noun}, but is too short to mention more than a few of them: in this "
                f"format, at most {FREE_ISOLATED_NODES:,} may go unmentioned"
            )

    @staticmethod
    def check_cells(rows: int, columns: int, stored: int) -> None:
        """Call this before making a table of which the input stores only `stored` values, or bytes of text."""
        if columns > MAX_COLUMNS:
            raise InputError(f"the table has {columns:,} columns, over the limit of {MAX_COLUMNS:,}")
        if rows * columns > _FREE_CELLS + _CELLS_PER_VALUE * stored:
            raise InputError(
                f"the table reaches row {rows:,} and column {columns:,}, but nearly all of it is empty: "
                "delete any cells that lie far from the rest"
            )

    def check_matrix(self, size: int, entries: str = "a matrix") -> None:
        self.check(nodes=size)
        if size * size > self.edges:
            raise InputError(
                f"{entries} for {size:,} cities has {size * size:,} entries, "
                f"over the limit of {self.edges:,} (--max-edges)"
            )

    def check_unpacked(self, size: int, packed: int) -> None:
        """Call this before holding the `size` bytes that `packed` bytes unpack to."""
        if size > self.unpacked_bytes:
            raise TooLargeError(
                f"the file unpacks to over the limit of {self.unpacked_bytes:,} bytes (--max-unpacked-bytes)"
            )
        if size > _FREE_UNPACKED_BYTES + _UNPACKED_PER_BYTE * packed:
            raise TooLargeError(
                f"the file unpacks to over {_UNPACKED_PER_BYTE} times its size, which is refused even within "
                "--max-unpacked-bytes: send its content uncompressed"
            )

    def check_parts(self, parts: int, values: int, size: int) -> None:
        """Call this before parsing `size` bytes that hold `parts` lists, objects or elements, and `values` in all."""
        if parts > _FREE_PARTS + size // _BYTES_PER_PART:
            raise InputError(f"the input has {parts:,} lists, objects or elements, and too little in them to be data")
        if values > _FREE_PARTS + 4 * (self.edges + self.nodes):
            raise InputError(f"the input has {values:,} values, too many for {self.edges:,} edges (--max-edges)")

    def check_nesting(self, depth: int) -> None:
        if depth > self.nesting:
            raise InputError(f"the input is nested deeper than the limit of {self.nesting} levels (--max-nesting)")
