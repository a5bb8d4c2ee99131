"""What recording Python's frames costs, beside perf and, if it is on PATH, py-spy."""

import shutil
import sys
from collections.abc import Iterator

from bench import recording
from bench.figures import Row, estimate, verdict
from bench.rig import PROGRAMS, Command, Rig, run, timed

TRIAL_PASSES = 2


def workload(mode: str, seconds: float) -> Command:
    command: Command = [sys.executable, PROGRAMS / "reprint.py", mode]
    trial = run([*command, str(TRIAL_PASSES)]).seconds
    return [*command, str(max(1, round(TRIAL_PASSES * seconds / trial)))]


def frames_read(rig: Rig) -> Row:
    """Of the last recording. A native stack is complete even where Python's frames were missed."""
    functions = rig.ask("report")["functions"]
    missed = sum(row["cpu_self_ns"] for row in functions if row["name"].startswith("_PyEval_Eval"))
    read = sum(row["cpu_total_ns"] for row in functions if row["name"] == "reprint")
    share = read / max(read + missed, 1)
    return Row("- Python's frames read", f"{share:.2%}", "", "99%", verdict(share >= 0.99))


def under_py_spy(rig: Rig, command: Command, rate: int) -> Row:
    """It stops the program for each sample. 100 Hz is its default rate, and 999 Hz wallprof's."""
    recorders: dict[str, Command] = {
        "alone": [],
        "py-spy": ["py-spy", "record", "--subprocesses", "--rate", str(rate), "--format", "raw",
                   "--output", "py-spy.txt", "--"]}
    seconds: dict[str, list[float]] = {name: [] for name in recorders}
    for name in rig.interleave(list(recorders), rounds=9):
        seconds[name].append(timed(recorders[name], command).program)
    slowdown = estimate(100 * (slow / alone - 1)
                        for slow, alone in zip(seconds["py-spy"], seconds["alone"]))
    return Row(f"- slowdown under py-spy at {rate} Hz", "", "py-spy: " + slowdown.show("%", 1))


def slowdown(mode: str, rig: Rig) -> Iterator[Row]:
    command = workload(mode, 2.5 * rig.scale)
    yield from recording.slowdown(f"Python in two {mode}", lambda *_: command, 3, rig)
    yield frames_read(rig)
    if shutil.which("py-spy"):
        yield from (under_py_spy(rig, command, rate) for rate in (100, 999))
