"""The page for an answer that is a list of groups."""

import json

from selenium.webdriver import Keys


def test_a_timetable_is_coloured_named_saved_and_improved_on(page, api):
    page.example("An exam timetable")
    page.type("#option-fixed", "Art, Monday\nLaw, Friday")
    page.only("greedy")
    best = api.get(page.solve()).json()["best"]
    assert page.text("#headline") == f"{best['objective']} groups with no conflict inside"
    fills = dict(
        page.run(
            "return [...document.querySelectorAll('#graph .node')].map((one) => [one.textContent, one.style.fill])"
        )
    )
    colours = [{fills[exam] for exam in slot} for slot in best["solution"]]
    assert list(map(len, colours)) == [1] * best["objective"]
    assert len(set.union(*colours)) == best["objective"]

    page.click("#save-answer")
    names = [group["name"] or "" for group in best["groups"]]
    rows = [[exam, str(at + 1), names[at]] for at, slot in enumerate(best["solution"]) for exam in slot]
    assert page.saved_rows("nodes.csv") == [["Node", "Group", "Name"], *rows]
    page.click("#tabs button:last-child")
    named = {row[1]: best["solution"][int(row[0]) - 1] for row in page.rows("#listed tbody")}
    assert "Art" in named["Monday"]
    assert "Law" in named["Friday"]

    page.only("learned_search")
    page.type("#option-initial_solution", json.dumps(best["solution"]) + Keys.ENTER)
    assert api.get(page.solve()).json()["results"][0]["settings"]["start"] == "initial_solution"


def test_the_number_of_groups_comes_first(page):
    page.example("A mesh on five servers")
    page.shows("#own-fields", "Imbalance")
    assert page.text("#own-fields").startswith("Number of groups")
