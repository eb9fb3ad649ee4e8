import pytest

from greedyq.solvers.comparison.summary import summary
from greedyq.solvers.results import Result
from support.solvers import comparison


def policy(objective, status="ok", learned=True):
    return Result("learned", status, 1, objective, learned=learned)


def search(objective, solver="learned_search", status="ok", learned=False, **settings):
    settings = {"start": "greedy", "work": 9} | settings
    return Result(solver, status, 1, objective, settings=settings, trace=[(0, objective)], learned=learned)


CASES = {
    "no answer": (comparison(), None),
    "one solver": (
        comparison(learned=policy(1234567890.0)),
        "The best answer is 1,234,567,890, found by the learned policy.",
    ),
    "the best baseline": (
        comparison(learned=policy(100.0), greedy=120.0, two_opt=110.0),
        "The best answer is 100, found by the learned policy. The best baseline (two_opt) was 10.00% worse.",
    ),
    "a baseline wins": (
        comparison("max_cut", learned=policy(90.0), greedy=100.0, single_flip=95.0),
        "The best answer is 100, found by greedy. The learned policy was 10.00% worse.",
    ),
    "a best of zero": (
        comparison(learned=policy(2.0), greedy=0.0),
        "The best answer is 0, found by greedy. The learned policy was 2 worse.",
    ),
    "two searches with nothing learned are one": (
        comparison(learned_search=search(100.0), greedy_search=search(101.0, "greedy_search")),
        "The best answer is 100, found by our search with nothing learned (learned_search).",
    ),
    "our other search is no baseline": (
        comparison(
            "max_cut",
            learned_search=search(100_000.0, learned=True),
            greedy_search=search(99_999.0, "greedy_search"),
            greedy=90_000.0,
        ),
        "The best answer is 100,000, found by our search with its learned rule (learned_search). Our search with "
        "nothing learned (greedy_search) was under 0.01% worse; the best baseline (greedy) was 10.00% worse.",
    ),
    "a proof": (
        comparison(
            learned=policy(51.0, "time_limit"),
            learned_search=search(50.0, learned=True, start="learned"),
            ortools=Result("ortools", "time_limit", 1, 100.0, bound=50.0, settings={"stopped": "early"}),
        ),
        "The best answer is 50, proven optimal, found by our search from the learned policy's answer (learned_search). "
        "The learned policy (out of time, and finished by a simple rule) was 2.00% worse; the best baseline (ortools) "
        "was 100.00% worse when it stopped early.",
    ),
    "greedy built every answer": (
        comparison(
            learned=policy(7.0, "time_limit", learned=False),
            learned_search=Result("learned_search", "ok", 1, 7.0, settings={"start": "greedy"}),
            greedy=7.0,
        ),
        "The best answer is 7, found by greedy. A simple rule (the policy ran out of time) tied; the greedy start of "
        "our search (learned_search) tied.",
    ),
    "a heuristic that was cut short": (
        comparison(learned=policy(100.0), greedy=Result("greedy", "time_limit", 0.001, 6178.0)),
        "The best answer is 100, found by the learned policy. The best baseline (greedy) was cut short, so it cannot "
        "be compared.",
    ),
    "a heuristic that was cut short is best": (
        comparison(greedy=Result("greedy", "time_limit", 0.001, 6178.0)),
        "The best answer is 6,178, found by greedy, which was cut short.",
    ),
    "a deadline's unequal shares": (
        comparison(
            "max_cut",
            learned_search=search(100.0, learned=True, time_limit=1),
            greedy_search=search(99.0, "greedy_search", time_limit=0.1),
            ortools=Result("ortools", "time_limit", 0.1, 90.0, settings={"time_limit": 0.1}),
        ),
        "The best answer is 100, found by our search with its learned rule (learned_search). Our search with nothing "
        "learned (greedy_search) was 1.00% worse, but had less time; the best baseline (ortools) was 10.00% worse, "
        "but had less time.",
    ),
    "a winner that overran the same limit": (
        comparison(
            learned_search=search(100.0, time_limit=0.1),
            ortools=Result("ortools", "time_limit", 0.1, 110.0, settings={"time_limit": 0.1}),
        ),
        "The best answer is 100, found by our search with nothing learned (learned_search). The best baseline "
        "(ortools) was 10.00% worse.",
    ),
    "the user's own answer": (
        comparison(learned_search=search(5.0, start="initial_solution")),
        "The best answer is 5: your initial_solution, which no solver improved.",
    ),
    "a failed solver is best": (
        comparison(learned_search=search(5.0, status="failed"), ortools=Result("ortools", "failed", 1, 6.0)),
        "The best answer is 5, found by our search with nothing learned (learned_search) before it failed. The best "
        "baseline (ortools) was 20.00% worse when it failed.",
    ),
    "a failed solver ties": (
        comparison(learned_search=Result("learned_search", "failed", 1, 5.0), ortools=5.0),
        "The best answer is 5, found by ortools. Our search (learned_search) tied.",
    ),
}


@pytest.mark.parametrize(("found", "text"), CASES.values(), ids=list(CASES))
def test_the_summary_matches_the_results(found, text):
    assert summary(found) == text
