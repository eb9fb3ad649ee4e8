"""The page credits learning only where trained weights took part."""


def learned_column(page):
    return {row[0]: row[-1] for row in page.rows("#results")}


def test_a_search_with_a_learned_rule_races_the_same_search_without(page):
    page.example("A race of searches")
    page.only("learned_search")
    page.type("#option-time_limit", "0.3")
    page.solve()
    assert learned_column(page) == {"learned_search": "yes", "greedy_search": "no"}
    assert page.texts("#race-plot .u-label") == ["learned_search", "greedy_search"]
    assert page.text("#no-race") == ""
    assert page.text("#summary").startswith("The best answer is")
    assert "baseline" not in page.text("#summary")
    assert "unequal" not in page.text("#race-result")


def test_a_race_under_a_deadline_says_that_the_times_were_unequal(page):
    page.example("A race of searches")
    page.only("learned_search")
    page.type("#option-deadline", "1")
    page.solve()
    assert "unequal shares of the deadline" in page.text("#race-result")


def test_a_tour_has_no_race_even_if_both_searches_run(page):
    page.example("24 European capitals")
    page.type("#option-time_limit", "0.3")
    page.only("learned", "learned_search")
    page.solve()
    assert learned_column(page) == {"learned": "yes", "learned_search": "no"}
    page.only("learned_search", "greedy_search")
    page.solve()
    assert learned_column(page) == {"learned_search": "no", "greedy_search": "no"}
    assert page.text("#race") == ""
    assert "No trained weights took part" in page.text("#no-race")
    assert "baseline" not in page.text("#summary")
    assert page.accessibility_faults() == []


def test_there_is_no_race_where_the_learned_rule_never_ran(page, api):
    tree = {"edges": [[node // 2, node] for node in range(1, 60)]}
    request = {"problem": "vertex_cover", "graph": tree, "solvers": ["learned_search", "greedy_search"]}
    job = api.post("/v1/solve", json=request).json()
    page.run("location.hash = arguments[0]", f"job={job['id']}")
    page.shows("#no-race", "No trained weights took part")
    assert page.text("#race") == ""
