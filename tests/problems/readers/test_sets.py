"""Set cover's inputs: JSON, the two OR-Library layouts and PACE's hitting sets. `test_round_trips` has tables."""

import gzip

import pytest

from greedyq.problems.limits import Limits
from greedyq.problems.registry import PROBLEMS
from greedyq.service.runtime.settings import RequestLimits
from support.reading import Read, refusal
from support.samples import SET_SYSTEM

OR_LIBRARY = " 3 4\n2 3 1.5\n4\n2\n1 2 1 3\n3 2 3 4\n"
OR_LIBRARY_RAIL = "3 4\n2 1 1\n3 2 1 3\n1.5 2 2 3\n4 1 3\n"


@pytest.mark.parametrize(("text", "name"), [(OR_LIBRARY, "or_library"), (OR_LIBRARY_RAIL, "or_library_rail")])
def test_both_or_library_layouts_read_alike(text, name):
    for data in (
        text,
        text.replace("\n", " "),
        text.replace("\n", "\r\n").encode("utf-16"),
        gzip.compress(text.encode()),
    ):
        read = Read(data, problem="set_cover")
        assert (read.input.format, read.labels, read.instance.costs.tolist()) == (name, [1, 2, 3, 4], [2, 3, 1.5, 4])
        assert read.instance.members.tolist() == [[0, 0], [1, 0], [1, 2], [2, 1], [2, 2], [3, 2]]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("3 2\n1 1\n1 1\n0\n1 2\n", "no set covers the element 2"),
        ("3 1\n5 1 2\n", "no set covers the element 1, nor 1 more"),
        (OR_LIBRARY[:-3], "ends within element 3"),
        (OR_LIBRARY + "7", "goes on after the last of its 3 elements"),
        (OR_LIBRARY.replace("3 2 3 4", "3 2 3 5"), "element 3 names set 5"),
        (OR_LIBRARY.replace("1.5", "-1"), "set 3 has a negative cost"),
        (OR_LIBRARY.replace("1.5", "cheap"), "line 2: 'cheap' is not a number"),
        ("1 1\n1 1 1\n", "fits both"),
        ("from,to\na,b\n", "the input gives edges"),
        ("p edge 2 1\ne 1 2\n", "set_cover needs sets"),
        ('{"sets": [[1]]}', "graph.sets: expected an object"),
        ('{"sets": {}}', "empty"),
        ('{"sets": {"a": 1}}', "graph.sets['a']: expected a list"),
        ('{"sets": {"a": [1], "b": [1.5]}}', "graph.sets['b']: expected a label"),
        ('{"sets": {"a": ["\\ud800"]}}', "surrogate"),
        ('{"sets": {"a": [1]}, "costs": {"A": 1}}', "graph.costs: 'A' is not in graph.sets"),
        ('{"sets": {"a": [1]}, "costs": {"a": "1"}}', "graph.costs['a']: expected a number"),
        ('{"edges": [[1, 2]], "costs": {}}', "`sets` go with `costs`"),
        (f'{{"sets": {{"a": {[*range(1000)]}}}}}', "over the limit"),
        ("999 999\n1", "over the limit"),
    ],
)
def test_bad_input_names_its_cause(body, cause):
    assert cause in refusal(body, RequestLimits(input=Limits(nodes=1000)), problem="set_cover")


@pytest.mark.parametrize("problem", [name for name in PROBLEMS if not PROBLEMS[name].formats.takes_sets])
def test_other_problems_refuse_sets(problem):
    fields = PROBLEMS[problem].formats.load("options").model_fields
    required = {name: 1 for name, field in fields.items() if field.is_required()}
    assert "the input gives sets" in refusal({"problem": problem, "graph": SET_SYSTEM, **required})


def test_a_hitting_sets_vertices_are_the_sets():
    read = Read("c a\np hs 4 2\n1 2 \nc b\n\n2 3\n", problem="set_cover")
    assert read.sets == {1: ([1], 1), 2: ([1, 2], 1), 3: ([2], 1), 4: ([], 1)}


@pytest.mark.parametrize(
    ("text", "sets"),
    [
        ('set,element\np,"a,b"\nq,b\n', {"p": ["a", "b"], "q": ["b"]}),
        ("set,element\np,1 2\nq,2\n", {"p": [1, 2], "q": [2]}),
        ("set,element\np q,New York\nr,Bonn\n", {"p q": ["New York"], "r": ["Bonn"]}),
        ('set,element\np,"Doe, J."\np,Bonn\n', {"p": ["Bonn", "Doe, J."]}),
        ("element,sets\na,p;q\nb,q\n", {"p": ["a"], "q": ["a", "b"]}),
    ],
)
def test_a_cell_is_a_list_only_where_the_table_shows_it(text, sets):
    assert Read(text, problem="set_cover").sets == {name: (elements, 1) for name, elements in sets.items()}


def test_a_sparse_matrix_has_a_column_for_each_set():
    text = "%%MatrixMarket matrix coordinate pattern general\n2 3 3\n1 1\n2 2\n1 3\n"
    assert Read(text, problem="set_cover").sets == {1: ([1], 1), 2: ([2], 1), 3: ([1], 1)}
    assert Read(text, problem="set_cover", sets_in="rows").sets == {1: ([1, 3], 1), 2: ([2], 1)}


def test_repeated_elements_and_missing_costs_get_warnings():
    read = Read({"problem": "set_cover", "graph": {"sets": {"a": [1, 1], "b": [1]}, "costs": {"a": 4}}})
    assert (read.instance.edge_count, read.instance.costs.tolist()) == (2, [4, 1])
    assert "count once" in read.warnings
    assert "such as 'b') cost 1" in read.warnings


def test_an_unused_decimal_option_gets_a_warning():
    assert "decimal=comma was ignored" in Read(OR_LIBRARY, problem="set_cover", decimal="comma").warnings
