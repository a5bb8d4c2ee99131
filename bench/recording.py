"""What recording costs, beside perf."""

import shlex
import statistics
import time
from collections.abc import Callable, Iterator
from os import sched_getaffinity
from pathlib import Path

from bench.figures import MET, Row, estimate, ratio, verdict
from bench.rig import (MB, PROGRAMS, Command, Rig, Timing, perf_record, program, run,
                       status_bytes, timed)

Workload = Callable[[Rig, float], Command]

RECORDING = Path("wallprof.data")
PERF_DATA = Path("perf.data")
PERF_SWITCHES = perf_record("-g", "--switch-events", "--no-buildid")
MOST_MEMORY = 200 * MB


class Comparison:
    """A program alone, under perf with switch events, and under wallprof."""

    def __init__(self, rig: Rig, command: Command, rounds: int, *options: str) -> None:
        recorder = rig.wallprof("record", "-q", *options, "--")
        self.alone: list[float] = []
        self.perf: list[float] = []
        self.wallprof: list[float] = []
        self.lost = self.stacks = self.complete = self.size = self.perf_size = 0
        run(command)  # fills the page cache
        for variant in rig.interleave(("alone", "wallprof", "perf"), rounds):
            if variant == "alone":
                self.alone.append(timed([], command).program)
            elif variant == "perf":
                self.perf.append(timed(PERF_SWITCHES, command).program)
                self.perf_size = PERF_DATA.stat().st_size
            else:
                self.wallprof.append(timed(recorder, command).program)
                info = rig.ask("info")
                self.lost += info["lost_events"]
                self.stacks += info["stacks"]
                self.complete += info["complete_stacks"]
                self.size = RECORDING.stat().st_size
        # Timing the BPF programs slows them, so that is done in runs of its own.
        self.costs: list[Timing] = [timed(recorder, command, bpf=True)
                                    for _ in rig.interleave(("wallprof",), rounds=3)]

    def cpu(self) -> Row:
        """As a share of the program's CPU time, which depends little on the machine's load."""
        collector = estimate(100 * cost.recorder_cpu / cost.program_cpu for cost in self.costs)
        bpf = estimate(100 * cost.bpf_cpu / cost.program_cpu for cost in self.costs)
        return Row("- CPU of collector + BPF, of the program's",
                   f"{collector.value:.2f}% + {bpf.value:.2f}%")

    def quality(self) -> Row:
        whole = self.complete / max(self.stacks, 1)
        return Row("- events lost; stacks complete", f"{self.lost}; {whole:.2%}", "", "0; 99%",
                   verdict(not self.lost and whole >= 0.99))


def handoff(rig: Rig) -> Iterator[Row]:
    count = max(2000, int(200_000 * rig.scale))
    command: Command = ["taskset", "-c", str(min(sched_getaffinity(0))), program("relay"),
                        str(count)]
    runs = Comparison(rig, command, rounds=21)
    slowdown = ratio(runs.wallprof, runs.alone)
    against_perf = ratio(runs.wallprof, runs.perf)
    alone = estimate(runs.alone).value / count
    yield Row(f"Hand-off on one CPU ({alone * 1e9:,.0f} ns alone)", slowdown.show("x"),
              ratio(runs.perf, runs.alone).show("x"), "towards 1.5x",
              MET if slowdown.high <= 1.5 else "")
    yield Row("- against perf", against_perf.show("x"), "", "0.85x", against_perf.at_most(0.85))
    collector = estimate(cost.recorder_cpu / count for cost in runs.costs)
    bpf = estimate(cost.bpf_cpu / count for cost in runs.costs)
    yield Row("- CPU of collector + BPF for each",
              f"{collector.value * 1e9:.0f} + {bpf.value * 1e9:.0f} ns")
    yield Row("- file for each", f"{runs.size / count:.1f} B", f"{runs.perf_size / count:.1f} B",
              "12 B", verdict(runs.size / count <= 12))
    yield runs.quality()


def slowdown(name: str, workload: Workload, percent: float, rig: Rig) -> Iterator[Row]:
    runs = Comparison(rig, workload(rig, 2.5 * rig.scale), rounds=21)
    ours, perfs = (estimate(100 * (slow / alone - 1) for slow, alone in zip(times, runs.alone))
                   for times in (runs.wallprof, runs.perf))
    yield Row(f"Slowdown of {name} ({estimate(runs.alone).value:.1f} s alone)", ours.show("%", 1),
              perfs.show("%", 1), f"{percent}%", ours.at_most(percent))
    yield runs.cpu()
    yield runs.quality()


def own_command(rig: Rig) -> Iterator[Row]:
    if rig.command:
        name = shlex.join([Path(rig.command[0]).name, *map(str, rig.command[1:])])
        yield from slowdown(f"`{name}`", lambda *_: rig.command, 3, rig)


def short_regions(rig: Rig) -> Iterator[Row]:
    run(["gcc", "-O2", "-g", "-fopenmp", PROGRAMS / "short_regions.c", "-o", "short_regions"])
    for hooks in ("on", "off"):
        runs = Comparison(rig, ["./short_regions", str(int(600_000 * rig.scale))], 11,
                          "--hooks", hooks)
        against_perf = ratio(runs.wallprof, runs.perf)
        yield Row(f"Very short OpenMP regions, hooks {hooks} "
                  f"({estimate(runs.alone).value:.1f} s alone)",
                  ratio(runs.wallprof, runs.alone).show("x"),
                  ratio(runs.perf, runs.alone).show("x"))
        yield Row("- against perf", against_perf.show("x"), "", "1x", against_perf.at_most(1))
        yield runs.cpu()
        yield runs.quality()


def falling_behind(rig: Rig) -> Iterator[Row]:
    """Stacks come faster than small rings can take them. Half of the time is under large ones."""
    shares: list[float] = []
    advised = True
    for _ in rig.interleave(["wallprof"], rounds=6):
        run(rig.wallprof("record", "-q", "-F", "20000", "--buffer-size", "1M", "--",
                         program("depths"), str(2 * rig.scale)))
        report = rig.ask("report")
        cpu = {row["name"]: row["cpu_total_ns"] for row in report["functions"]}
        shares.append(100 * cpu.get("under_large_stack", 0) / cpu["take_turns"])
        advised &= any("Record with -F" in caveat for caveat in report["caveats"])
    share = estimate(shares)
    yield Row("Fallen behind: the share of deep stacks", share.show("%", 1), "", "50% ± 3",
              estimate(abs(value - 50) for value in shares).at_most(3))
    yield Row("- lowers the rate, and names the remedy", "yes" if advised else "no", "", "yes",
              verdict(advised))


def startup(rig: Rig) -> Iterator[Row]:
    recorders = {"wallprof": rig.wallprof("record", "--"), "perf": perf_record("-g")}
    seconds: dict[str, list[float]] = {name: [] for name in recorders}
    for name in rig.interleave(list(recorders), rounds=9):
        seconds[name].append(run([*recorders[name], "true"]).seconds)
    ours = estimate(seconds["wallprof"])
    yield Row("`record -- true`", ours.show(" ms", 0, 1e3),
              estimate(seconds["perf"]).show(" ms", 0, 1e3), "300 ms", ours.at_most(0.3))


def turnaround(name: str, workload: Workload, rounds: int, rig: Rig) -> Iterator[Row]:
    """From the program's exit to a printed report, against perf with complete stacks.

    perf is spared the inlined frames that wallprof gives: they take it minutes on a compiler.
    """
    command = workload(rig, 60 * rig.scale)
    lengths: list[float] = []
    peaks = [0]
    waits: dict[str, list[float]] = {"wallprof": [], "perf": []}
    sizes: dict[str, list[float]] = {"wallprof": [], "perf": []}
    for tool in rig.interleave(list(waits), rounds):
        if tool == "wallprof":
            timing = timed(rig.wallprof("record", "--"), command,
                           watch=lambda pid: peaks.append(status_bytes(pid, "VmHWM")))
            report, file = run(rig.wallprof("report")), RECORDING
            lengths.append(timing.program)
        else:
            timing = timed(perf_record("--call-graph", "dwarf"), command)
            report, file = run(["perf", "report", "--stdio", "--no-inline"]), PERF_DATA
        waits[tool].append(timing.after_exit + report.seconds)
        sizes[tool].append(file.stat().st_size)
    sooner = ratio(waits["perf"], waits["wallprof"])
    smaller = ratio(sizes["perf"], sizes["wallprof"])
    yield Row(f"Exit to report: {name} ({estimate(lengths).value:.0f} s)",
              estimate(waits["wallprof"]).show(" s"), estimate(waits["perf"]).show(" s"))
    yield Row("- times shorter", sooner.show("x", 1), "", "5x", sooner.at_least(5))
    yield Row("- file", estimate(sizes["wallprof"]).show(" MB", 2, 1 / MB),
              estimate(sizes["perf"]).show(" MB", 0, 1 / MB))
    yield Row("- times smaller", smaller.show("x", 0), "", "100x", smaller.at_least(100))
    yield Row("- recorder's peak memory", f"{max(peaks) / MB:.0f} MB", "", "200 MB",
              verdict(max(peaks) <= MOST_MEMORY))


def memory(rig: Rig) -> Iterator[Row]:
    """Flat means that the last fifth of the run needs at most 5% more than the second did."""
    resident: list[int] = []
    started = time.monotonic()
    run(rig.wallprof("record", "-q", "--", program("relay"), str(max(1, int(600 * rig.scale))),
                     "steady"), watch=lambda pid: resident.append(status_bytes(pid, "VmRSS")))
    minutes = (time.monotonic() - started) / 60
    fifth = max(len(resident) // 5, 1)
    early, late = statistics.median(resident[fifth:2 * fifth]), statistics.median(resident[-fifth:])
    yield Row(f"Collector's peak memory over {minutes:.1f} minutes", f"{max(resident) / MB:.1f} MB",
              "", "200 MB", verdict(max(resident) <= MOST_MEMORY))
    yield Row("- in the second fifth, then the last", f"{early / MB:.1f}, {late / MB:.1f} MB", "",
              "flat: +5%", verdict(late <= 1.05 * early))
