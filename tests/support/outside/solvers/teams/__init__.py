from greedyq.solvers.base import Answer, Solver, Toolkit

TOOLKIT = Toolkit(search="", bounds=None)
SOLVERS = (Solver("teams", "greedy", "teams:in_turns", "Deals the nodes out in turns."),)


def in_turns(context):
    return Answer(context.problem.fallback(context.instance))
