"""Runs and measures commands in the benchmark's scratch directory, which is the current one."""

import json
import os
import select
import shlex
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

PROGRAMS = Path(__file__).resolve().parent / "programs"
CPUS = 2  # that everything is confined to, so that two threads keep every CPU busy
MB = 1e6

Command = Sequence[str | Path]
Variant = TypeVar("Variant")


class CommandFailed(Exception):
    pass


@dataclass(frozen=True)
class Usage:
    started: float  # on the monotonic clock
    seconds: float


@dataclass(frozen=True)
class Timing:
    """Of a program under a recorder, in seconds. The CPU times are those while the program ran."""

    program: float
    program_cpu: float
    recorder_cpu: float
    bpf_cpu: float
    after_exit: float  # until the recorder was done
    peak_bytes: int  # of the program


def run(command: Command, watch: Callable[[int], None] | None = None) -> Usage:
    """Discards the command's output. `watch` gets its pid ten times a second."""
    with open("stderr.txt", "w+", errors="replace") as errors:
        started = time.monotonic()
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL,
                                   stderr=errors)
        if watch:
            exited = os.pidfd_open(process.pid)
            while not select.select([exited], [], [], 0.1)[0]:
                watch(process.pid)
            os.close(exited)
        process.wait()
        seconds = time.monotonic() - started
        if process.returncode:
            errors.seek(0)
            raise CommandFailed(f"{shlex.join(map(str, command))[:200]} gave status "
                                f"{process.returncode}: {errors.read()[-500:]}")
    return Usage(started, seconds)


def status_bytes(pid: int, key: str) -> int:
    """A size from /proc/PID/status, or 0 once the process has let go of its memory."""
    for line in Path(f"/proc/{pid}/status").read_text().splitlines():
        if line.startswith(key + ":"):
            return int(line.split()[1]) * 1024
    return 0


def program(name: str) -> Path:
    """Builds one of bench/programs as a release is built: optimised, without frame pointers."""
    path = Path(name).resolve()
    if not path.exists():
        run(["gcc", "-O2", "-g", "-D_GNU_SOURCE", "-pthread", PROGRAMS / f"{name}.c", "-o", path])
    return path


def timed(recorder: Command, command: Command, bpf: bool = False,
          watch: Callable[[int], None] | None = None) -> Timing:
    """Times `command` from inside the recording, so the recorder's start-up is not in it."""
    stopwatch: Command = [program("stopwatch"), "times.txt", "bpf" if bpf else "plain"]
    if recorder:
        for old in Path().glob("*.data*"):
            old.unlink()
    usage = run([*recorder, *stopwatch, *command], watch)
    *nanoseconds, peak_kib = map(int, Path("times.txt").read_text().split())
    start, end, program_cpu, recorder_cpu, bpf_cpu = (ns / 1e9 for ns in nanoseconds)
    return Timing(end - start, program_cpu, recorder_cpu, bpf_cpu,
                  usage.started + usage.seconds - end, peak_kib * 1024)


def perf_record(*options: str) -> Command:
    return ["perf", "record", "-q", "--no-buildid-cache", "-F", "999", *options, "--"]


@dataclass(frozen=True)
class Rig:
    build: Path
    scale: float  # of every run's length and every recording's size
    fixed_rounds: int | None
    command: Command  # the user's own, or empty

    def wallprof(self, *arguments: str | Path) -> Command:
        return [self.build / "wallprof", *arguments]

    def tool(self, name: str, *arguments: str | Path) -> Command:
        return [self.build / "tests/tools" / name, *arguments]

    def ask(self, command: str) -> Any:
        """The JSON answer about wallprof.data."""
        return json.loads(subprocess.check_output(self.wallprof(command, "--json")))

    def interleave(self, variants: Sequence[Variant], rounds: int) -> Iterator[Variant]:
        """Each variant once in each round, and none always first."""
        for number in range(self.fixed_rounds or rounds):
            first = number % len(variants)
            yield from [*variants[first:], *variants[:first]]
