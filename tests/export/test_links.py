"""Follows the ways through the web report that a reader takes, in Chromium."""
# Selenium has types for only some of its functions.
# mypy: allow-untyped-calls
from pathlib import Path
from typing import Any

from selenium.webdriver import Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

import browser
from page import ROUNDING_NS, PageTest

MS = 1_000_000
FIXTURES = Path(__file__).resolve().parent.parent / "fixtures"


class LinksTest(PageTest):
    def rank_of(self, title: str) -> int:
        """Of the first finding whose title starts so."""
        titles = [finding["title"] for finding in self.ask("bottlenecks")["findings"]]
        return 1 + next(i for i, each in enumerate(titles) if each.startswith(title))

    def text(self, selector: str) -> str:
        return str(self.each(selector, "e.textContent")[0])

    def await_url(self, part: str) -> None:
        WebDriverWait(self.chromium, 30, 0.05).until(lambda _: part in self.chromium.current_url)

    def resize(self, width: int) -> None:
        self.chromium.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": width, "height": 700, "deviceScaleFactor": 1, "mobile": False})
        self.addCleanup(self.chromium.execute_cdp_cmd, "Emulation.clearDeviceMetricsOverride", {})

    def is_clear_of_the_bar(self, heading: str) -> bool:
        bar, top = (self.each(selector, f"e.getBoundingClientRect().{edge}")[0]
                    for selector, edge in (("nav", "bottom"), (heading, "top")))
        return bool(bar <= top < bar + 60)


class ShapesTest(LinksTest):
    def test_waits_lead_to_the_function_that_was_waited_for(self) -> None:
        for shape, title, function in (("locks", "Lock contention", "update"),
                                       ("barriers", "Load imbalance", "solve")):
            self.generate(shape)
            self.export(place=f"#timeline&light=finding-{self.rank_of(title)}")
            self.find("#highlight button").click()
            self.assertRegex(self.text("#cursor"), "(blocked|spinning): (lock|barrier)")
            self.follow(f"Open {function} in the profile", "#highlight")
            self.assertIn("of it in matches", self.text("#scope"))

    def test_a_build_shows_the_rows_that_were_alive_or_that_are_searched_for(self) -> None:
        self.open("build", "--threads=40")
        everything, wall = self.row_count(), self.ask("info")["wall_ns"]
        commands = self.ask("critical-path")["commands"]
        self.assertEqual(self.each("#command-list [data-ns]", "Number(e.dataset.ns)"),
                         [command["path_ns"] for command in commands[:30]])
        self.go(f"#timeline&zoom={wall // 2},{wall // 2 + 1000}")
        self.assertTrue(2 <= self.row_count() <= 10 < everything, self.row_count())
        self.find("#zoom-reset").click()
        self.find("#row-search").send_keys("FILE17.c", Keys.ENTER)
        self.assertEqual(self.row_count(), 1)
        self.assertIn("cc1 file17.c", self.painted())
        start, end = self.range_of("#tracks")
        self.assertLess(end - start, wall / 2)

        self.follow("cc1", "#command-list")
        self.assertIn("The critical path in cc1", self.text("#highlight"))
        self.assertEqual(self.row_count(), 1)

    def test_ranks_are_named_and_lead_to_their_rows(self) -> None:
        self.wallprof("merge", "-o", "job.data", *(f"{FIXTURES}/v1/node{i}.data" for i in (0, 1)))
        self.export("-i", "job.data")
        self.assertTrue(any(name.startswith("rank 0: ") for name in self.painted()))
        everything = self.row_count()
        self.follow("0", "#mpi")
        self.assertTrue(0 < self.row_count() < everything)
        self.find("#tracks").send_keys(Keys.DOWN)
        self.assertIn("(rank 0)", self.text("#cursor"))

    def test_the_mpi_profile_is_shown(self) -> None:
        recording = f"{FIXTURES}/v1/mpi_counts.data"
        self.export("-i", recording)
        printed = self.wallprof("ranks", "-i", recording).decode()
        self.assertLessEqual({"Calls", "Bytes"}, set(self.each("#mpi th", "e.textContent")))
        for cell in self.each("#mpi td", "e.textContent"):
            self.assertIn(cell, printed)

    def test_openmp_constructs_are_shown(self) -> None:
        recording = f"{FIXTURES}/v1/openmp.data"
        self.export("-i", recording)
        printed = " ".join(self.wallprof("openmp", "-i", recording).decode().split())
        rows = self.each("#openmp tbody tr", "[...e.cells].map(c => c.textContent).join(' ')")
        self.assertGreater(len(rows), 1)
        for row in rows:
            self.assertIn(" ".join(row.split()), printed)


class TourTest(LinksTest):
    def setUp(self) -> None:
        super().setUp()
        self.open("tour")

    def test_a_finding_leads_to_its_time_and_its_function(self) -> None:
        # An old zoom, selection and weight would each leave nothing to see.
        self.go(f"#&open={self.rank_of('Sleep in nap')}&zoom=0,1000&time=0,{100 * MS}"
                "&threads=2&weight=cpu&search=walk")
        self.follow("Show in the timeline", ".finding[open]")
        self.assertIn("One stretch of 800 ms", self.text("#highlight"))
        self.assertEqual(self.range_of("#tracks"), (3120 * MS, 4080 * MS))
        self.follow("Open nap in the profile", "#highlight")
        self.assertEqual(self.each(".frame.match", "e.textContent"), ["nap 12.5%"])
        self.assertIn("800 ms (12.5%) of it in matches", self.text("#scope"))
        self.assertEqual(len(self.each(".finding[open]", "1")), 1)

    def test_a_lock_says_what_ran_under_it_and_who_met_there(self) -> None:
        sites = self.each(".site td:first-child", "e.textContent")
        self.assertIn("Held in update for 400 ms, 100.0% of its contended holds", sites)
        self.assertIn("app 1001 waited for holder 1002", sites)
        self.follow("Show its waits")
        self.assertIn("Waits for table_lock. One stretch of 400 ms", self.text("#highlight"))
        self.assertEqual(self.range_of("#tracks"), (5560 * MS, 6040 * MS))

    def test_a_state_and_a_call_have_their_whole_lengths(self) -> None:
        self.go(f"#timeline&cursor=1,{3000 * MS}")
        self.assertEqual(self.each("#cursor div", "e.textContent")[:2], [
            "app 1001: running for 3.20 s, from 0",
            "In parse for 800 ms, in setup for 3.20 s, in main for 6.40 s"])
        labels = self.painted()
        self.assertLessEqual({"setup", "parse", "solve", "leaf"}, set(labels))
        self.assertNotIn("main", labels)

    def test_a_topic_shows_the_figures_of_its_command(self) -> None:
        printed = " ".join(self.wallprof("bottlenecks").decode().split())
        rows = self.each("#cpu-time tbody tr", "[...e.cells].map(cell => cell.textContent)")
        self.assertGreater(len(rows), 3)
        for cell in (cell for row in rows for cell in row):
            self.assertIn(" ".join(cell.split()), printed)
        self.follow("setup", "#cpu-time")
        self.assertEqual(self.each(".frame.match", "e.textContent"), ["setup 50.0%"])

    def test_each_number_of_cpus_has_its_time_and_its_limit(self) -> None:
        points = self.ask("bottlenecks")["scaling"]["points"]
        self.assertEqual(len(self.each("#scaling tbody tr", "1")), len(points))
        self.find("figure input").send_keys(Keys.END)
        self.assertIn(f"On 256 CPUs: {points[-1]['predicted_ns'] / 1e9:.2f} s", self.text("output"))
        self.assertIn("serial code in setup", self.each("#scaling td.text", "e.textContent"))
        self.follow("setup", "#scaling")
        self.assertEqual(self.each(".frame.match", "e.textContent"), ["setup 50.0%"])

    def test_what_if_has_a_control_and_a_figure(self) -> None:
        figure = self.chromium.find_element(By.XPATH, "//figure[.//a='setup']")
        output = figure.find_element(By.TAG_NAME, "output")

        def check(factor: str) -> None:
            expected = self.ask("what-if", f"--speedup=setup={factor}")["predicted_ns"]
            self.assertEqual(output.get_attribute("data-ns"), str(expected))
            self.assertIn(f"the run takes {expected / 1e9:.2f} s", output.text)
            self.assertIn(f"--speedup setup={factor}", output.text)

        check("2")
        figure.find_element(By.TAG_NAME, "input").send_keys(Keys.RIGHT)
        check("4")
        figure.find_elements(By.TAG_NAME, "circle")[-1].click()
        check("inf")

    def test_reload_back_and_links_keep_the_place(self) -> None:
        def place() -> list[Any]:
            return [self.range_of("#tracks"), self.text("#scope"), self.text("#cursor"),
                    self.rows(), self.each("output", "e.textContent"),
                    self.each("html", "e.scrollTop")]

        self.resize(1200)
        self.find("#tracks").send_keys(Keys.DOWN, Keys.RIGHT, "[", "++")
        self.find("figure input").send_keys(Keys.END)
        self.follow("Profile", "nav")
        self.choose("Functions")
        self.choose("CPU")
        self.find("#search").send_keys("s")
        self.await_url("search=s")
        before, url = place(), self.chromium.current_url
        self.assertIn("#profile&", url)
        self.chromium.refresh()
        browser.await_page(self.chromium)
        self.assertEqual(place(), before)
        self.chromium.execute_script("document.querySelector('.finding a').click()")
        self.assertNotEqual(place(), before)
        self.chromium.back()
        self.assertEqual(place(), before)
        browser.open_page(self.chromium, "page.html", url[url.index("#"):])
        self.assertEqual(place()[:-1], before[:-1])
        self.assertTrue(self.is_clear_of_the_bar("#profile h2"))

        self.go("#nowhere&zoom=9,x&time=-5,1e99&threads=77&light=lock-9&call=1e9&view=%&cursor=9,9")
        self.assertEqual(self.range_of("#tracks"), (0, 6400 * MS))

    def test_a_narrow_screen_keeps_names_and_headings(self) -> None:
        self.resize(400)
        self.go("#profile&view=functions")
        self.assertTrue(self.is_clear_of_the_bar("#profile h2"))
        self.assertGreater(self.each("#calls td", "e.clientWidth")[0], 180)
        self.assertEqual(self.each("html", "e.scrollWidth - e.clientWidth"), [0])
        self.follow("Timeline", "nav")
        self.assertTrue(self.is_clear_of_the_bar("#timeline h2"))

    def test_tables_keep_their_open_rows_and_agree_with_the_search(self) -> None:
        self.go("#profile&view=top-down")
        self.chromium.find_element(By.XPATH, "//tr[td='walk']").click()
        for weight in ("Wall", "CPU"):
            self.choose(weight)
            self.assertIn("visit", dict(self.rows()))

        self.go("#profile&view=bottom-up&search=%22setup%22")
        self.assertIn("3.20 s (50.0%) of it in matches", self.text("#scope"))
        self.assertEqual(set(dict(self.rows())), {"setup", "memcpy"})
        self.assertAlmostEqual(sum(costs[0] for _, costs in self.rows()), 3200 * MS,
                               delta=ROUNDING_NS)
        self.go(f"#profile&search=walk&time=0,{1000 * MS}")
        self.assertIn("The matches lie outside the selection.", self.text("#scope"))
