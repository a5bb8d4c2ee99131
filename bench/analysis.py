"""How fast the analysis is and how it grows, on synthetic recordings."""

import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass, replace

from bench.figures import Row, estimate, ratio, verdict
from bench.rig import MB, Rig, Timing, run, timed

MILLION = 1_000_000


@dataclass(frozen=True)
class Synthetic:
    shape: str
    events: int
    cpus: int
    threads: int

    def generate(self, rig: Rig, path: str) -> int:
        """Returns how many events it really has."""
        run(rig.tool("generate", self.shape, "-o", path, f"--cpus={self.cpus}",
                     f"--events={int(self.events * rig.scale)}", f"--threads={self.threads}"))
        totals = subprocess.check_output(rig.tool("dump", "--totals", path), text=True)
        return int(re.findall(r"total events=(\d+)", totals)[0])

    def what_if(self) -> list[str]:
        return ["what-if", "--speedup", "main=2" if self.shape == "build" else "solve=2"]


SHAPES = (
    Synthetic("handoffs", 5 * MILLION, 2, 2),
    Synthetic("locks", 5 * MILLION, 16, 32),
    Synthetic("barriers", 5 * MILLION, 64, 64),
    Synthetic("openmp", 5 * MILLION, 128, 128),
    Synthetic("build", 5 * MILLION, 16, 2000),
)

LONG_RUN = Synthetic("barriers", 10 * MILLION, 256, 256)
HOUR = Synthetic("barriers", 460 * MILLION, 128, 128)  # 1,000 events a second on each CPU

# Each is a recording, one with ten times as much of everything named, and the rounds to run.
GROWTH = {
    "events: 1 to 10 million": (replace(LONG_RUN, events=MILLION), LONG_RUN, 3),
    "events: 10 to 100 million": (LONG_RUN, replace(LONG_RUN, events=100 * MILLION), 3),
    "threads: 1,000 to 10,000": (Synthetic("locks", MILLION, 256, 1000),
                                 Synthetic("locks", 10 * MILLION, 256, 10_000), 3),
    "processes: 5,000 to 50,000": (Synthetic("build", MILLION, 256, 5000),
                                   Synthetic("build", 10 * MILLION, 256, 50_000), 3),
}


def speed(rig: Rig) -> Iterator[Row]:
    for recording in SHAPES:
        events = recording.generate(rig, "wallprof.data")
        commands = {"critical-path": ["critical-path"], "report": ["report"],
                    "what-if": recording.what_if()}
        timings: dict[str, list[Timing]] = {name: [] for name in commands}
        for name in rig.interleave(list(commands), rounds=6):
            timings[name].append(timed([], rig.wallprof(*commands[name])))

        for name in ("critical-path", "report"):
            rate = estimate(events / timing.program / MILLION for timing in timings[name])
            yield Row(f"`{name}`: {recording.shape}, {recording.threads:,} threads",
                      rate.show(" M events/s", 1), "", "5 M/s", rate.at_least(5))
        size = max(timing.peak_bytes for timing in timings["critical-path"] + timings["report"])
        yield Row("- memory for each event", f"{size / events:.1f} B", "", "48 B",
                  verdict(size / events <= 48))
        cost = ratio(*([timing.program for timing in timings[name]]
                       for name in ("what-if", "critical-path")))
        yield Row("- `what-if` against `critical-path`", cost.show("x"), "", "2x", cost.at_most(2))


def scaling(rig: Rig) -> Iterator[Row]:
    for what, (small, large, rounds) in GROWTH.items():
        events = {"small.data": small.generate(rig, "small.data"),
                  "large.data": large.generate(rig, "large.data")}
        timings: dict[str, list[Timing]] = {path: [] for path in events}
        for path in rig.interleave(list(events), rounds):
            timings[path].append(timed([], rig.wallprof("critical-path", "-i", path)))

        pairs = list(zip(timings["large.data"], timings["small.data"]))
        time = estimate(big.program / little.program for big, little in pairs)
        memory = estimate(big.peak_bytes / little.peak_bytes for big, little in pairs)
        yield Row(f"Ten times the {what}", time.show("x the time", 1), "", "12x", time.at_most(12))
        yield Row("- memory", f"{memory.value:.1f}x", "", "12x", memory.at_most(12))
        rate = estimate(events["large.data"] / big.program / MILLION for big, _ in pairs)
        size = max(big.peak_bytes for big, _ in pairs) / events["large.data"]
        yield Row("- the larger run", f"{rate.value:.1f} M events/s, {size:.1f} B each", "",
                  "5 M/s, 48 B", verdict(rate.value >= 5 and size <= 48))


def long_run(rig: Rig) -> Iterator[Row]:
    """Past the limit on memory, where the rest goes to a temporary file."""
    cpu: list[float] = []
    for recording in (replace(HOUR, events=HOUR.events // 10), HOUR):
        events = recording.generate(rig, "wallprof.data")
        timing = timed([], rig.wallprof("critical-path"))
        cpu.append(timing.program_cpu / events)
        yield Row(f"`critical-path`: {events / MILLION:.0f} million events, 128 CPUs",
                  f"{timing.peak_bytes / MB:,.0f} MB in {timing.program:.0f} s", "", "4,000 MB",
                  verdict(timing.peak_bytes <= 4000 * MB))
    yield Row("- CPU time for an event, in each", ", ".join(f"{x * 1e9:.0f} ns" for x in cpu))


def bottlenecks(rig: Rig) -> Iterator[Row]:
    for recording in (*SHAPES, replace(SHAPES[2], events=10 * SHAPES[2].events)):
        events = recording.generate(rig, "wallprof.data")
        timings: dict[str, list[Timing]] = {"bottlenecks": [], "critical-path": []}
        for name in rig.interleave(list(timings), rounds=3):
            timings[name].append(timed([], rig.wallprof(name)))
        cost = ratio(*([timing.program for timing in runs] for runs in timings.values()))
        busy = estimate(timing.program_cpu / timing.program for timing in timings["bottlenecks"])
        yield Row(f"`bottlenecks` against `critical-path`: {recording.shape}, "
                  f"{events / MILLION:.0f} million",
                  f"{cost.show('x', 1)} on {busy.value:.1f} CPUs", "", "3x", cost.at_most(3))


def part(rig: Rig) -> Iterator[Row]:
    """`report` on a hundredth of a run, against all of it."""
    for recording in (LONG_RUN, replace(LONG_RUN, events=100 * MILLION)):
        events = recording.generate(rig, "wallprof.data")
        timings: dict[str, list[Timing]] = {"..": [], "..1%": [], "80%..81%": []}
        for times in rig.interleave(list(timings), rounds=3):
            timings[times].append(timed([], rig.wallprof("report", "--time", times)))
        for times in ("..1%", "80%..81%"):
            pairs = list(zip(timings[times], timings[".."]))
            time = estimate(100 * some.program / whole.program for some, whole in pairs)
            memory = estimate(100 * some.peak_bytes / whole.peak_bytes for some, whole in pairs)
            yield Row(f"`--time {times}` of {events / MILLION:.0f} million events",
                      time.show("% of the time", 1), "", "5%", time.at_most(5))
            yield Row("- memory", f"{memory.value:.1f}%", "", "5%", memory.at_most(5))
