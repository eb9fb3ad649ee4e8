"""Drawings and explanations."""

import networkx as nx
import numpy as np
import pytest

import greedyq
from greedyq.problems.source import Source
from greedyq.service.jobs import views
from support.problems import every_problem, tiny


@pytest.mark.parametrize("problem", ["vertex_cover", "max_cut", "tsp"])
def test_an_explanation_replays_each_solvers_own_answer(problem):
    graph = np.random.default_rng(0).random((50, 2)) if problem == "tsp" else nx.barabasi_albert_graph(50, 2, seed=0)
    solvers = ["learned", "node_greedy", "edge_greedy"] if problem == "vertex_cover" else ["learned"]
    job = greedyq.solve(graph, problem, solvers=solvers, solutions="all", explain=True, time_limit=60)
    for story, result in zip(job.explanation.solvers, job.results, strict=True):
        assert (story.solver, story.objective, story.steps[-1].edges_left) == (result.solver, result.objective, 0)
        if problem == "tsp":
            legs = {frozenset(leg) for step in story.steps for leg in step.joined}
            assert legs == set(map(frozenset, zip(result.solution, np.roll(result.solution, 1), strict=True)))
            continue
        assert sorted(node for step in story.steps for node in step.added) == sorted(result.solution)
        left = graph.copy()
        for step in story.steps if problem == "vertex_cover" else ():
            left.remove_nodes_from(step.added)
            left.remove_nodes_from(list(nx.isolates(left)))
            assert (step.edges_left, step.components_left) == (
                left.number_of_edges(),
                nx.number_connected_components(left),
            )
    assert len({q for q in job.explanation.solvers[0].steps[1].q_values if q is not None}) > 1


@every_problem
def test_every_variant_can_be_drawn_and_explained(problem):
    rng = np.random.default_rng(0)
    for _ in range(60):
        instance = tiny(problem.name, rng)
        source = Source(np.arange(instance.size), elements=np.arange(getattr(instance, "element_count", 0)))
        subject = problem, instance, source.labels, []
        points = np.array(views.drawing(problem, instance, source, []).points)
        assert points.shape == (instance.size + len(source.elements), 2)
        assert 0 <= points.min() <= points.max() <= 1
        assert {story.steps[-1].edges_left for story in views.explanation(*subject).solvers} == {0}


def test_a_graph_too_large_to_explain_or_draw_gets_a_warning():
    job = greedyq.solve(nx.path_graph(600), "vertex_cover", solvers=["greedy"], explain=True, draw=True)
    assert (job.objective, job.drawing, job.explanation, len(job.warnings)) == (300, None, None, 2)


def test_many_elements_are_too_many_to_explain():
    job = greedyq.solve({"sets": {"a": range(50_000)}}, "set_cover", solvers=["greedy"], explain=True)
    assert (job.explanation, "40,000 edges" in job.warnings[0]) == (None, True)
