"""What a sample costs each stage of the collector, on 256 simulated CPUs."""

import subprocess
from collections.abc import Iterator

from bench import workloads
from bench.figures import Row, estimate
from bench.rig import Rig

SERIAL_STAGES = ("drain", "merge", "write", "naming")
STAGES = (*SERIAL_STAGES, "unwind")

Costs = dict[str, float]


def measure(rig: Rig) -> dict[str, Costs]:
    """By pass, then by stage, in microseconds."""
    command = rig.tool("many_cpus", f"--stacks={max(256, int(8000 * rig.scale))}",
                       *workloads.clang(rig, 0))
    lines = (line.split() for line in subprocess.check_output(command, text=True).splitlines())
    return {label: {key.removesuffix("_ns"): float(value) / 1000
                    for key, value in (field.split("=") for field in fields)}
            for label, *fields in lines}


def stages(rig: Rig) -> Iterator[Row]:
    rounds = [measure(rig) for _ in rig.interleave(["clang"], rounds=5)]
    total = estimate(sum(costs["known"][stage] for stage in STAGES) for costs in rounds)
    yield Row("Collector's CPU for a sample of `clang++`", total.show(" µs", 1), "", "10 µs",
              total.at_most(10))
    for stage in SERIAL_STAGES:
        cost = estimate(costs["known"][stage] for costs in rounds)
        yield Row(f"- {stage}, one thread", cost.show(" µs"), "", "1.5 µs", cost.at_most(1.5))
    yield Row("- unwind, on the workers",
              estimate(costs["known"]["unwind"] for costs in rounds).show(" µs", 1))
    first = {stage: estimate(costs["new"][stage] for costs in rounds).value for stage in STAGES}
    yield Row("- while all code is new, in that order",
              ", ".join(f"{first[stage]:.1f}" for stage in STAGES) + " µs")
