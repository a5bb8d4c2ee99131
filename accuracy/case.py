"""What the benchmark knows about one program: how to build and run it, and its true answers."""

from dataclasses import dataclass, field
from pathlib import Path

PROGRAMS = Path(__file__).resolve().parent / "programs"
GCC = "gcc -O2 -g -fomit-frame-pointer -D_GNU_SOURCE -fopenmp -pthread"


@dataclass
class Case:
    """A case takes part in each suite whose answer it has.

    Commands run in a scratch folder. In them, {program} is the compiled source and {programs} is
    the folder of the sources.
    """

    name: str
    source: str = ""  # a file in programs/
    compiler: str = GCC
    libraries: str = ""
    prepare: str = ""  # a shell command that makes the input
    command: str = "{program}"
    env: dict[str, str] = field(default_factory=dict)

    path: dict[str, float] = field(default_factory=dict)  # function: share of the critical path
    wall: dict[str, float] = field(default_factory=dict)  # function: share of wall time
    speedups: dict[str, float] = field(default_factory=dict)  # function: factor to try
    scales: bool = False  # forecast two CPUs from a recording on one
    teams: dict[int, float] = field(default_factory=dict)  # threads, a CPU each: ms on paper
    jobs: dict[int, float] = field(default_factory=dict)  # job slots, a CPU each: ms on paper
    inflates: list[str] = field(default_factory=list)  # functions whose CPU time it prints
    advice: tuple[str, str] | None = None  # the first finding's kind, and part of its function

    # For real programs.
    slows: list[str] = field(default_factory=list)  # modules to slow down, by their names' start
    real_scales: bool = False  # as `scales`
