from greedyq.prediction.evaluation import Evaluation, Metric, Score


def test_the_comparison_names_a_baseline_that_wins(tmp_path):
    evaluation = Evaluation(
        "costs in $ and $",
        [Metric("MRR", higher_is_better=True), Metric("MAE"), Metric("unmeasured")],
        [Score("ours", {"MRR": 0.5, "MAE": 2.0}, 12345, 3.0, baseline=False), Score("recency", {"MRR": 0.6})],
    )
    assert str(evaluation).endswith("Best MRR: recency\nBest MAE: ours")
    assert "12,345" in str(evaluation)
    assert evaluation["model"] == evaluation["ours"] == {"MRR": 0.5, "MAE": 2.0}
    assert [len(axes.patches) for axes in evaluation.plot(tmp_path / "plot.png").axes] == [2, 1]
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")
