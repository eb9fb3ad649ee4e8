import pytest

from greedyq.solvers.comparison.summary import summary
from greedyq.solvers.results import Result
from support.solvers import comparison


@pytest.mark.parametrize(
    ("found", "sentence"),
    [
        (comparison(), None),
        (
            comparison(learned=90.0, greedy=120.0, two_opt=100.0),
            "The learned policy alone beat the best baseline (two_opt) by 10.00%.",
        ),
        (
            comparison("max_cut", learned=90.0, greedy=100.0),
            "The learned policy alone lost to the best baseline (greedy) by 10.00%.",
        ),
        (comparison(learned=2.0, greedy=0.0), "The learned policy alone lost to the best baseline (greedy) by 2."),
        (comparison(learned=1.0), "No baseline has an answer to compare the learned policy with."),
        (comparison(greedy=2.0, ortools=1.0), "The learned policy has no answer here, and ortools did best."),
        (
            comparison(
                learned=101.0, learned_search=100.0, ortools=Result("ortools", "optimal", 1, 100.0, bound=100.0)
            ),
            "The learned policy alone lost to the best baseline (ortools) by 1.00%, and our search tied with that "
            "baseline; the best answer is proven optimal.",
        ),
        (
            comparison(
                learned_search=Result("learned_search", "optimal", 1, 50.0, bound=50.0, settings={"start": "learned"}),
                ortools=Result("ortools", "time_limit", 1, 100.0, settings={"stopped": "early"}),
            ),
            "The learned policy with search beat the best baseline (ortools) by 50.00%; the best answer is proven "
            "optimal, so ortools stopped early.",
        ),
    ],
)
def test_the_summary_sentence_matches_the_results(found, sentence):
    assert summary(found) == sentence
