"""Solvers for vertex cover."""

from greedyq.solvers.base import Solver, Toolkit
from greedyq.solvers.common.entries import REPLICAS, REPLICAS_ON_GPU, dwave_annealing, policy_and_searches, prior_greedy

NAME = "vertex_cover"
TOOLKIT = Toolkit(
    search="vertex_cover.search:VertexCoverSearch",
    bounds="vertex_cover.bound:bounds",
    proof="vertex_cover.proof:VertexCoverProof",
    rules=(("node_greedy", "vertex_cover.classics:node_steps"), ("edge_greedy", "vertex_cover.classics:edge_steps")),
    gpu_search=REPLICAS_ON_GPU,
    takes_rule=True,
)
SOLVERS = (
    *policy_and_searches(NAME, REPLICAS),
    Solver(
        NAME,
        "greedy",
        "common.greedy:solve",
        "Repeatedly leaves out a node of lowest degree, adjusted for node weights, and takes its neighbours.",
    ),
    Solver(
        NAME,
        "edge_greedy",
        "vertex_cover.classics:edge_greedy",
        "Repeatedly takes both ends of the uncovered edge with the highest total degree.",
    ),
    Solver(
        NAME,
        "node_greedy",
        "vertex_cover.classics:node_greedy",
        "Repeatedly takes the node that covers the most uncovered edges per unit of weight.",
    ),
    prior_greedy(NAME, "belief_greedy"),
    Solver(
        NAME,
        "ortools",
        "vertex_cover.or_tools:solve",
        "CP-SAT with clique constraints, and the `greedy` solution as a hint.",
        kind="library",
    ),
    dwave_annealing(NAME),
)
