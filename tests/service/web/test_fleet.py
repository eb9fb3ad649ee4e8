"""Planning a fleet on the page."""

import json

from selenium.webdriver import Keys

from support.fleets import ORDERS


def test_a_dispatcher_sees_what_is_not_served_first_and_saves_a_drivers_list(page, api):
    page.drop("orders.csv", ORDERS)
    page.shows("#contents", "6 places")
    assert page.value("#problem") == "vrp"
    page.type("#option-vehicles", "name,count,capacity\n<b>Van,2,8")
    page.type("#option-speed", "30")
    page.only("learned_search")
    plan = api.get(page.solve()).json()["best"]["solution"]

    assert page.text("#headline").startswith("2 stops not served. 2 routes, ")
    assert page.texts("#tabs button") == ["Not served", "Routes", "All stops", "<b>Van 1", "<b>Van 2"]
    assert [row[:2] for row in page.rows("#listed")[1:]] == [
        ["Foundry", "too heavy for every vehicle"],
        ["Farm", "its window cannot be reached"],
    ]
    assert page.rows("#listed")[0][-1] == "Phone"
    colours = page.run("return [...document.querySelectorAll('#graph g')].map((one) => one.style.cssText)")
    assert len(set(colours)) == 2
    assert page.accessibility_faults() == []

    page.click("#tabs button:nth-child(3)")
    page.click("#save-answer")
    header, *rows = page.saved_rows("all-stops.csv")
    school = dict(zip(header, next(row for row in rows if "School" in row), strict=True))
    assert (school["Arrival"], school["Departure"], school["Phone"]) == ("13:00", "13:15", "0123")

    page.type("#option-initial_solution", json.dumps(plan) + Keys.ENTER)
    assert api.get(page.solve()).json()["results"][0]["settings"]["start"] == "initial_solution"
