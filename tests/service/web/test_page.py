"""The web page, in a real browser."""

import json
import subprocess

import pytest
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.select import Select

from support.browser import Page, chromium, programs
from support.servers import Server, eventually


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("browser")


@pytest.fixture(scope="module")
def browser(folder):
    if not all(programs()):
        pytest.skip("needs chromium and chromedriver on PATH")
    with chromium(folder) as browser:
        yield browser


@pytest.fixture
def page(browser, api):
    page = Page(browser, api.base_url)
    page["#solvers input"]
    yield page
    assert [entry for entry in browser.get_log("browser") if entry["source"] != "network"] == []


def job_of(page, api):
    return api.get(f"/v1/jobs/{page['#link'].get_attribute('href').split('#job=')[1]}").json()


def test_an_example_is_solved_drawn_and_stepped_through_by_keyboard(page, api):
    ActionChains(page.browser).send_keys(Keys.TAB * 3, "Mon").perform()
    page["#seconds"].send_keys(Keys.ENTER)
    page.shows("#status", "done")
    job = job_of(page, api)
    assert page.text("#headline") == f"Cover {job['best']['objective']}, proven optimal"
    assert page.text("#summary") == job["summary"]
    assert sorted(map(int, page.drawn("node.in"))) == sorted(job["best"]["solution"])
    assert [row.split("\t")[0] for row in page.text("#results").splitlines()] == [r["solver"] for r in job["results"]]
    assert "proven bound" in page.text("#plot")

    zoom = "return arguments[0]._cyreg.cy.zoom()", page["#graph"]
    before = page.run(*zoom)
    page["#graph"].send_keys("+")
    assert page.run(*zoom) > before

    page["#step"].send_keys(Keys.RIGHT * 3)
    for at, story in enumerate(job["explanation"]["solvers"], 1):
        figure, steps = f"#stories figure:nth-child({at})", story["steps"][:4]
        assert f"{steps[-1]['edges_left']} edges in {steps[-1]['components_left']} component" in page.text(figure)
        assert len(page.drawn("node.in", f"{figure} .graph")) == sum(len(step["added"]) for step in steps)


def test_sets_are_drawn_with_their_elements(page, api):
    page.example("Stations for a town")
    page["#solve"].click()
    page.shows("#status", "done")
    job = job_of(page, api)
    assert page.text("#headline") == f"Cost {job['best']['objective']}, proven optimal"
    assert sorted(page.drawn("node.in")) == sorted(job["best"]["solution"])
    assert page.text("#reading").startswith("26 sets and ")
    page["#step"].send_keys(Keys.RIGHT)
    figure, (first, second, *_) = "#stories figure:nth-child(1)", job["explanation"]["solvers"][0]["steps"]
    assert len(page.drawn("node[?element]")) == first["edges_left"]
    assert f"1 taken, {second['edges_left']} elements" in page.text(figure)
    assert len(page.drawn("node.gone", f"{figure} .graph")) == first["edges_left"] - second["edges_left"]


def test_a_job_is_steered_and_each_kept_answer_can_be_shown(page, api):
    page.example("Stations for a town")
    page["#steering summary"].click()
    for field, text in {"deadline": "20", "stop-at": "0", "stop-gap": "7", "keep": "3", "threads": "1"}.items():
        page[f"#{field}"].send_keys(text)
    page["#solve"].click()
    page.shows("#status", "done")
    assert "&deadline=20&stop_at=0&stop_gap=0.07&keep=3&threads=1'" in page.text("#curl")
    assert "time_limit" not in page.text("#curl")
    assert "stop_gap" in page.text("#summary")
    *_, third = job_of(page, api)["alternatives"]
    Select(page["#alternative"]).select_by_visible_text(f"3 of 3: Cost {third['objective']}")
    assert sorted(page.drawn("node.in")) == sorted(third["solution"])


def test_labels_stay_text_and_the_downloads_the_link_and_the_command_work(page, api, folder):
    hub = "=<b>x</b> it's"
    page.fill("#text", f"from,to\n{hub},a\n{hub},b\n{hub},{hub}\n")
    page["#solve"].click()
    page.shows("#status", "done")
    page["#job details summary"].click()
    assert (page.text("#listed"), page.drawn("node.in"), page.run("return document.querySelector('#job b')")) == (
        hub,
        [hub],
        None,
    )
    assert "loop" in page.text("#warnings")
    for button, name, content in (
        ("solution", "solution.csv", f"'{hub}"),
        ("csv", "comparison.csv", "ortools"),
        ("json", "job.json", '"best"'),
    ):
        page[f"#save-{button}"].click()
        eventually(lambda: (folder / name).exists() and content in (folder / name).read_text(), 20)  # noqa: B023
    again = subprocess.run(f"{page.text('#curl')} --silent --noproxy '*'", shell=True, capture_output=True)
    assert json.loads(again.stdout)["best"]["solution"] == [hub]
    linked = Page(page.browser, page["#link"].get_attribute("href"))
    linked.shows("#headline", "Cover 1")
    assert linked.drawn("node.in") == [hub]


def test_a_tours_download_has_its_legs_and_opens_in_excel(page, folder):
    page["#problems input[value=tsp]"].click()
    page.fill("#text", "name,x,y,note\nÅs,0,0,a\nBø,3,4,b\n")
    page["#solve"].click()
    page.shows("#status", "done")
    page["#job details summary"].click()
    expected = "\ufeffnode,x,y,note,leg,total\r\nÅs,0,0,a,5,5\r\nBø,3,4,b,5,10\r\n".encode()
    (folder / "solution.csv").unlink(missing_ok=True)
    page["#save-solution"].click()
    eventually(lambda: (folder / "solution.csv").exists() and (folder / "solution.csv").read_bytes() == expected, 20)
    (folder / "solution.csv").unlink()


def test_a_search_shows_live_and_can_be_cancelled_on_a_phone(page):
    phone = {"width": 375, "height": 700, "deviceScaleFactor": 1, "mobile": True}
    page.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
    page.example("600 holes to drill")
    page.fill("#options", "solvers=greedy_search&time_limit=100")
    page["#solve"].click()
    page.shows("#results", "running")
    assert page.run("return document.documentElement.scrollWidth") <= 375
    page["#cancel"].click()
    page.shows("#status", "cancelled")
    assert len(page.drawn("edge.leg")) == 600
    page.browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})


def test_a_dropped_large_file_gets_a_summary_and_a_bad_one_its_cause(page):
    drop = """const files = new DataTransfer(); files.items.add(new File([arguments[0]], "g.txt"));
              document.dispatchEvent(new DragEvent("drop", {dataTransfer: files, cancelable: true}))"""
    page.run(drop, "p edge 3 2\ne 1 2\n")
    page["#solve"].click()
    page.shows("#error", "2 edges")
    page.run(drop, "".join(f"n{node} n{node + 1}\n" for node in range(30_000)))
    page["#solve"].click()
    page.shows("#status", "done")
    assert (page.text("#headline"), page["#graph"].is_displayed()) == ("Cover 15,000, proven optimal", False)


def test_neither_the_page_nor_the_docs_load_from_other_hosts(page, api):
    for path, ready in (("/", "#solvers input"), ("/docs", ".opblock")):
        Page(page.browser, api.base_url.join(path))[ready]
        loaded = page.run("return performance.getEntriesByType('resource').map(entry => entry.name)")
        assert len(loaded) > 2
        assert all(url.startswith(str(api.base_url)) for url in loaded)


@pytest.mark.xdist_group("shared_server")  # to reuse the browser of the tests above
def test_the_page_asks_for_a_key_and_uses_it(browser, tmp_path):
    with Server(tmp_path, "--workers", 0, "--redis-url", "memory://", "--api-keys", "sesame") as server:
        page = Page(browser, server.alive().base_url)
        page.shows("#error", "API key")
        ActionChains(browser).send_keys("sesame", Keys.TAB).perform()
        page.example("24 European capitals")
        page.run("document.getElementById('explain').checked = false")
        page["#solve"].click()
        page.shows("#warnings", "No worker")
        assert "sesame" not in page.text("#curl")
        page["#cancel"].click()
        page.shows("#status", "cancelled")
