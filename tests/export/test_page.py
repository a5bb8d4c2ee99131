"""Checks the web report's figures against --json, in Chromium."""
# Selenium has types for only some of its functions.
# mypy: allow-untyped-calls
import json
import os

from selenium.webdriver import ActionChains, Keys

from page import ROUNDING_NS, PageTest

WEIGHTS = {"Wall": "wall", "Critical path": "path", "CPU": "cpu", "Off CPU": "off_cpu"}


class FiguresTest(PageTest):
    def check_functions(self, weight: str, *filters: str) -> None:
        """The open table of functions is the report's."""
        functions = self.ask("report", *filters)["functions"]
        shown = {name: costs for name, costs in self.rows() if costs[1]}
        expected = {f["name"]: f for f in functions if f[f"{weight}_total_ns"]}
        self.assertEqual(set(shown), set(expected))
        self.assertGreater(len(shown), 2)
        for name, function in expected.items():
            for ns, kind in zip(shown[name], ("self", "total")):
                self.assertAlmostEqual(ns, function[f"{weight}_{kind}_ns"], delta=ROUNDING_NS)


class BarriersTest(FiguresTest):
    def setUp(self) -> None:
        super().setUp()
        self.open("barriers")

    def test_every_view_has_the_reports_figures(self) -> None:
        solve = next(f for f in self.ask("report")["functions"] if f["name"] == "solve")
        for label, weight in WEIGHTS.items():
            self.choose(label)
            self.choose("Functions")
            self.check_functions(weight)
        self.choose("Wall")
        for view, key in (("Top-down", "wall_total_ns"), ("Bottom-up", "wall_self_ns")):
            self.choose(view)
            self.find("#search").send_keys(Keys.CONTROL + "a" + Keys.NULL + "SOLVE")
            self.assertAlmostEqual(sum(costs[0] for name, costs in self.rows() if name == "solve"),
                                   solve[key], delta=ROUNDING_NS)
            self.assertNotIn("update", dict(self.rows()))
        self.choose("Flame graph")
        self.assertAlmostEqual(sum(self.each(".frame.match", "Number(e.dataset.ns)")),
                               solve["wall_total_ns"], delta=ROUNDING_NS)

    def test_a_selection_filters_the_profile(self) -> None:
        self.choose("Functions")
        drag = ActionChains(self.chromium).move_to_element(self.find("canvas"))
        drag.click_and_hold().move_by_offset(200, 0).release().perform()
        start, end = self.range_of("#scope")
        self.assertTrue(0 < start < end < self.ask("info")["wall_ns"])
        time = f"--time={start:.0f}ns..{end:.0f}ns"
        self.check_functions("wall", time)

        self.find("#tracks").send_keys(Keys.DOWN, Keys.DOWN, Keys.ENTER)
        tid = self.find("#cursor").text.split(":")[0].split()[-1]
        self.check_functions("wall", time, f"--thread={tid}")
        self.find("#zoom-selection").click()
        self.assertEqual(self.range_of("#tracks"), (start, end))
        self.find("#clear-selection").click()
        self.check_functions("wall")

    def test_the_keyboard_reaches_everything(self) -> None:
        reached = set(self.after_each(Keys.TAB * 40, "document.activeElement.closest('[id]')?.id"))
        self.assertLessEqual({"theme", "tracks", "views", "weights", "search", "flame"}, reached)

        wall = self.ask("info")["wall_ns"]
        self.find("#tracks").send_keys("++")
        start, end = self.range_of("#tracks")
        self.assertAlmostEqual(end - start, wall / 4, delta=1)
        self.press("0", Keys.DOWN, Keys.DOWN)
        self.assertEqual(self.range_of("#tracks"), (0, wall))
        for _ in range(20):
            self.press(Keys.RIGHT)
            if "Ended by" in self.find("#cursor").text:
                break
        waker = self.find("#cursor").text.split("Ended by ")[1].splitlines()[0]
        self.press("w")
        self.assertTrue(self.find("#cursor").text.startswith(f"{waker}: running"))

        self.find(".frame").send_keys(Keys.DOWN, Keys.ENTER)
        self.assertEqual(self.each(".frame", "e.style.width")[:2], ["100%", "100%"])
        self.find("#views input").send_keys(Keys.RIGHT)
        before = len(self.rows())
        self.find("#calls tbody tr").send_keys(Keys.LEFT)
        self.assertLess(len(self.rows()), before)
        self.press(Keys.RIGHT)
        self.assertEqual(len(self.rows()), before)
        self.press("/", "no such function")
        self.assertEqual(self.rows(), [])

    def test_the_timeline_is_painted_in_either_theme(self) -> None:
        count = """(() => {
            const pixels = e.getContext('2d').getImageData(0, 0, e.width, e.height).data;
            const running = getComputedStyle(e).getPropertyValue('--running').slice(1);
            let count = 0;
            for (let i = 0; i < pixels.length; i += 4)
                count += (pixels[i] << 16 | pixels[i + 1] << 8 | pixels[i + 2]) ===
                    parseInt(running, 16);
            return count;
        })()"""
        backgrounds = set()
        for _ in range(2):
            self.assertGreater(self.each("canvas", count)[0], 10000)
            backgrounds.add(self.find("body").value_of_css_property("background-color"))
            self.find("#theme").click()
        self.assertEqual(len(backgrounds), 2)


class ShapesTest(FiguresTest):
    def test_a_build_can_be_cut_down_to_the_processes_on_its_path(self) -> None:
        self.open("build", "--threads=24")
        on_path = {segment["tid"] for segment in self.ask("critical-path")["segments"]}
        self.find("#path-only").click()
        self.find("#tracks").send_keys(Keys.ESCAPE)
        lines = self.after_each(Keys.DOWN * (len(on_path) + 2),
                                "document.getElementById('cursor').textContent")
        self.assertEqual({int(line.split(":")[0].split()[-1]) for line in lines}, on_path)

    def test_advice_is_that_of_the_commands(self) -> None:
        numbers = "Number(e.dataset.ns)"
        self.open("locks")
        locks = self.ask("locks")["locks"]
        self.assertTrue(locks)
        self.assertEqual(self.each(".lock [data-ns]", numbers),
                         [lock[key] for lock in locks for key in ("path_ns", "wait_ns")])
        advice = self.ask("bottlenecks")
        self.assertTrue(advice["findings"])
        self.assertEqual(self.each(".gain", numbers), [f["gain_ns"] for f in advice["findings"]])
        self.assertEqual(self.each("figure:first-child circle", numbers),
                         [point["predicted_ns"] for point in advice["scaling"]["points"]])
        name = self.find("figure:nth-child(2) strong").get_attribute("title")
        self.assertEqual(self.each("figure:nth-child(2) circle", numbers)[1],
                         self.ask("what-if", f"--speedup={name}=2")["predicted_ns"])

    def test_hostile_names_stay_text_and_nothing_is_fetched(self) -> None:
        self.chromium.get_log("performance")
        self.open("locks", "--hostile")
        self.find("#tracks").send_keys(Keys.DOWN)
        self.assertIn("</script><b>", self.each("#cursor", "e.textContent")[0])
        self.choose("Functions")
        self.check_functions("wall")
        self.find("#calls tbody tr").click()
        self.assertTrue(any("</script><b>" in name for name, _ in self.rows()))
        self.assertEqual(self.each("b", "1"), [])
        self.assertEqual(len(self.each("script", "1")), 2)
        events = [json.loads(entry["message"])["message"]
                  for entry in self.chromium.get_log("performance")]
        urls = [event["params"]["request"]["url"] for event in events
                if event["method"] == "Network.requestWillBeSent"]
        self.assertEqual([url for url in urls if not url.startswith(("data:", "chrome", "about:"))],
                         [self.chromium.current_url.split("#")[0]])

    def test_a_small_page_says_what_it_gave_up_and_keeps_its_totals(self) -> None:
        self.generate("build", "--events=30000")
        self.export("--max-size=0.2MB", "--time=10%..")
        self.assertLessEqual(os.path.getsize("page.html"), 200000)
        for words in ("merges", "[small calls]", "no room for a profile of each thread"):
            self.assertIn(words, self.find("#merged").text)
        self.assertIn("--time 10%..", self.find("#caveats").text)
        self.assertAlmostEqual(self.each(".frame", "Number(e.dataset.ns)")[0],
                               self.ask("info")["wall_ns"] * 0.9, delta=ROUNDING_NS)
