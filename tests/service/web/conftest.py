"""A test runs in Chromium, and with `in_both_browsers` in Firefox too."""

import contextlib
from functools import cache

import pytest

from support import browser as browsers


@pytest.fixture(scope="session")
def started_browser(tmp_path_factory):
    """Starts each browser once, when a test first asks for it. Returns it and its folder of downloads."""
    with contextlib.ExitStack() as running:

        @cache
        def start(name):
            folder = tmp_path_factory.mktemp(name)
            return running.enter_context(getattr(browsers, name)(folder)), folder

        yield start


@pytest.fixture
def browser(request, started_browser):
    return started_browser(getattr(request, "param", "chromium"))


@pytest.fixture
def page(browser, api):
    page = browsers.Page(*browser, api.base_url)
    yield page
    for job in api.get("/v1/jobs?limit=5").json()["jobs"]:
        api.post(f"/v1/jobs/{job['id']}/cancel")
    assert page.run("return window.faults ?? []") == []


@pytest.fixture
def phone(page):
    size = {"width": 375, "height": 700, "deviceScaleFactor": 1, "mobile": True}
    page.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
    yield page
    page.browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
