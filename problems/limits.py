"""Limits on the size of an input. Each check raises InputError, and names the flag that sets the limit."""

from dataclasses import dataclass

from greedyq.problems.errors import InputError

# A header can declare nodes that the file never mentions. Up to this many cost too little to need any care.
FREE_ISOLATED_NODES = 100_000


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

    def check_declared(self, nodes: int, file_bytes: int) -> None:
        """Call this as well if the reader makes a Python object for every node that the header declares."""
        self.check(nodes)
        if nodes > FREE_ISOLATED_NODES + 2 * file_bytes:
            raise InputError(
                f"the file declares {nodes:,} nodes, but is too short to mention more than a few of them: in this "
                f"format, at most {FREE_ISOLATED_NODES:,} may go unmentioned"
            )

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
