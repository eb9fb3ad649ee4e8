"""Each problem's examples, fields, drawing and tables."""

import csv
import json
import subprocess
from itertools import combinations

import pytest
from selenium.webdriver import Keys

from greedyq.problems.answers import labels_in
from greedyq.problems.registry import PROBLEMS
from greedyq.service.jobs.problem_options import option_names
from support.browser import in_both_browsers

WITHOUT_FIELD = {"end", "solvers", "solutions", "draw"}  # `end` appears only for an open path


def squares(page, frame="#graph"):
    return sorted(page.texts(f"{frame} .node.in title"))


def test_every_problem_has_an_example_that_is_solved_drawn_and_listed(page, api):
    solved = []
    for name in page.texts(".question button:first-child"):
        page.example(name)
        page.type("#option-time_limit", "0.05")
        job = api.get(page.solve()).json()
        solved.append(job["problem"])
        solution = list(map(str, labels_in(job["best"]["solution"])))
        if not PROBLEMS[job["problem"]].answer_kind.is_nested:
            assert squares(page) == sorted(solution[:1] if "legs" in job["best"] else solution), name
        listed = page.run("""const cells = () => [...document.querySelectorAll("#listed :is(li, td)")];
            const tabs = [...document.querySelectorAll("#tabs button")];
            return tabs.flatMap((tab) => (tab.click(), cells().map((cell) => cell.textContent)))""")
        assert set(solution) <= set(listed), name
        assert [row[0] for row in page.rows("#results")] == [result["solver"] for result in job["results"]]
        # Each option that only some problems take has a field.
        fields = page.run(
            "return [...document.querySelectorAll('.field:not([hidden])')].map((one) => one.dataset.name)"
        )
        assert set(option_names(PROBLEMS[job["problem"]])) - WITHOUT_FIELD <= set(fields)
    assert sorted(solved) == sorted(PROBLEMS)


@in_both_browsers
def test_the_names_of_30_stops_do_not_overlap(page):
    page.example("A delivery round")
    page.only("greedy")
    page.solve()
    boxes = page.run(
        "return [...document.querySelectorAll('#graph text')].map((name) => name.getBBox())"
        ".map(({ x, y, width, height }) => [x, y, x + width, y + height])"
    )
    names = {f"{row[0]}. {row[1]}" for row in page.rows("#listed tbody")}
    assert len(boxes) == 30
    assert len(names & set(page.texts("#graph text"))) >= 27  # one without room shows its number alone
    for one, other in combinations(boxes, 2):
        assert min(one[2], other[2]) <= max(one[0], other[0]) or min(one[3], other[3]) <= max(one[1], other[1])
    page["#graph"].send_keys("+++")
    assert len(page.texts("#graph .node")) < 30


def test_a_tour_on_roads_shows_its_walk(page, api):
    page.example("Calls on one-way streets")
    page.shows("#contents", "one-way")
    page.type("#option-visit", f"C1{Keys.ENTER}")
    page.click("[aria-label='Remove G2']")
    page.only("greedy")
    best = api.get(page.solve()).json()["best"]
    assert sorted(best["solution"]) == ["A1", "B5", "C1", "D3", "E6", "F1", "H5"]
    assert page.text("#headline") == f"Round trip of {best['objective']} min"
    on_screen = [node for row in page.rows("#listed tbody") for node in (row[1], *row[4].split(" → ")) if node]
    assert [*on_screen, "A1"] == best["walk"]
    assert page["#graph .route"].get_attribute("d").count("M") == len(best["walk"]) - 1


def test_influence_draws_an_arrow_for_each_one_way_edge(page):
    page.paste("from,to,probability\nann,bob,0.5\nann,cy,0.5\ndee,ann,0.1")
    page.shows("#own-fields", "Budget")
    page.type("#option-budget", "1")
    page.only("greedy")
    strokes = """return [...document.querySelectorAll("#graph .heads")]
        .map((one) => one.getAttribute("d").split("M").length - 1)"""
    for direction, expected in (("One way, as listed", [2, 4]), ("Both ways", [])):
        page.choose("#option-directed", direction)
        page.solve()
        assert page.run(strokes) == expected, "two for an arrow, and the seed's are stressed"


def test_a_budget_with_fixed_choices_shows_gains_and_who_covers_what(page, api):
    page.example("Clinics on a budget")
    page.shows("#own-fields", "Budget")
    assert page.text("#own-fields").startswith("Budget"), "what is required comes first"
    page.shows("#contents", "22 sets")
    page.type("#option-include", f"Site 3{Keys.ENTER}")
    page.type("#option-exclude", "Site 1, Site 2")  # without Enter
    page.only("greedy")
    best = api.get(page.solve()).json()["best"]
    assert {"Site 1", "Site 2", "Site 3"} & set(best["solution"]) == {"Site 3"}
    assert [(row[1], int(row[2])) for row in page.rows("#listed tbody")] == list(
        zip(best["solution"], best["gains"], strict=True)
    )
    costs = {row[0]: row[1] for row in csv.reader(page.value("#text").splitlines())}
    assert [row[4] for row in page.rows("#listed tbody")] == [costs[name] for name in best["solution"]]
    page.click("#tabs button:last-child")
    page.click("#save-answer")
    assert page.saved_rows("who-covers-what.csv")[1:] == page.rows("#listed tbody") == best["covered_by"]


def test_a_job_is_steered_and_each_kept_answer_can_be_shown_and_repeated(page, api):
    page.example("Stations for a town")
    for name, text in {"deadline": "20", "stop_at": "0", "stop_gap": "7", "keep": "3", "threads": "1"}.items():
        page.type(f"#option-{name}", text)
    job = api.get(page.solve()).json()
    (command,) = page.texts("#curl")
    assert "&deadline=20&stop_at=0&stop_gap=0.07&keep=3&threads=1'" in command
    costs = {row[0]: row[1] for row in csv.reader(page.value("#text").splitlines())}
    assert page.rows("#listed") == [["Set", "Cost"], *([name, costs[name]] for name in job["best"]["solution"])]
    third = job["alternatives"][2]
    page.choose("#alternative", f"Answer 3 of 3: {third['objective']}")
    assert squares(page) == sorted(page.texts("#listed li")) == sorted(third["solution"])
    again = subprocess.run(f"{command} --silent --noproxy '*'", shell=True, capture_output=True)
    assert json.loads(again.stdout)["instance"] == job["instance"]
    page.click("#save-csv")
    assert "ortools" in page.saved("comparison.csv")
    page.click("#save-json")
    assert json.loads(page.saved("job.json")) == job


@pytest.mark.parametrize("example", ["Monitors on a network", "24 European capitals"])
def test_the_replay_names_and_rings_only_the_next_move(page, api, example):
    page.example(example)
    page.only("learned", "learned_search")
    page.type("#option-time_limit", "0.05")
    job = api.get(page.solve()).json()
    page["#step"].send_keys(Keys.END)
    assert page.texts("#stories .ring") == []
    page["#step"].send_keys(Keys.HOME, Keys.RIGHT * 3)
    for at, story in enumerate(job["explanation"]["solvers"], 1):
        figure, (*done, move) = f"#stories figure:nth-child({at})", story["steps"][:5]
        assert page.texts(f"{figure} .ring") == list(map(str, move["chosen"]))
        assert all(str(node) in page.text(f"{figure} p").partition("Next")[2] for node in move["chosen"])
        assert squares(page, figure) == sorted(str(node) for step in done for node in step["added"])
    assert "Q-value" in page.text("#replay")
