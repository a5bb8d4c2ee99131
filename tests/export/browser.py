"""Headless Chromium, which can reach no host.

usage: browser.py PAGE

Prints the seconds that a new browser takes to open a web report, and those of its slowest step.
"""
# Selenium has types for only some of its functions.
# mypy: allow-untyped-calls
import os
import shutil
import sys
import time
from pathlib import Path

from selenium.webdriver import Chrome, ChromeOptions
from selenium.webdriver.chrome.service import Service


def start(*arguments: str) -> Chrome:
    options = ChromeOptions()
    options.binary_location = shutil.which("chromium") or "chromium"
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    options.set_capability("timeouts", {"script": 120_000})
    for argument in ("--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
                     "--disable-background-networking", "--disable-component-update",
                     "--disable-sync", "--disable-dev-shm-usage", "--window-size=1200,900",
                     # These cost CPU time at each load, and the page gains nothing by them.
                     "--disable-features=BackForwardCache,WebUIOmniboxPopup,WebUIOmniboxAimPopup,"
                     "RenderDocument,SpareRendererForSitePerProcess",
                     "--host-resolver-rules=MAP * ~NOTFOUND", *arguments):
        options.add_argument(argument)
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    return Chrome(service=Service(shutil.which("chromedriver") or "chromedriver"), options=options)


def open_page(browser: Chrome, path: str, place: str = "") -> float:
    """Returns the seconds from asking for the page until it was drawn."""
    # A URL that differed only after # would not be loaded anew.
    browser.get(f"{Path(path).resolve().as_uri()}?{time.monotonic_ns()}{place}")
    return await_page(browser)


def await_page(browser: Chrome) -> float:
    return float(browser.execute_async_script("""
        new PerformanceObserver(marks => arguments[0](marks.getEntries()[0].startTime))
            .observe({type: "mark", buffered: true});""")) / 1000


def slowest_step(browser: Chrome) -> float:
    """Zooms, searches and follows links. Returns the longest seconds until a step was drawn."""
    return float(browser.execute_async_script("""
        const click = selector => () => document.querySelector(selector)?.click();
        const type = id => () => {
            document.getElementById(id).value = "e";
            document.getElementById(id).dispatchEvent(new Event("input"));
        };
        const steps = [click("#zoom-in"), click("#zoom-reset"), click("#compact"),
            type("row-search"), type("search"), click(".finding a"), click("#command-list a")];
        (async () => {
            let longest = 0;
            for (const step of steps) {
                const start = performance.now();
                step();
                await new Promise(drawn => requestAnimationFrame(() => setTimeout(drawn)));
                longest = Math.max(longest, performance.now() - start);
            }
            arguments[0](longest);
        })();""")) / 1000


if __name__ == "__main__":
    with start() as chromium:
        print(f"{open_page(chromium, sys.argv[1]):.3f} {slowest_step(chromium):.3f}")
