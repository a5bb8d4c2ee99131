"""How fast exports are written and opened, and what deep stacks cost, on synthetic recordings."""

import subprocess
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from bench.analysis import LONG_RUN, MILLION, Synthetic
from bench.figures import Row, estimate, verdict
from bench.rig import MB, Rig, run, timed

BROWSER = Path(__file__).resolve().parent.parent / "tests/export/browser.py"

# Threads that do little but wake each other: a small file whose every span has frames and an arrow.
STORM = Synthetic("locks", 220_000, 2, 16)
LARGE_BUILD = Synthetic("build", MILLION, 16, 2000)
DEEP_SAMPLES = 23_000  # 1.4 million distinct calls


def export(rig: Rig, name: str, file: str, what: str, seconds: float | None,
           megabytes: int) -> Row:
    """Exports wallprof.data."""
    time = estimate(run(rig.wallprof("export", "--format", name, "-o", file)).seconds
                    for _ in rig.interleave([name], rounds=3))
    size = Path(file).stat().st_size / MB
    return Row(f"`export --format {name}`, {what}", f"{size:.1f} MB in {time.show(' s')}", "",
               f"{megabytes} MB" + (f", {seconds} s" if seconds else ""),
               time.at_most(seconds) if seconds and size <= megabytes
               else verdict(size <= megabytes))


def open_page(rig: Rig) -> Iterator[Row]:
    # Debian's Selenium is installed for Debian's Python.
    rounds = [subprocess.check_output(["/usr/bin/python3", "-B", BROWSER, page]).split()
              for page in rig.interleave(["page.html"], rounds=3)]
    opening = estimate(float(times[0]) for times in rounds)
    step = estimate(float(times[1]) for times in rounds)
    yield Row("- drawn in a new Chromium", opening.show(" s"), "", "3 s", opening.at_most(3))
    yield Row("- its slowest zoom, search or link", step.show(" ms", 0, 1000), "", "250 ms",
              step.at_most(0.25))


def chrome(rig: Rig) -> Iterator[Row]:
    for recording, limit in ((STORM, 3), (replace(STORM, events=10 * STORM.events), 30)):
        events = recording.generate(rig, "wallprof.data")
        yield export(rig, "chrome", "trace.json", f"{events:,} events of locks", limit, 50)
    what = f"{LONG_RUN.generate(rig, 'wallprof.data') / MILLION:.0f} million events, 256 threads"
    yield export(rig, "chrome", "trace.json", what, None, 50)


def page(rig: Rig) -> Iterator[Row]:
    for factor in (1, 10):
        events = replace(LONG_RUN, events=factor * LONG_RUN.events).generate(rig, "wallprof.data")
        yield export(rig, "html", "page.html",
                     f"{events / MILLION:.0f} million events, 256 threads", factor * 5, 20)
        yield from open_page(rig)
    LARGE_BUILD.generate(rig, "wallprof.data")
    yield export(rig, "html", "page.html", "a build of 2,000 processes", 5, 20)
    yield from open_page(rig)


def deep_stacks(rig: Rig) -> Iterator[Row]:
    for factor in (1, 10):
        samples = max(int(factor * DEEP_SAMPLES * rig.scale), 1)
        run(rig.tool("deep_stacks", str(samples), "wallprof.data"))
        timing = timed([], rig.wallprof("report"))
        size = timing.peak_bytes / MB
        yield Row(f"`report`, {samples:,} distinct stacks of 60 frames",
                  f"{size:.0f} MB in {timing.program:.2f} s", "", f"{factor * 100} MB",
                  verdict(size <= factor * 100))
