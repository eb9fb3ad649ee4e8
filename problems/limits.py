"""Limits on the size of an input. Each check raises InputError, and names the flag that sets the limit."""

from dataclasses import dataclass

from greedyq.problems.errors import InputError


@dataclass(frozen=True)
class Limits:
    unpacked_bytes: int = 2 * 2**30  # the size of a file after decompression
    nodes: int = 10_000_000
    edges: int = 50_000_000  # each entry of a matrix counts as an edge
    nesting: int = 32  # levels of nesting in a structured file

    def check(self, nodes: int = 0, edges: int = 0) -> None:
        """Call this with the counts that a file's header declares, before allocating memory for them."""
        for count, limit, noun in ((nodes, self.nodes, "nodes"), (edges, self.edges, "edges")):
            if count > limit:
                raise InputError(f"{count:,} {noun} is over the limit of {limit:,} (--max-{noun})")

    def check_matrix(self, size: int, entries: str = "a matrix") -> None:
        self.check(nodes=size)
        if size * size > self.edges:
            raise InputError(
                f"{entries} for {size:,} cities has {size * size:,} entries, "
                f"over the limit of {self.edges:,} (--max-edges)"
            )

    def check_nesting(self, depth: int) -> None:
        if depth > self.nesting:
            raise InputError(f"the input is nested deeper than the limit of {self.nesting} levels (--max-nesting)")
