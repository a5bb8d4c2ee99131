"""Builds, runs, times and records the cases in one scratch folder."""

import json
import os
import shlex
import signal
import subprocess
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from accuracy.case import PROGRAMS, Case

CPUS = sorted(os.sched_getaffinity(0))
TIME_LIMIT_SECONDS = 120
# Settings of the caller that would change what the programs do.
HIDDEN_VARIABLES = ("OMP_", "GOMP_", "KMP_", "SPEEDUP_", "SLOW_", "FIXED", "MAKE", "MFLAGS",
                    "SUDO_")

Answer = dict[str, Any]
Environment = dict[str, str]


class CaseFailed(Exception):
    """A command failed, or its answer broke a rule that holds for every recording."""


@dataclass
class Rig:
    wallprof: Path
    folder: Path
    record_flags: list[str]
    built: set[str] = field(default_factory=set)

    def run(self, argv: list[str], env: Environment | None = None, cpus: int = 2) -> str:
        """Returns the command's output."""
        inherited = {name: value for name, value in os.environ.items()
                     if not name.startswith(HIDDEN_VARIABLES)}
        with subprocess.Popen(
                argv, env={**inherited, "PYTHONDONTWRITEBYTECODE": "1", **(env or {})},
                cwd=self.folder, text=True, errors="replace", stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE, stderr=subprocess.PIPE, process_group=0,
                preexec_fn=lambda: os.sched_setaffinity(0, CPUS[:cpus])) as child:
            try:
                output, errors = child.communicate(timeout=TIME_LIMIT_SECONDS)
            except (subprocess.TimeoutExpired, KeyboardInterrupt):
                os.killpg(child.pid, signal.SIGKILL)
                raise
        if child.returncode:
            raise CaseFailed(f"{shlex.join(argv)}: status {child.returncode}: "
                             + " ".join(errors.split())[-300:])
        return output

    def time_ns(self, argv: list[str], env: Environment, cpus: int = 2) -> int:
        start = time.monotonic_ns()
        self.run(argv, env, cpus)
        return time.monotonic_ns() - start

    def elapsed_ns(self, argv: list[str], env: Environment, cpus: int = 2) -> int:
        """The faster of two runs, since other work on the machine can only add time."""
        return min(self.time_ns(argv, env, cpus) for _ in range(2))

    def build(self, case: Case) -> list[str]:
        """Compiles the case and makes its input, once. Returns its command line."""
        program = self.folder / f"{case.name}.bin"
        paths = {"program": shlex.quote(str(program)), "programs": shlex.quote(str(PROGRAMS))}
        if case.name not in self.built:
            if case.source:
                self.run([*case.compiler.split(), str(PROGRAMS / case.source), "-o", str(program),
                          *case.libraries.split()])
            if case.prepare:
                self.run(["sh", "-c", case.prepare.format(**paths)])
            self.built.add(case.name)
        return shlex.split(case.command.format(**paths))

    def record(self, argv: list[str], env: Environment, cpus: int = 2) -> None:
        self.run([str(self.wallprof), "record", "-q", *self.record_flags, "--", *argv], env, cpus)

    def ask(self, command: str, *words: str, env: Environment | None = None) -> Answer:
        """The JSON of one of wallprof's commands, on the last recording."""
        answer: Answer = json.loads(self.run([str(self.wallprof), command, "--json", *words], env))
        return answer
