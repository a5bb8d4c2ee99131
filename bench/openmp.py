"""What the OpenMP hooks add to a recording, and what a flood of constructs leaves in the file."""

import json
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path

from bench import workloads
from bench.figures import Row, estimate, ratio, verdict
from bench.rig import CPUS, MB, PROGRAMS, Command, Rig, run, timed

FLOOD = 10_000_000
REGION_NS = 20_000
# A critical section is asked for, entered and left. A task is created, begins and ends, and its
# creator goes on.
EVENTS = {"locks": 3, "tasks": 4}


def constructs(threads: int, kind: str, count: float, rounds: float = 0) -> Command:
    return ["env", f"OMP_NUM_THREADS={threads}", "./constructs", kind, str(max(round(count), 1)),
            str(round(rounds))]


def each_ns(command: Command) -> float:
    run(command)
    return float(Path("cost.txt").read_text())


def recorder(rig: Rig, hooks: str) -> Command:
    return rig.wallprof("record", "-q", "--hooks", hooks, "--")


def with_and_without(rig: Rig, measure: Callable[[Command], float],
                     rounds: int) -> tuple[list[float], list[float]]:
    times: dict[str, list[float]] = {"on": [], "off": []}
    for hooks in rig.interleave(list(times), rounds):
        times[hooks].append(measure(recorder(rig, hooks)))
    return times["on"], times["off"]


def event_cost(rig: Rig, kind: str) -> Row:
    command = constructs(1, kind, 2_000_000 * rig.scale)
    on, off = with_and_without(rig, lambda record: each_ns([*record, *command]), rounds=7)
    cost = estimate((a - b) / EVENTS[kind] for a, b in zip(on, off, strict=True))
    return Row(f"An event of the OpenMP hooks: {kind}", cost.show(" ns", 0), "", "50 ns",
               cost.at_most(50))


def region_cost(rig: Rig) -> Row:
    trial = 1_000_000
    rounds = REGION_NS * trial / each_ns(constructs(1, "locks", 50, trial))
    command = constructs(CPUS, "regions", 40_000 * rig.scale, rounds)
    slowdown = ratio(*with_and_without(rig, lambda record: each_ns([*record, *command]), rounds=11))
    return Row("The hooks on regions of 20 us", slowdown.show("x", 3), "", "1.05x",
               slowdown.at_most(1.05))


def program_cost(rig: Rig) -> Row:
    command = workloads.openmp(rig, rig.scale)
    on, off = with_and_without(rig, lambda record: timed(record, command).program, rounds=21)
    slowdown = ratio(on, off)
    return Row("The hooks on the OpenMP example", slowdown.show("x", 3), "", "1.01x",
               slowdown.at_most(1.01))


def flood(rig: Rig, kind: str, construct: str) -> Iterator[Row]:
    count = max(round(FLOOD * rig.scale), 1)
    peak = timed(recorder(rig, "on"), constructs(CPUS, kind, count)).peak_bytes
    answer = subprocess.run(rig.wallprof("openmp", "--json"), capture_output=True, check=True)
    seen = sum(row["calls"] for row in json.loads(answer.stdout)["constructs"]
               if row["kind"] == construct)
    yield Row(f"{count:,} empty {kind}: counted", f"{seen:,}", "", "all", verdict(seen == count))
    size = Path("wallprof.data").stat().st_size
    yield Row("- file; the program's memory", f"{size / MB:.1f} MB; {peak / MB:.1f} MB")


def hooks(rig: Rig) -> Iterator[Row]:
    """Costs are against a recording with `--hooks off`."""
    run(["gcc", "-O2", "-g", "-fopenmp", PROGRAMS / "constructs.c", "-o", "constructs"])
    for kind in EVENTS:
        yield event_cost(rig, kind)
    yield region_cost(rig)
    yield program_cost(rig)
    yield from flood(rig, "regions", "parallel")
    yield from flood(rig, "tasks", "task")
