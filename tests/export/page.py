"""What the tests of the web report share: one Chromium, and ways to open and read a page.

tests/page.bats sets WALLPROF and TOOLS, and runs them in a scratch directory.
"""
# Selenium has types for only some of its functions.
# mypy: allow-untyped-calls
import atexit
import functools
import json
import os
import subprocess
import unittest
from typing import Any

from selenium.webdriver import ActionChains, Chrome
from selenium.webdriver.common.by import By
from selenium.webdriver.remote.webelement import WebElement

import browser

ROUNDING_NS = 2000  # half a nanosecond for each of a row's cells


@functools.cache
def shared_browser() -> Chrome:
    chromium = browser.start()
    atexit.register(chromium.quit)
    return chromium


class PageTest(unittest.TestCase):
    generated: tuple[str, ...] = ()  # what the open page was generated from, if it is all of that

    def setUp(self) -> None:
        self.chromium = shared_browser()

    def tearDown(self) -> None:
        log = self.chromium.get_log("browser")
        self.assertEqual([entry for entry in log if entry["level"] == "SEVERE"], [])

    def wallprof(self, *arguments: str) -> bytes:
        return subprocess.check_output([os.environ["WALLPROF"], *arguments], stderr=subprocess.PIPE)

    def ask(self, *arguments: str) -> Any:
        return json.loads(self.wallprof(*arguments, "--json"))

    def generate(self, shape: str, *options: str) -> None:
        """The shape "tour" is the run that tests/tools/tour.c describes."""
        tools = os.environ["TOOLS"]
        subprocess.check_call([f"{tools}/tour", "wallprof.data"] if shape == "tour" else [
            f"{tools}/generate", shape, "--events=1500", "--cpus=4", "--threads=4", *options])

    def export(self, *options: str, place: str = "") -> None:
        self.wallprof("export", "-o", "page.html", *options)
        browser.open_page(self.chromium, "page.html", place)
        PageTest.generated = ()

    def open(self, shape: str, *options: str) -> None:
        """A page that is open already is only reset, which is far quicker."""
        if PageTest.generated == (shape, *options):
            self.go("#")
            return
        self.generate(shape, *options)
        self.export()
        PageTest.generated = (shape, *options)

    def go(self, place: str) -> None:
        """As when a link is pasted into the open tab."""
        self.chromium.execute_script("history.pushState(null, '', arguments[0]);"
                                     "dispatchEvent(new Event('popstate'))", place)

    def find(self, selector: str) -> WebElement:
        return self.chromium.find_element(By.CSS_SELECTOR, selector)

    def each(self, selector: str, expression: str) -> list[Any]:
        """The JavaScript expression for each element `e`, once the next frame is drawn."""
        return list(self.chromium.execute_async_script(
            "const [selector, done] = arguments; requestAnimationFrame(() => "
            f"done([...document.querySelectorAll(selector)].map(e => {expression})))", selector))

    def choose(self, label: str) -> None:
        self.chromium.find_element(By.XPATH, f"//label[span='{label}']").click()

    def follow(self, text: str, within: str = "body") -> None:
        link = self.find(within).find_element(By.PARTIAL_LINK_TEXT, text)
        self.chromium.execute_script("arguments[0].scrollIntoView({block: 'center'})", link)
        link.click()

    def press(self, *keys: str) -> None:
        ActionChains(self.chromium).send_keys(*keys).perform()

    def after_each(self, keys: str, expression: str) -> list[Any]:
        """Presses the keys, and gives the JavaScript expression as it was after each."""
        self.chromium.execute_script(
            f"window.seen = []; window.onkeyup = () => void seen.push({expression})")
        self.press(keys)
        return list(self.chromium.execute_script("return seen"))

    def painted(self, before_x: int = 100_000) -> list[str]:
        """The texts that the timeline draws, and that begin left of `before_x`."""
        return list(self.chromium.execute_async_script("""
            const pen = document.querySelector("canvas").getContext("2d"), texts = [];
            pen.fillText = (text, x) => x < arguments[0] && texts.push(text);
            dispatchEvent(new Event("resize"));
            requestAnimationFrame(() => arguments[1](delete pen.fillText && texts));""", before_x))

    def row_names(self) -> set[str]:
        """The texts in the margin. The critical path's lane names commands too, further right."""
        return set(self.painted(before_x=20))

    def row_count(self) -> int:
        return int(self.each("#tracks", "e.dataset.rows")[0])

    def rows(self) -> list[tuple[str, list[int]]]:
        return self.each("#calls tbody tr", "[e.cells[0].title, "
                         "[...e.cells].slice(2).map(cell => Number(cell.dataset.ns))]")

    def range_of(self, selector: str) -> tuple[float, float]:
        start, end = self.each(selector, "[e.dataset.from, e.dataset.to].map(Number)")[0]
        return start, end
