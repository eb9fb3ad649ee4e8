"""Drives the web page in headless Chromium."""

import contextlib
import os
import shutil

from selenium import webdriver
from selenium.webdriver.support.select import Select

from support.servers import eventually

FLAGS = (
    "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update disable-sync"
)


def programs():
    return shutil.which("chromium") or shutil.which("chromium-browser"), shutil.which("chromedriver")


@contextlib.contextmanager
def chromium(folder):
    options = webdriver.ChromeOptions()
    options.binary_location, driver = programs()
    for flag in [*FLAGS.split(), f"user-data-dir={folder}/profile", "window-size=1440,1100"] + ["no-sandbox"] * (
        os.geteuid() == 0
    ):
        options.add_argument(f"--{flag}")
    options.add_experimental_option("prefs", {"download.default_directory": str(folder)})
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as browser:
        yield browser


class Page:
    def __init__(self, browser, url):
        self.browser, self.run = browser, browser.execute_script
        browser.get("about:blank")
        browser.get(str(url))

    def __getitem__(self, selector):
        return eventually(lambda: self.browser.find_elements("css selector", selector), 30)[0]

    def text(self, selector):
        return self.run("return document.querySelector(arguments[0])?.innerText", selector) or ""

    def shows(self, selector, text):
        return eventually(lambda: text in self.text(selector), 90)

    def fill(self, selector, text):
        self.run("arguments[0].value = arguments[1]", self[selector], text)

    def example(self, name):
        self["#solvers input"]
        Select(self["#example"]).select_by_visible_text(name)

    def drawn(self, selector, frame="#graph"):
        return self.run(
            "return arguments[0]._cyreg.cy.$(arguments[1]).map(one => one.data('label'))", self[frame], selector
        )
