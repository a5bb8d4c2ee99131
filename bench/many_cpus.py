"""The collector on hundreds of simulated CPUs: what a sample costs each stage, and the rings."""

import subprocess
from collections.abc import Iterator
from pathlib import Path

from bench import workloads
from bench.figures import Estimate, Row, estimate, verdict
from bench.rig import Command, Rig, perf_record, program, timed

SERIAL_STAGES = ("drain", "merge", "write", "naming")
STAGES = (*SERIAL_STAGES, "unwind")
LARGEST_STACK = 192 << 10
MIB = 1 << 20


def simulate(rig: Rig, *arguments: str | Path) -> dict[str, dict[str, float]]:
    """The figures that tests/tools/many_cpus prints: by line, then by name."""
    output = subprocess.check_output(rig.tool("many_cpus", *arguments), text=True)
    return {label: {key: float(value) for key, value in (field.split("=") for field in fields)}
            for label, *fields in map(str.split, output.splitlines())}


def perf_cost(command: Command) -> float:
    """Seconds of CPU for a sample. perf unwinds when it reports, so that counts too."""
    recording = timed(perf_record("--call-graph", "dwarf,65528"), command)
    report = timed([], ["perf", "report", "--stdio", "--no-inline"])
    samples = subprocess.check_output(["perf", "script", "-G", "-F", "tid"]).count(b"\n")
    return (recording.recorder_cpu + report.program_cpu) / samples


def stages(rig: Rig) -> Iterator[Row]:
    command = workloads.clang(rig, 0)
    rounds = [simulate(rig, f"--stacks={max(256, int(8000 * rig.scale))}", *command)
              for _ in rig.interleave(["clang"], rounds=5)]

    def cost(line: str, *names: str) -> Estimate:
        return estimate(sum(costs[line][f"{name}_ns"] for name in names) / 1000 for costs in rounds)

    total = cost("known", *STAGES)
    yield Row("Collector's CPU for a sample of `clang++`", total.show(" µs", 1),
              f"{perf_cost(command) * 1e6:.0f} µs", "10 µs", total.at_most(10))
    for stage in SERIAL_STAGES:
        serial = cost("known", stage)
        yield Row(f"- {stage}, one thread", serial.show(" µs"), "", "1.5 µs", serial.at_most(1.5))
    yield Row("- unwind, on the workers", cost("known", "unwind").show(" µs", 1))
    yield Row("- while all code is new, in that order",
              ", ".join(f"{cost('new', stage).value:.1f}" for stage in STAGES) + " µs")


def rings(rig: Rig) -> Iterator[Row]:
    """A quarter of a ring starts a turn, so a turn's worth needs four times the largest stack."""
    sizes = simulate(rig, "--cpus=128", "--stacks=1", "--passes=0", program("depths"))["rings"]
    stacks = int(sizes["data_bytes"] // LARGEST_STACK)
    yield Row("Ring of a CPU on a machine of 128", f"{stacks} of the largest stacks", "", "4",
              verdict(stacks >= 4))
    yield Row("- all rings", f"{sizes['total_bytes'] / MIB:.0f} MiB", "", "1 GiB",
              verdict(sizes["total_bytes"] <= 1024 * MIB))
