"""What the PMPI library costs a job that does nothing but call MPI."""

import json
import subprocess
from collections.abc import Iterator
from pathlib import Path

from bench.figures import Row, estimate
from bench.rig import PROGRAMS, CommandFailed, Rig, run

CALLS, RANKS = 1_200_000, 2


def check_nothing_lost(rig: Rig, calls: int) -> None:
    info, ranks = (json.loads(subprocess.run(rig.wallprof(command, "--json"), capture_output=True,
                                             check=True).stdout) for command in ("info", "ranks"))
    counted = sum(site["count"] or 0 for site in ranks["calls"] if site["name"] == "MPI_Allreduce")
    if any(info["lost"].values()) or counted != RANKS * calls:
        raise CommandFailed(f"{counted} of {RANKS * calls} calls were counted; lost {info['lost']}")


def call_ns(rig: Rig, recorded: bool) -> float:
    calls = max(round(CALLS * rig.scale), 1)
    job = ["mpiexec.mpich", "-n", str(RANKS), "./allreduce", "cost.txt", str(calls)]
    run(rig.wallprof("record", "--", *job) if recorded else job)
    if recorded:
        check_nothing_lost(rig, calls)
    return float(Path("cost.txt").read_text())


def allreduce(rig: Rig) -> Iterator[Row]:
    run(["mpicc.mpich", "-O2", "-g", PROGRAMS / "allreduce.c", "-o", "allreduce"])
    times: dict[bool, list[float]] = {False: [], True: []}
    for recorded in rig.interleave(list(times), rounds=9):
        times[recorded].append(call_ns(rig, recorded))
    slowdown = estimate(100 * (hooked / plain - 1)
                        for hooked, plain in zip(times[True], times[False]))
    yield Row("`MPI_Allreduce` 1.2 million times, with hooks", slowdown.show("% slower", 1), "",
              "15%", slowdown.at_most(15))
    yield Row("- one call, not recorded", estimate(times[False]).show(" ns", 0))
