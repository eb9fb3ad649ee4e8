"""The responses that show a user their own input: how a file is read, and the request that made a job."""

from typing import Literal

from pydantic import Field

from greedyq.problems.schema import LazyModel


class Column(LazyModel):
    name: str = Field(description="The column's name, or `column 1` and so on if it has none.")
    role: str | None = Field(description="What it was read as, such as `latitude`. Null if it has no role.")


class TablePreview(LazyModel):
    """The top left corner of a table."""

    columns: list[Column] = Field(description="The first 40 columns.")
    rows: list[list[str]] = Field(description="The first 5 rows, as text. A cell is cut at 80 characters.")
    row_count: int = Field(description="The number of rows in the whole table, without its header.")
    column_count: int = Field(description="The number of columns in the whole table.")


class SetPreview(LazyModel):
    """A set as it was parsed."""

    name: str = Field(description="The set's label, as text.")
    cost: float | None = Field(description="Its cost. Null if the file gives no costs.")
    elements: list[str] = Field(description="Its first 20 elements, as text.")
    element_count: int = Field(description="The number of elements that the file lists for it.")


class Contents(LazyModel):
    """What was read from a file, before any repeated edges are merged."""

    format: str = Field(description="The format that the file was read as.")
    kind: Literal["edges", "points", "matrix", "sets"] = Field(description="What the file holds.")
    columns: dict[str, str] = Field(description="Maps each role to the column or attribute used for it.")
    nodes: int = Field(description="The number of nodes, places or sets.")
    edges: int | None = Field(description="The number of edges, if the file holds edges.")
    elements: int | None = Field(description="The number of elements, if the file holds sets.")
    directed: bool | None = Field(description="Whether the edges run one way. Null if the file does not say.")
    labels: list[str] = Field(description="The labels of the first 2,000 nodes, as text.")
    example: str | None = Field(description="How the first row was understood, in one sentence with its own values.")
    sets: list[SetPreview] | None = Field(description="The first 5 sets, if the file holds sets.")
    warnings: list[str] = Field(description="Things to check, such as assumptions made in reading the file.")


class Preview(LazyModel):
    """How a file is read for a problem, or why it cannot be."""

    problem: str = Field(description="The problem that it was read for: the one in the request, or else `suggested`.")
    suggested: str | None = Field(
        description="The problem that fits the file, or null if none does. If the request names a problem that can "
        "read the file, it is that one."
    )
    contents: Contents | None = Field(description="What was read. Null if the file cannot be read for `problem`.")
    reason: str | None = Field(description="Why the file cannot be read for `problem`. Null if it can.")
    table: TablePreview | None = Field(description="The file's first rows, if it is a table, even one that is refused.")
    sheets: list[str] = Field(description="The names of a workbook's sheets that are not empty.")


class SentRequest(LazyModel):
    """The file and the options that a job was submitted with."""

    options: dict[str, str] = Field(description="The options, as they were written in the query string or the form.")
    file_name: str = Field(description="The file's name in the form. Empty if the file was the whole body.")
    file: str | None = Field(description="The file, in Base64. Null if it is over 1 MiB.")
