"""Measures wallprof against its targets, and prints a Markdown table.

Needs an idle machine, and root for the parts that record. The exit status is 1 if a target was
missed or a part could not run.
"""

import argparse
import os
import platform
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from bench import (analysis, cluster, exports, library, many_cpus, mpi, openmp, python, recording,
                   view, workloads)
from bench.figures import MET, MISSED, UNCLEAR, Row, Table
from bench.rig import CPUS, CommandFailed, Rig

Part = Callable[[Rig], Iterator[Row]]

RECORDING_PARTS: dict[str, Part] = {
    "handoff": recording.handoff,
    "pigz": partial(recording.slowdown, "`pigz`", workloads.pigz, 1),
    "xz": partial(recording.slowdown, "`xz -T2`", workloads.xz, 1),
    "openmp": partial(recording.slowdown, "the OpenMP example", workloads.openmp, 1),
    "make": partial(recording.slowdown, "`make -j2`", workloads.make, 3),
    "python-threads": partial(python.slowdown, "threads"),
    "python-processes": partial(python.slowdown, "processes"),
    "command": recording.own_command,
    "short-regions": recording.short_regions,
    "behind": recording.falling_behind,
    "many-cpus": many_cpus.stages,
    "rings": many_cpus.rings,
    "startup": recording.startup,
    "clang-report": partial(recording.turnaround, "a clang compile", workloads.clang, 3),
    "xz-report": partial(recording.turnaround, "`xz -T2`", workloads.xz, 1),
    "regions": library.regions,
    "hooks": openmp.hooks,
    "mpi": mpi.allreduce,
    "memory": recording.memory,
}
PARTS = RECORDING_PARTS | {
    "analysis": analysis.speed,
    "scaling": analysis.scaling,
    "long-run": analysis.long_run,
    "part": analysis.part,
    "bottlenecks": analysis.bottlenecks,
    "deep-stacks": exports.deep_stacks,
    "chrome": exports.chrome,
    "page": exports.page,
    "view": view.keys,
    "merge": cluster.merge,
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="bench", description=__doc__,
        epilog='Example: sudo make bench BENCH_ARGS="handoff make --rounds 15"')
    parser.add_argument("parts", nargs="*", metavar="PART",
                        help="of " + ", ".join(PARTS) + " (default: all)")
    parser.add_argument("--skip", action="append", default=[], metavar="PART",
                        help="leave a part out; memory takes ten minutes")
    parser.add_argument("--rounds", type=int, metavar="N", help="runs of each variant")
    parser.add_argument("--scale", type=float, default=1, metavar="FACTOR",
                        help="shorten or lengthen the runs, such as 0.1 for a first look")
    parser.add_argument("--command", type=shlex.split, default=[], metavar="'PATH ARGUMENT...'",
                        help="a program of your own, by its full path, for the part 'command'")
    parser.add_argument("--build", type=Path, default=Path("build"), metavar="DIR")
    arguments = parser.parse_args()
    for name in arguments.parts + arguments.skip:
        if name not in PARTS:
            parser.error(f"there is no part '{name}'; choose from " + ", ".join(PARTS))
    if arguments.scale <= 0 or (arguments.rounds is not None and arguments.rounds < 1):
        parser.error("--scale and --rounds must be positive")
    arguments.parts = [name for name in arguments.parts or PARTS if name not in arguments.skip]
    if os.geteuid() and RECORDING_PARTS.keys() & arguments.parts:
        parser.error("recording needs root: use sudo, or name only "
                     + ", ".join(name for name in PARTS if name not in RECORDING_PARTS))
    return arguments


def prepare_environment() -> None:
    """Keeps the caller's make, sudo and OpenMP settings away from the measured programs."""
    for name in list(os.environ):
        if re.match("MAKE|MFLAGS|SUDO_|OMP_|GOMP_|DEBUGINFOD_", name):
            del os.environ[name]
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:CPUS])


def describe_machine(rig: Rig) -> str:
    models = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return (f"{len(os.sched_getaffinity(0))} of {os.cpu_count()} CPUs "
            f"({models[0] if models else platform.machine()}), Linux {platform.release()}."
            + (f" Runs are scaled by {rig.scale}, so verdicts are only hints."
               if rig.scale != 1 else ""))


def main() -> int:
    arguments = parse_arguments()
    rig = Rig(arguments.build.resolve(), arguments.scale, arguments.rounds, arguments.command)
    prepare_environment()
    print(describe_machine(rig), end="\n\n")
    table = Table(lambda line: print(line, flush=True))
    failures = 0
    with tempfile.TemporaryDirectory(prefix="bench-", dir=rig.build) as scratch:
        os.chdir(scratch)
        for name in arguments.parts:
            try:
                for row in PARTS[name](rig):
                    table.add(row)
            except (CommandFailed, subprocess.CalledProcessError, OSError) as error:
                print(f"bench: {name} could not run: {error}\n"
                      "bench: for missing programs, run: scripts/install-packages bench test",
                      file=sys.stderr)
                failures += 1
    counts = {name: table.verdicts.count(name) for name in (MET, UNCLEAR, MISSED)}
    print("\n" + ", ".join(f"{count} {name.lower()}" for name, count in counts.items())
          + (f"; {failures} parts could not run." if failures else "."))
    return 1 if failures or counts[MISSED] else 0


if __name__ == "__main__":
    sys.exit(main())
