"""Each suite asks wallprof one kind of question about a case, and finds the true answer."""

import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from accuracy.case import Case
from accuracy.rig import Answer, CaseFailed, Rig

SLOW_LIBRARY = Case("slow", "slow.c", "gcc -O2 -g -D_GNU_SOURCE -shared -fPIC")
SLOW_FACTOR = 3
# A real program's time varies by a fifth from run to run on a shared machine. With three
# recordings and this many pairs of timed runs for each, the median can still be ten points off, so
# the report gives its interval.
TIMED_PAIRS = 4


@dataclass(frozen=True)
class Figure:
    """An answer and its truth, as shares of the same whole."""

    question: str
    answer: float
    truth: float
    bounds: tuple[float, float] | None = None  # the range that wallprof gave with a forecast
    more_truths: tuple[float, ...] = ()  # further measurements of a truth that varies


def forecast(question: str, answer: Answer, truth: float, whole_ns: float = 0) -> Figure:
    """The whole is the recorded time, unless `whole_ns` gives another."""
    low, predicted, high = (answer[f"predicted_{end}ns"] / (whole_ns or answer["wall_ns"])
                            for end in ("low_", "", "high_"))
    return Figure(question, predicted, truth, (low, high))


def share(answer: Answer, function: str, key: str) -> float:
    """A function's share of the run. Its name is compared without its parameter list."""
    rows = (row for row in answer["functions"] if row["name"].split("(")[0] == function)
    return float(sum(row[key] for row in rows) / answer["wall_ns"])


def expect_near(what: str, value_ns: float, truth_ns: float, tolerance: float) -> None:
    if not abs(value_ns - truth_ns) <= tolerance * truth_ns:
        raise CaseFailed(f"{what} is {value_ns} ns, not about {truth_ns} ns")


def path_figures(rig: Rig, case: Case) -> Iterator[Figure]:
    argv = rig.build(case)
    rig.record(argv, case.env)
    answer = rig.ask("critical-path")
    segments = answer["segments"]
    if ([segment["start_ns"] for segment in segments] + [answer["wall_ns"]]
            != [0] + [segment["end_ns"] for segment in segments]):
        raise CaseFailed("the path does not tile the run")
    expect_near("the recorded time", answer["wall_ns"], rig.elapsed_ns(argv, case.env), 0.25)
    for function, truth in case.path.items():
        yield Figure(function, share(answer, function, "total_ns"), truth)


def wall_figures(rig: Rig, case: Case) -> Iterator[Figure]:
    rig.record(rig.build(case), case.env)
    answer = rig.ask("report")
    weights = sum(row["wall_self_ns"] for row in answer["functions"])
    expect_near("the sum of the wall weights", weights, answer["wall_ns"], 0.01)
    for function, truth in case.wall.items():
        yield Figure(function, share(answer, function, "wall_total_ns"), truth)


def speedup_figures(rig: Rig, case: Case) -> Iterator[Figure]:
    argv = rig.build(case)
    rig.record(argv, case.env)
    before = rig.elapsed_ns(argv, case.env)
    for function, factor in case.speedups.items():
        answer = rig.ask("what-if", "--speedup", f"{function}={factor}")
        after = rig.elapsed_ns(argv, {**case.env, f"SPEEDUP_{function}": str(factor)})
        yield forecast(f"{function}={factor}", answer, after / before)


def scaling_figures(rig: Rig, case: Case) -> Iterator[Figure]:
    argv = rig.build(case)
    rig.record(argv, case.env, cpus=1)
    truth = rig.elapsed_ns(argv, case.env) / rig.elapsed_ns(argv, case.env, cpus=1)
    yield forecast("1 to 2 CPUs", rig.ask("what-if", "--cpus", "2"), truth)


def threads_figures(rig: Rig, case: Case) -> Iterator[Figure]:
    """Forecasts for other numbers of threads or jobs, as a share of the true time."""
    argv = rig.build(case)
    for recorded in (1, 2) if case.teams else ():
        rig.record(argv, {**case.env, "OMP_NUM_THREADS": str(recorded)})
        for threads, paper_ms in case.teams.items():
            if threads != recorded:
                answer = rig.ask("what-if", "--threads", str(threads))
                yield forecast(f"{recorded} to {threads} threads", answer, 1, paper_ms * 1e6)
    if case.jobs:
        rig.record(argv, case.env)
    for jobs, paper_ms in case.jobs.items():
        answer = rig.ask("what-if", "--jobs", str(jobs), "--cpus", str(jobs))
        yield forecast(f"--jobs {jobs}", answer, 1, paper_ms * 1e6)


def inflation_figures(rig: Rig, case: Case) -> Iterator[Figure]:
    """The CPU time that a second thread adds to a function, as a share of all that two spend."""
    argv = rig.build(case)
    study = rig.ask("scale", "--threads", "1,2", "-o", tempfile.mkdtemp(dir=rig.folder), "--",
                    *argv, env=case.env)
    spent = {row["name"]: row["cpu_total_ns"] for row in study["functions"]}
    outputs = (rig.run(argv, {**case.env, "OMP_NUM_THREADS": threads}) for threads in "12")
    one, two = ({name: float(ms) for name, ms in map(str.split, output.splitlines())}
                for output in outputs)
    for function in case.inflates:
        added_ns = spent[function][1] - spent[function][0]
        yield Figure(function, added_ns / study["runs"][1]["cpu_ns"],
                     (two[function] - one[function]) / sum(two.values()))


def real_figures(rig: Rig, case: Case) -> Iterator[Figure]:
    """Records a real program with one module slowed down, and forecasts the plain run."""
    argv = rig.build(case)
    library, = rig.build(SLOW_LIBRARY)
    for name in case.slows:
        slowed, plain = (["env", f"LD_PRELOAD={library}", f"SLOW_MODULE={name}",
                          f"SLOW_FACTOR={factor}", *argv] for factor in (SLOW_FACTOR, 1))
        truths = [rig.time_ns(plain, case.env) / rig.time_ns(slowed, case.env)
                  for _ in range(TIMED_PAIRS)]
        rig.record(slowed, case.env)
        modules = [row["module"] for row in rig.ask("report")["functions"]
                   if row["module"].rsplit("/", 1)[-1].startswith(name)]
        if not modules:
            raise CaseFailed(f"no sample fell in {name}")
        answer = rig.ask("what-if", "--speedup", f"module:{modules[0]}={SLOW_FACTOR}")
        yield replace(forecast(f"{name}={SLOW_FACTOR}", answer, truths[0]),
                      more_truths=tuple(truths[1:]))


def advice_figures(rig: Rig, case: Case) -> Iterator[Figure]:
    """The first finding must be the right one in every recording, and its gain that of the fix."""
    assert case.advice
    argv, (kind, function) = rig.build(case), case.advice
    rig.record(argv, case.env)
    answer = rig.ask("bottlenecks")
    first = (answer["findings"] or [{"kind": "nothing", "function": ""}])[0]
    truth = 1 - rig.elapsed_ns(argv, {**case.env, "FIXED": "1"}) / rig.elapsed_ns(argv, case.env)
    if first["kind"] != kind or function not in (first["function"] or ""):
        raise CaseFailed(f"{first['kind']} in {first['function']}, not {kind} in {function}, "
                         f"whose fix gains {truth:.0%}")
    yield Figure(f"gain of {kind}", first["gain_ns"] / answer["wall_ns"], truth)


@dataclass(frozen=True)
class Suite:
    name: str
    applies: Callable[[Case], object]  # true for the cases that have this suite's answer
    figures: Callable[[Rig, Case], Iterator[Figure]]
    worst_error: float  # the aims, as shares
    mean_error: float


SUITES = [
    Suite("path", lambda case: case.path, path_figures, 0.05, 0.02),
    Suite("wall", lambda case: case.wall, wall_figures, 0.05, 0.02),
    Suite("speedup", lambda case: case.speedups, speedup_figures, 0.05, 0.02),
    Suite("scaling", lambda case: case.scales, scaling_figures, 0.05, 0.02),
    Suite("threads", lambda case: case.teams or case.jobs, threads_figures, 0.10, 0.04),
    Suite("inflation", lambda case: case.inflates, inflation_figures, 0.10, 0.04),
    Suite("advice", lambda case: case.advice, advice_figures, 0.15, 0.06),
    Suite("real", lambda case: case.slows, real_figures, 0.10, 0.03),
    Suite("real-scaling", lambda case: case.real_scales, scaling_figures, 0.10, 0.04),
]
