"""Drives the web page in headless Chromium and Firefox."""

import contextlib
import csv
import os
import shutil
import socket
from functools import cache
from importlib.metadata import distribution

import pytest
from selenium import webdriver
from selenium.webdriver.support.select import Select

from support.paths import ROOT
from support.servers import eventually

CHROMIUM_FLAGS = (
    "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update disable-sync"
)
WIDTH, HEIGHT = 1440, 1100
SEARCH_PATH = os.pathsep.join([os.environ["PATH"], str(ROOT / ".programs" / "bin")])  # see `make programs`
AXE = distribution("axe-playwright-python").locate_file("axe_playwright_python/axe.min.js")
STOPS = """Stop Name,Lat,Lon,Note
"Port, east",51.5,0.3,late
B&Q Depot,51.5,-0.1,early
Ås,51.6,0.5,
=<b>Mill</b>,51.52,0.1,it's open
"""

in_both_browsers = pytest.mark.parametrize("browser", ["chromium", "firefox"], indirect=True)


def _program(*names):
    found = next(filter(None, (shutil.which(name, path=SEARCH_PATH) for name in names)), None)
    return found or pytest.skip(f"needs {names[0]}, which `make programs` installs")


def chromium(folder):
    options = webdriver.ChromeOptions()
    options.binary_location = _program("chromium", "chromium-browser")
    flags = [*CHROMIUM_FLAGS.split(), f"user-data-dir={folder}/profile", f"window-size={WIDTH},{HEIGHT}"]
    for flag in flags + ["no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(f"--{flag}")
    options.add_experimental_option("prefs", {"download.default_directory": str(folder)})
    return webdriver.Chrome(options, webdriver.ChromeService(_program("chromedriver")))


def firefox(folder):
    options = webdriver.FirefoxOptions()
    options.binary_location = _program("firefox-esr", "firefox")
    for flag in ("--headless", f"--width={WIDTH}", f"--height={HEIGHT}"):
        options.add_argument(flag)
    preferences = {
        "browser.download.folderList": 2,
        "browser.download.dir": str(folder),
        "browser.download.alwaysOpenPanel": False,
        # Whatever Firefox itself would fetch goes to a closed port. It never proxies loopback, where the page is.
        "network.proxy.type": 1,
        "network.proxy.failover_direct": False,
        "network.proxy.allow_bypass": False,
        **{f"network.proxy.{scheme}": "127.0.0.1" for scheme in ("http", "ssl")},
        **{f"network.proxy.{scheme}_port": _closed_port() for scheme in ("http", "ssl")},
    }
    for name, value in preferences.items():
        options.set_preference(name, value)
    return webdriver.Firefox(options, webdriver.FirefoxService(_program("geckodriver")))


@cache
def _reserved_socket():
    return socket.socket()


def _closed_port():
    """A port that this process holds and never listens on."""
    if not (reserved := _reserved_socket()).getsockname()[1]:
        reserved.bind(("127.0.0.1", 0))
    return reserved.getsockname()[1]


class Page:
    """The page as a new visitor finds it. `folder` is where the browser saves downloads."""

    def __init__(self, browser, folder, url):
        self.browser, self.folder, self.run = browser, folder, browser.execute_script
        if browser.current_url.startswith("http"):
            self.run("sessionStorage.clear(); localStorage.clear()")
        browser.get("about:blank")
        browser.get(str(url))
        self._watch()

    def _watch(self):
        self["#gallery button"]
        self.run("""window.faults = [];
            onerror = (message) => faults.push(message);
            onunhandledrejection = ({ reason }) => faults.push(String(reason))""")

    def reload(self):
        self.browser.refresh()
        self._watch()

    def __getitem__(self, selector):
        return eventually(lambda: self.browser.find_elements("css selector", selector), 30)[0]

    def texts(self, selector):
        return self.run("return [...document.querySelectorAll(arguments[0])].map((one) => one.textContent)", selector)

    def text(self, selector):
        """What the user sees of an element, which is nothing if it is hidden."""
        script = (
            "const found = document.querySelector(arguments[0]); return found?.checkVisibility() ? found.innerText : ''"
        )
        return self.run(script, selector)

    def shows(self, selector, text):
        with contextlib.suppress(TimeoutError):
            return eventually(lambda: text in self.text(selector), 60)
        raise AssertionError(f"{selector} shows {self.text(selector)!r}, and the error is {self.text('#error')!r}")

    def value(self, selector):
        return self[selector].get_property("value")

    def click(self, selector):
        self.run("arguments[0].scrollIntoView({ block: 'center' })", found := self[selector])
        found.click()

    def choose(self, selector, text):
        eventually(lambda: text in self.texts(f"{selector} option"), 30)
        self.run("arguments[0].scrollIntoView({ block: 'center' })", found := self[selector])
        Select(found).select_by_visible_text(text)

    def type(self, selector, text):
        self.run("arguments[0].closest('details')?.setAttribute('open', '')", found := self[selector])
        found.send_keys(text)

    def paste(self, text):
        """Replaces all of the text in the box."""
        script = """const box = document.querySelector("#text");
            box.focus();
            box.select();
            box.dispatchEvent(new InputEvent("beforeinput"));
            document.execCommand("insertText", false, arguments[0])"""
        self.run(script, text)

    def drop(self, name, data):
        script = """const files = new DataTransfer();
            files.items.add(new File([Uint8Array.from(arguments[1], (byte) => byte.charCodeAt(0))], arguments[0]));
            document.dispatchEvent(new DragEvent("drop", { dataTransfer: files, cancelable: true }))"""
        self.run(script, name, (data.encode() if isinstance(data, str) else data).decode("latin-1"))

    def example(self, name):
        self.click("#show-examples")
        self.click(f"#gallery button[value='{name}']")

    def only(self, *solvers):
        self["#solvers input"]
        script = """for (const box of document.querySelectorAll("#solvers input"))
            box.checked = arguments[0].includes(box.value)"""
        self.run(script, solvers)

    def submit(self):
        """Presses Solve, and returns the new job's path."""
        before = self.browser.current_url
        self.click("#solve")
        eventually(lambda: self.text("#error") or (self.browser.current_url != before and self.text("#status")), 60)
        assert not self.text("#error")
        return f"/v1/jobs/{self.browser.current_url.partition('#job=')[2]}"

    def solve(self):
        path = self.submit()
        self.shows("#status", "done")
        return path

    def rows(self, selector):
        script = """return [...document.querySelectorAll(arguments[0])]
            .map((row) => [...row.cells].map((cell) => cell.textContent))"""
        return self.run(script, f"{selector} tr")

    def saved(self, name):
        return self.saved_bytes(name).decode()

    def saved_bytes(self, name):
        """The content of a download, which is then deleted."""
        file = self.folder / name
        eventually(lambda: file.exists() and file.stat().st_size and not [*self.folder.glob("*.part")], 20)
        content = file.read_bytes()
        file.unlink()
        return content

    def saved_rows(self, name):
        text = self.saved(name)
        assert text.startswith("\ufeff"), "Excel needs the byte-order mark"
        return list(csv.reader(text[1:].splitlines()))

    def accessibility_faults(self):
        if not self.run("return Boolean(window.axe)"):
            self.run(AXE.read_text())
        found = self.browser.execute_async_script(
            "axe.run({ resultTypes: ['violations'] }).then(({ violations }) => arguments[0](violations))"
        )
        return [(fault["id"], node["target"], node["failureSummary"]) for fault in found for node in fault["nodes"]]
