"""QUBO and Ising models in JSON."""

from typing import Any

import numpy as np

from greedyq.problems.errors import InputError, quoted
from greedyq.problems.kernels.arrays import indices
from greedyq.problems.readers.json_graph import index_labels
from greedyq.problems.readers.json_values import as_list, as_numbers, require_types
from greedyq.problems.readers.options import ReadOptions
from greedyq.problems.readers.table import Table
from greedyq.problems.source import Source

DIMOD_TYPE = "BinaryQuadraticModel"
_PROBLEM_OF_VARTYPE = {"BINARY": "qubo", "SPIN": "ising"}
_PARTS = "linear", "h", "quadratic", "J", "Q"


def mirror(source: Source) -> bool:
    """Complete a symmetric matrix of which `source` has one triangle. Returns False if it has entries of both."""
    edges = indices(source.edges)
    above, below = edges[:, 0] < edges[:, 1], edges[:, 0] > edges[:, 1]
    if above.any() == below.any():
        return False
    source.edges = np.concatenate([edges, edges[above | below, ::-1]])
    if source.weights is not None:
        source.weights = np.append(source.weights, source.weights[above | below])
    return True


def require_vartype(vartype: Any, what: str, options: ReadOptions) -> None:
    if not isinstance(vartype, str) or (problem := _PROBLEM_OF_VARTYPE.get(vartype)) is None:
        raise InputError(f"the variables of {what} must be BINARY or SPIN, not {quoted(vartype)}")
    if problem != options.problem.name:
        raise InputError(f"this is {what} of {vartype} variables, which is for {problem}, not {options.problem.name}")


def read_dimod(document: dict[str, Any], options: ReadOptions) -> Source:
    """Read what `BinaryQuadraticModel.to_serializable` returns."""
    require_vartype(document.get("variable_type"), "a dimod model", options)
    given = as_list(document.get("variable_labels"), "variable_labels")
    linear, heads, tails, biases = (
        as_numbers(as_list(document.get(name), name), f"{name}[{{}}]".format)
        for name in ("linear_biases", "quadratic_head", "quadratic_tail", "quadratic_biases")
    )
    options.limits.check(len(given), len(biases))
    if len(linear) != len(given) or not len(heads) == len(tails) == len(biases):
        raise InputError("the dimod model's lists differ in length: it may be truncated")
    ends = np.column_stack([heads, tails])
    if ((ends < 0) | (ends >= len(given)) | (ends != np.rint(ends))).any():
        raise InputError("quadratic_head, quadratic_tail: a term names a variable that does not exist")
    names = [str(tuple(label)) if isinstance(label, list) else label for label in given]
    _, labels = index_labels(names, len(names), "variable_labels[{}]".format)
    return Source(labels, indices(ends), biases, linear, format="dimod")


def table_of_terms(document: Any, options: ReadOptions) -> Table | None:
    """Read a model in parts such as `linear` and `quadratic`, or its coefficients by pair. None if it is neither."""
    parts = {name: document[name] for name in _PARTS if name in document} if isinstance(document, dict) else {}
    if "J" in parts and {"i", "j"} <= set(document):  # the columns of a table
        return None
    if parts.keys() & {"quadratic", "J", "Q"} or list(document) == ["linear"]:
        if "vartype" in document or "J" in parts:
            require_vartype(document.get("vartype", "SPIN"), "a model", options)
        if others := [name for name in document if name not in (*_PARTS, "vartype")]:
            raise InputError(f"unknown field {quoted(others[0])} beside the model's {' and '.join(parts)}")
    elif all(map(_is_item, document)) or (isinstance(document, dict) and all(map(_is_pair, document.items()))):
        parts = {"quadratic": document}
    else:
        inner = [part for part in document.values() if isinstance(part, dict)] if isinstance(document, dict) else []
        if any(_is_pair(term) and term[0] not in document for part in inner for term in part.items()):
            raise InputError("the JSON has terms by pair under an unknown name: call its parts linear and quadratic")
        return None
    rows = []
    for name, part in parts.items():
        require_types([part], {dict, list}, "an object or a list", name.format)
        if name in ("linear", "h"):
            rows += [[key, key, bias] for key, bias in (part.items() if isinstance(part, dict) else enumerate(part))]
        elif isinstance(part, dict) and all(map(_is_pair, part.items())):
            rows += [[*(end.strip(" ()[]'\"") for end in key.split(",")), bias] for key, bias in part.items()]
        elif all(map(_is_item, part)):
            rows += [[*pair, bias] for pair, bias in part]
        elif len(part) != 3 and all(isinstance(term, list) and len(term) == 3 for term in part):
            rows += part
        elif len(parts) == 1 and isinstance(part, list):  # a matrix or a table under this name
            return None
        else:
            raise InputError(f'{name}: expected terms like {{"0,1": 3}} or [[[0, 1], 3]], not {quoted(part)}')
    return Table.of_rows(rows, ["source", "target", "weight"])


def _is_pair(term: tuple[str, Any]) -> bool:
    return term[0].count(",") == 1 and not isinstance(term[1], dict | list)


def _is_item(term: Any) -> bool:
    return isinstance(term, list) and len(term) == 2 and isinstance(term[0], list) and len(term[0]) == 2
