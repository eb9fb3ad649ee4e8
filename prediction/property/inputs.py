"""Reads graphs, and their targets, from every form that the property task takes."""

import os
from collections.abc import Callable, Iterable, Mapping, Sized
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from rdkit import Chem

from greedyq.prediction.bad_rows import Fault, read_cells, read_columns, refuse
from greedyq.prediction.property import objects
from greedyq.prediction.property.graphs import Graphs, OneGraph
from greedyq.prediction.property.keyed_tables import GRAPH_NAMES, read_keyed
from greedyq.prediction.property.molecules import is_smiles, read_molecules
from greedyq.prediction.tables import Rows, read_rows
from greedyq.problems.errors import InputError, quoted
from greedyq.problems.limits import Limits
from greedyq.problems.readers import json_values
from greedyq.problems.readers.columns import listed

_ROLES = {"smiles": ("smiles", "canonical smiles", "isomeric smiles", "molecule", "mol"), "graph": GRAPH_NAMES}
_USUAL_TARGETS = "target", "label", "y", "class"


class Examples(NamedTuple):
    graphs: Graphs
    rows: Rows  # with the role "smiles" or "graph", and "target" if it was asked for


def read_graphs(data: Any, nodes: Any = None, edges: Any = None) -> Examples:
    data, nodes, edges = _separated(data, nodes, edges)
    rows = read_rows(_as_table(data, ()), _ROLES, optional=_ROLES)
    return Examples(_graphs(rows, data, nodes, edges), rows)


def read_examples(
    data: Any, target: Any, nodes: Any = None, edges: Any = None, check_target: Callable[[Rows], object] = id
) -> Examples:
    """`target` is a column's name, or a value for each graph. None takes a usual name, or the only other column.

    The bad rows that `check_target` finds are refused together with those whose graph is bad.
    """
    data, nodes, edges = _separated(data, nodes, edges)
    names = (target,) if isinstance(target, str) else _USUAL_TARGETS if target is None else ()
    optional = [*_ROLES, *([] if isinstance(target, str) else ["target"])]
    rows = read_rows(_as_table(data, names), {**_ROLES, "target": names}, optional)
    if not names:
        if (count := len(target) if isinstance(target, Sized) else 1) != len(rows):
            raise InputError(f"target: give a column's name, or {len(rows):,} values and not {count:,}")
        columns = {role: rows.objects(role) for role in rows.columns} | {"target": target}
        rows = read_rows(columns, {**_ROLES, "target": ("target",)}, _ROLES)
    if "target" not in rows and rows.columns:
        others = [at for at, name in enumerate(rows.table.header or ()) if name and at not in rows.columns.values()]
        if len(others) != 1:
            raise InputError(f"set target= to the column to predict; the columns are {listed(rows.table.names)}")
        rows.columns["target"] = others[0]
    graphs, _ = read_columns(rows.table, partial(_graphs, rows, data, nodes, edges), partial(check_target, rows))
    return Examples(graphs, rows)


def _separated(data: Any, nodes: Any, edges: Any) -> tuple[Any, Any, Any]:
    """The three tables may also come as a dict, or as a tuple in the order graphs, nodes, edges."""
    if isinstance(data, Mapping) and {"graphs", "edges"} <= set(data):
        return data["graphs"], data.get("nodes"), data["edges"]
    if isinstance(data, tuple | list) and len(data) == 3 and all(isinstance(part, pd.DataFrame) for part in data):
        return data[0], data[1], data[2]
    return data, nodes, edges


def _as_table(data: Any, targets: tuple[str, ...]) -> Any:
    """Give molecules or graphs that come alone or in a list the form of a table, with any of `targets` they hold."""
    is_text = isinstance(data, str) and not os.path.exists(data) and is_smiles(data)
    if is_text or isinstance(data, Chem.Mol) or objects.is_graph(data):
        data = [data]
    if isinstance(data, str | bytes | os.PathLike | Mapping) or hasattr(data, "columns"):
        return data
    if not isinstance(data, Iterable) and not hasattr(data, "__getitem__"):
        return data
    if not (items := list(data)) or isinstance(items[0], Mapping):
        return items
    if isinstance(items[0], Chem.Mol) or (isinstance(items[0], str) and not os.path.isfile(items[0])):
        return {"smiles": items}
    held = {name: [_graph_attribute(item, name) for item in items] for name in targets}
    return {"graph": items} | {name: values for name, values in held.items() if values[0] is not None}


def _graph_attribute(graph: Any, name: str) -> Any:
    value: Any = graph.graph.get(name) if hasattr(graph, "is_multigraph") else getattr(graph, name, None)
    if not hasattr(value, "tolist"):
        return value
    if len(values := np.ravel(value.tolist())) != 1:
        raise InputError(f"a graph's {quoted(name)} holds {len(values):,} values, and a model predicts one")
    return values.item()


def _graphs(rows: Rows, data: Any, nodes: Any, edges: Any) -> Graphs:
    if not len(rows):
        raise InputError("there are no graphs: the table is empty")
    if "graph" in rows and (nodes is not None or edges is not None):
        graphs = read_keyed(rows, nodes, edges)
    elif "smiles" in rows:
        graphs = read_molecules(rows.objects("smiles"), rows.table)
    elif "graph" in rows:
        # Bytes may be an upload, which must not name the files of the machine that reads it.
        folder = (
            None if isinstance(data, bytes) else Path(data).parent if isinstance(data, str | os.PathLike) else Path()
        )
        graphs = Graphs.join(read_cells(rows.table, partial(_graph, folder), rows.objects("graph")))
    else:
        raise InputError(
            f"the table has no column named 'smiles' or 'graph'; its columns are {listed(rows.table.names)}"
        )
    refuse(rows.table, (Fault(row, "the graph has no nodes") for row in np.flatnonzero(graphs.sizes == 0).tolist()))
    return graphs


def _graph(folder: Path | None, cell: Any) -> OneGraph:
    """A cell is a graph, its JSON, or the name of a file in `folder`."""
    if isinstance(cell, str) and cell.lstrip().startswith("{"):
        cell = json_values.load(cell.encode(), Limits())
    if not isinstance(cell, str | os.PathLike):
        return objects.convert(cell)
    if folder is None or not os.path.isfile(folder / cell):
        what = "a graph in JSON" if folder is None else "a file"
        raise InputError(f"{quoted(str(cell))} is not {what}; if it is a graph's id, give the table of edges too")
    return objects.read_graph(folder / cell)
