"""The page in both themes, on a phone, and for a keyboard or a screen reader."""

from selenium.webdriver import ActionChains, Keys

from support.browser import in_both_browsers
from support.servers import eventually

BACKGROUND = "return getComputedStyle(document.documentElement).backgroundColor"


@in_both_browsers
def test_axe_finds_no_fault_in_either_theme(page):
    assert page.accessibility_faults() == []
    page.example("Two shifts")
    page.type("#option-time_limit", "0.05")
    page.solve()
    page.click("#show-key")
    page.run("document.querySelectorAll('details').forEach((one) => (one.open = true))")
    assert page.accessibility_faults() == []
    before = page.run(BACKGROUND)
    page.click("#theme")
    assert page.run(BACKGROUND) != before
    assert page.accessibility_faults() == []


def test_an_example_is_solved_by_keyboard_alone(page):
    keys = ActionChains(page.browser).send_keys
    keys(Keys.TAB).perform()
    assert page.run("return document.activeElement.textContent") == "Skip to the examples"
    keys(Keys.ENTER, Keys.TAB * 2, Keys.ENTER, Keys.ENTER).perform()
    page.shows("#headline", " min")
    keys(Keys.TAB).perform()
    assert page.run("return Boolean(document.activeElement.closest('#job'))"), "the answer comes next"


def test_on_a_phone_all_fits_a_swipe_scrolls_and_cancel_is_in_view(phone):
    assert phone.run("const box = document.querySelector('#text'); return box.scrollWidth <= box.clientWidth")
    phone.example("600 holes to drill")
    phone.only("greedy", "farthest_insertion", "greedy_search")
    phone.type("#option-time_limit", "100")
    phone.submit()
    phone.shows("#step-now", "Running greedy_search")
    phone.shows("#headline", "Round trip")
    before = phone.run("document.querySelector('#graph').scrollIntoView(); return scrollY")
    for kind, heights in (("Start", [350]), ("Move", [300]), ("Move", [200]), ("Move", [100]), ("End", [])):
        touch = {"type": f"touch{kind}", "touchPoints": [{"x": 180, "y": y} for y in heights]}
        phone.browser.execute_cdp_cmd("Input.dispatchTouchEvent", touch)
    eventually(lambda: phone.run("return scrollY") > before + 100, 10)
    assert phone.run("return document.querySelector('#cancel').getBoundingClientRect().bottom") <= 700
    phone["#cancel"].click()
    phone.shows("#status", "cancelled")
    widest = "return Math.max(...[...document.querySelectorAll('html, #job table')].map((one) => one.scrollWidth))"
    assert phone.run(widest) <= 375


def test_neither_the_page_nor_the_docs_load_from_other_hosts(page, api):
    for path, ready in (("/", "#solvers input"), ("/docs", ".opblock")):
        page.browser.get(str(api.base_url.join(path)))
        page[ready]
        loaded = page.run("return performance.getEntriesByType('resource').map(entry => entry.name)")
        assert len(loaded) > 2
        assert all(url.startswith(str(api.base_url)) for url in loaded)
