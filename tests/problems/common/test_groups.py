"""What the problems of groups read, refuse and report."""

import networkx as nx
import pandas as pd
import pytest

import greedyq

PATH = {"edges": [["a", "b"], ["b", "c"], ["c", "d"]]}
QUICK = {"solvers": ["learned_search"], "work_limit": 5000}


def weighted(*weights):
    return {"nodes": list(range(len(weights))), "edges": [[0, 1]], "node_weights": weights}


def test_the_example_names_the_first_student():
    job = greedyq.solve(b"student,exam\nAnn,Art\nAnn,Law\nBo,Law\n", "coloring", **QUICK)
    assert job.input.example == "Ann has Art and Law"


def test_communities_go_straight_into_networkx():
    graph = nx.relabel_nodes(nx.karate_club_graph(), lambda node: (node, "member"))
    job = greedyq.solve(graph, "communities", fixed={(0, "member"): "teacher", (33, "member"): "officer"}, **QUICK)
    assert nx.community.modularity(graph, job.solution) == pytest.approx(job.objective)
    assert [group.size for group in job.best.groups] == sorted(map(len, job.solution), reverse=True)
    for group, members in zip(job.best.groups, job.solution, strict=True):
        assert group.weight_inside == graph.subgraph(members).size("weight")
        assert group.name == (
            "teacher" if (0, "member") in members else "officer" if (33, "member") in members else None
        )


@pytest.mark.parametrize(
    ("problem", "graph", "options", "message"),
    [
        (
            "coloring",
            PATH,
            {"fixed": {"b": "Mon", "c": "Mon"}},
            "'b' and 'c' conflict, so they cannot both be in 'Mon'",
        ),
        ("coloring", PATH, {"fixed": {"z": 1}}, "fixed: 'z' is not a node"),
        ("coloring", PATH, {"fixed": "a,1\na,2"}, "'a' is fixed to two groups"),
        ("coloring", PATH, {"fixed": "a,1,2"}, "row 1 must have a node and then a group's name"),
        ("coloring", PATH, {"initial_solution": [["a", "b"], ["c"], ["d"]]}, "'a' and 'b' conflict"),
        ("coloring", weighted(1, 5), {"max_size": 4}, "node 1 weighs 5, but a group may weigh at most 4"),
        ("coloring", {"a": ["b", "c"], "b": ["c", "d"]}, {}, "'b' is both a set and a member"),
        ("coloring", b"0,1,1\n0,0,1\n0,0,0\n", {}, "is both a set and a member"),
        ("max_k_cut", PATH, {}, "groups: max_k_cut needs one"),
        ("max_k_cut", PATH, {"groups": 2, "fixed": {"a": 1, "b": 2, "c": 3}}, "names 3 groups"),
        ("max_k_cut", PATH, {"groups": 3, "max_size": 1.5}, "too much for 3 groups"),
        ("partition", PATH, {"groups": 2, "fixed": dict.fromkeys("abc", "x")}, "the nodes of 'x' weigh 3"),
        ("partition", weighted(2, 2, 2), {"groups": 2}, "no way was found to fit the nodes into 2 groups"),
        ("partition", weighted(1, -1), {"groups": 2}, "node 1 has a negative weight"),
        ("partition", PATH, {"groups": 2, "imbalance": 0.1, "max_size": 3}, "not both"),
        ("partition", PATH, {"groups": 2, "initial_solution": [["a", "b", "c"], ["d"]]}, "the group of 'a' weighs 3"),
        ("communities", PATH, {"groups": 5}, "at most 4 communities"),
        ("communities", {"edges": [["a", "b", -1]]}, {}, "from 'a' to 'b' has a negative weight"),
        ("communities", PATH, {"fixed": {"a": 1, "d": 1}, "initial_solution": [["a", "b"], ["c", "d"]]}, "are apart"),
        ("communities", PATH, {"fixed": {"a": 1, "d": 2}, "initial_solution": [list("abcd")]}, "are together"),
    ],
)
def test_an_impossible_request_is_refused_with_its_cause(problem, graph, options, message):
    with pytest.raises(greedyq.InputError) as error:
        greedyq.solve(graph, problem, **options)
    assert message in str(error.value)


def test_a_packing_that_needs_backtracking_is_found():
    job = greedyq.solve(weighted(5, 4, 3, 3, 3, 2), "partition", groups=2, imbalance=0, **QUICK)
    assert [group.node_weight for group in job.best.groups] == [10, 10]


@pytest.mark.parametrize(
    "fixed",
    [
        {"a": "x", "d": "x"},
        "node,group\r\na, x\r\nb,\r\nd,x\r\n",
        "a\tx\nd\tx",
        [["a", "x"], ["d", "x"]],
        pd.DataFrame({"exam": ["a", "d"], "slot": ["x", "x"]}),
    ],
)
def test_fixed_may_be_a_map_or_a_table(fixed):
    job = greedyq.solve(PATH, "coloring", fixed=fixed, **QUICK)
    assert job.solution == [["a", "d"], ["b"], ["c"]]
    assert [group.name for group in job.best.groups] == ["x", None, None]


@pytest.mark.parametrize(
    "enrolments",
    [
        {"sets": {"Ann": ["Art", "Law", "Maths"], "Bo": ["Maths", "Music"], "Cy": ["Greek"]}},
        b"student,exam\nAnn,Art\nAnn,Law\nAnn,Maths\nBo,Maths\nBo,Music\nCy,Greek\n",
        b"Course Code,Student ID\nArt,1\nLaw,1\nMaths,1\nMaths,2\nMusic,2\nGreek,3\n",
        b'Name,Exams\nAnn,"Art, Law, Maths"\nBo,"Maths, Music"\nCy,Greek\n',
        b"student,exam 1,exam 2,exam 3\nAnn,Art,Law,Maths\nBo,Maths,Music,\nCy,Greek,,\n",
        b"student,Art,Law,Maths,Music,Greek\nAnn,1,1,1,0,0\nBo,0,0,1,1,0\nCy,0,0,0,0,1\n",
        b"Exam,Students\nArt,Ann\nLaw,Ann\nMaths,Ann;Bo\nMusic,Bo\nGreek,Cy\n",
        b'Exam,Student IDs\nArt,1\nLaw,1\nMaths,"1, 2"\nMusic,2\nGreek,3\n',
        b"from,to\nArt,Law\nArt,Maths\nLaw,Maths\nMaths,Music\nGreek,Greek\n",
    ],
)
def test_each_students_exams_conflict(enrolments):
    job = greedyq.solve(enrolments, "coloring", **QUICK)
    assert (job.objective, job.optimal, job.instance.nodes, job.instance.edges) == (3, True, 5, 4)
    assert sorted(exam for slot in job.solution for exam in slot) == ["Art", "Greek", "Law", "Maths", "Music"]


@pytest.mark.parametrize(
    "ring",
    [
        nx.to_dict_of_lists(nx.cycle_graph(6)),
        nx.cycle_graph(6),
        list(nx.cycle_graph(6).edges),
        nx.to_pandas_adjacency(nx.cycle_graph("abcdef"), dtype=int).to_csv().encode(),
        b"0,1,0,0,0,1\n1,0,1,0,0,0\n0,1,0,1,0,0\n0,0,1,0,1,0\n0,0,0,1,0,1\n1,0,0,0,1,0\n",
        b"1 2\n2 3\n3 4\n4 5\n5 6\n6 1\n",
    ],
)
def test_a_graph_to_colour_is_not_mistaken_for_sets(ring):
    job = greedyq.solve(ring, "coloring", **QUICK)
    assert (job.objective, job.instance.nodes, job.instance.edges) == (2, 6, 6)


def test_sets_in_which_nothing_conflicts_get_a_warning():
    with pytest.warns(greedyq.InputWarning, match="nothing conflicts"):
        greedyq.solve(b"Exam,Enrolled\nArt,Ann;Cy\nLaw,Ann;Bo\n", "coloring", **QUICK)


@pytest.mark.parametrize(
    "fixed", ["Exam,Slot\na,Mon\nb,\nd,Mon", pd.DataFrame({"exam": [*"abd"], "slot": ["Mon", None, "Mon"]})]
)
def test_a_table_of_fixed_nodes_may_have_its_own_header_and_gaps(fixed):
    job = greedyq.solve(PATH, "coloring", fixed=fixed, **QUICK)
    assert (job.solution[0], job.best.groups[0].name, job.objective) == (["a", "d"], "Mon", 3)


def test_fixed_the_wrong_way_round_is_explained():
    with pytest.raises(greedyq.InputError, match="map each node to its group's name"):
        greedyq.solve(PATH, "coloring", fixed={"Mon": ["a", "d"]})


def test_an_imbalance_that_looks_like_a_percentage_gets_a_warning():
    with pytest.warns(greedyq.InputWarning, match="For 3%, write 0.03"):
        greedyq.solve(PATH, "partition", groups=2, imbalance=3, **QUICK)
