"""The page credits learning only where trained weights took part."""

import re

import pytest


def learned_column(page):
    return {row[0]: row[-1] for row in page.rows("#results")}


def colours(page, selector):
    """By the text of each of these names, the colour of the mark beside it."""
    script = """return Object.fromEntries([...document.querySelectorAll(arguments[0])].map((name) => {
            const swatch = name.querySelector(".swatch"), style = getComputedStyle(swatch ?? name.previousSibling);
            return [name.textContent, swatch ? style.backgroundColor : style.borderTopColor];
        }).filter(([name]) => name !== "proven bound"))"""
    return page.run(script, selector)


def test_a_solver_keeps_its_colour_whichever_others_run(page):
    page.example("Monitors on a network")
    page.only("node_greedy", "learned")
    page.solve()
    replayed = colours(page, "#stories b")
    assert len(set(replayed.values())) == 3
    assert colours(page, "#plot .u-label").items() < replayed.items()
    page.only("edge_greedy")
    page.type("#option-exclude", "1")
    page.solve()
    assert colours(page, "#plot .u-label") == {"edge_greedy": replayed["edge_greedy"]}
    assert "while some choices are fixed" in page.text("#no-replay")


def test_the_replay_of_an_open_route_names_its_ends_and_scores_its_own_moves(page, api):
    page.example("24 European capitals")
    page.click("#option-closed")
    page.only("learned")
    job = api.get(page.solve()).json()
    captions = page.run("""const slider = document.querySelector("#step");
        return Array.from({ length: slider.max }, (_, step) => {
            slider.value = step;
            slider.dispatchEvent(new Event("input"));
            return document.querySelector("#stories p").textContent;
        })""")
    ends = re.findall(r"makes (\w+) an end", " ".join(captions))
    assert ends
    assert set(ends) <= {job["best"]["solution"][0], job["best"]["solution"][-1]}
    scores = [float(caption.partition("score is ")[2][:-1]) for caption in captions]
    steps = job["explanation"]["solvers"][0]["steps"][1:]
    assert scores == pytest.approx([step["q_value"] for step in steps], abs=0.0051)
    assert "leaves out" not in " ".join(captions)
    assert page.texts("#replay-legend li")[::2] == ["Next move", "Leg that is drawn"]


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
    assert len(page.texts("#graph .node")) == 480
    assert "up to 200 nodes" in page.text("#no-replay")
    assert colours(page, "#race-plot .u-label") == colours(page, "#plot .u-label") == colours(page, "#results th")
    page.reload()
    page.shows("#no-replay", "up to 200 nodes")
    assert page["#option-explain"].is_selected()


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
