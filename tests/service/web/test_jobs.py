"""Following jobs on the page, and finding them again."""

import pytest
from selenium.webdriver import Keys

from support.browser import STOPS, Page, in_both_browsers
from support.servers import Server, eventually, free_port


def start_a_long_job(page):
    page.example("600 holes to drill")
    page.only("learned_search", "ortools")
    page.type("#option-time_limit", "100")
    path = page.submit()
    page.shows("#step-now", "Running learned_search")
    return path


def test_a_running_job_says_what_it_does_and_saves_what_it_shows(page, api):
    path = start_a_long_job(page)
    eventually(
        lambda: [row[:2] for row in page.rows("#results")] == [["learned_search", "running"], ["ortools", "waiting"]],
        20,
    )
    assert " used, about 3 min " in page.text("#times")
    shown = page.run("""document.querySelector("#save-answer").click();
        return [...document.querySelectorAll("#listed td:nth-child(2)")].map((cell) => cell.textContent)""")
    saved = [row[1] for row in page.saved_rows("stops.csv")[1:]]
    assert (saved[:300], len(set(saved))) == (shown, 600)
    api.delete(path)
    page.shows("#status", "gone")
    assert (page.text("#activity"), "running" in page.text("#results")) == ("", False)


def test_a_second_job_leaves_the_first_running_and_within_reach(page, api):
    first = start_a_long_job(page)
    page.example("Two shifts")
    page.submit()
    page.shows("#results", "finished")  # the policy has run, and the other solvers wait
    page.reload()
    page.shows("#earlier", "has not ended")
    assert api.get(first).json()["status"] == "running"
    assert [page.text("#status"), *page.texts("#recent .badge")[:2]] == ["queued", "queued", "running"]
    page.click("#stop-earlier")
    page.shows("#status", "done")
    assert api.get(first).json()["status"] == "cancelled"
    page.click("#recent li:nth-child(2) a")
    page.shows("#status", "cancelled")
    assert page.value("#option-time_limit") == "100"


@in_both_browsers
def test_back_and_a_link_restore_the_job_and_its_form(page, api, browser):
    page.drop("round.csv", STOPS.encode("cp1252"))
    page.choose("#option-start", "B&Q Depot")
    page.type("#option-stop_gap", "2.5")
    page.only("greedy")
    page.solve()
    link, headline = page["#link"].get_attribute("href"), page.text("#headline")
    page.example("Guests who get along")
    assert page.text("#job") == ""
    page.browser.back()
    page.shows("#headline", headline)
    assert page.text("#file-name").startswith("round.csv")

    colleague = Page(*browser, link)
    colleague.shows("#headline", headline)
    colleague.shows("#contents", "4 places")
    assert [
        colleague.value(field) for field in ("#problem", "#option-start", "#option-stop_gap", "#solvers :checked")
    ] == ["tsp", "B&Q Depot", "2.5", "greedy"]
    assert api.get(colleague.solve()).json()["best"]["solution"][0] == "B&Q Depot"


def open_a_programs_job(page, api):
    request = {"problem": "max_cut", "graph": {"edges": [[1, 2, 37]]}, "solvers": ["greedy"]}
    page.run("location.hash = arguments[0]", f"job={api.post('/v1/solve', json=request).json()['id']}")
    page.shows("#headline", "37")


def test_another_job_shows_none_of_an_unsolved_file_and_does_not_lose_it(page, api):
    page.drop("round.csv", STOPS)
    page.choose("#option-start", "Ås")
    page.type("#option-time_limit", "7")
    page.only("two_opt")
    for bring_back in (page.browser.back, lambda: page.click("#restore-file")):
        open_a_programs_job(page, api)
        assert (page.text("#file-name"), page.value("#text"), page.value("#problem")) == ("", "", "max_cut")
        assert "A program sent this job" in page.text("#contents")
        bring_back()
        page.shows("#contents", "4 places")
        assert (page.text("#file-name")[:9], page.text("#job"), page.text("#restore-file")) == ("round.csv", "", "")
        fields = "#problem", "#option-start", "#option-time_limit", "#solvers :checked"
        assert list(map(page.value, fields)) == ["tsp", "Ås", "7", "two_opt"]


def test_a_job_that_back_could_not_reach_opens_when_the_server_returns(page, api):
    open_a_programs_job(page, api)
    page.example("Two shifts")
    page.browser.set_network_conditions(offline=True, latency=0, throughput=0)
    try:
        page.browser.back()
        page.shows("#error", "cannot be reached")
    finally:
        page.browser.delete_network_conditions()
    page.shows("#headline", "37")
    assert page.text("#error") == ""


@pytest.mark.usefixtures("api", "real_redis")
def test_a_key_a_path_prefix_and_a_server_that_stops_during_a_job(browser, shared_server, tmp_path):
    """The shared server's workers run the job. A second API, on the same Redis, serves the page."""
    flags = "--workers", 0, "--redis-url", shared_server.redis_url, "--api-keys", "sesame,rye", "--root-path", "/or"
    port = free_port()
    with Server(tmp_path, *flags, port=port) as server:
        page = Page(*browser, server.alive().base_url.join("/or/"))
        page.shows("#key-note", "needs an API key")
        page.type("#key", "sésame")
        page.click("#key-form button")
        page.shows("#key-note", "“é”")
        page.example("600 holes to drill")
        page.type("#option-time_limit", "100")
        page["#key"].clear()
        page.type("#key", "ses\u200bame ")
        page.submit()  # one click, straight from the key's field
        page.shows("#headline", "Round trip")
        assert "sesame" not in page.texts("#curl")[0]
        children = server.children()
        for process in (server.process, *children):
            process.kill()
    page.shows("#status", "offline")
    assert (page.text("#headline")[:10], page.text("#activity")) == ("Round trip", "")
    with Server(tmp_path, *flags, port=port):
        page.shows("#status", "running")
        page.click("#cancel")
        page.shows("#status", "cancelled")
        assert (page.text("#trouble"), page.run("return faults")) == ("", [])
        change_the_key(page)


def change_the_key(page):
    page.click("#show-key")
    for key, note in (("wrong", "does not know this key"), ("", "needs an API key"), ("rye", None)):
        page["#key"].clear()
        page.type("#key", key + Keys.ENTER)
        if note:
            page.shows("#key-note", note)
        else:
            eventually(lambda: not page.text("#key-form"), 20)
        assert (page.text("#job"), page.text("#recent"), page.value("#text")) == ("", "", "")
