"""Holds wallprof's answers against known ones, and prints the tables of docs/accuracy.md.

Needs root, an idle machine with two CPUs, and the packages of `scripts/install-packages accuracy`.
The exit status is 1 if a suite missed its aims.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from accuracy import known_cases, real_cases
from accuracy.case import Case
from accuracy.rig import CPUS, CaseFailed, Rig
from accuracy.scores import FIGURES_HEADER, SUMMARY_HEADER, Score
from accuracy.suites import SUITES, Suite

Plan = list[tuple[Suite, list[Case]]]


def parse_arguments() -> tuple[argparse.Namespace, Plan]:
    names = [suite.name for suite in SUITES]
    parser = argparse.ArgumentParser(
        prog="accuracy", description=__doc__,
        epilog='Example: sudo make accuracy ACCURACY_ARGS="speedup threads --only omp- --runs 1"')
    parser.add_argument("suites", nargs="*", metavar="SUITE",
                        help="of " + ", ".join(names) + " (default: all)")
    parser.add_argument("--only", action="append", metavar="NAME",
                        help="the cases whose name starts with this (repeatable)")
    parser.add_argument("--list", action="store_true", help="name each suite's cases, and run none")
    parser.add_argument("--runs", type=int, default=3, metavar="N",
                        help="each figure is the median of this many (default: 3)")
    parser.add_argument("--backend", help="passed on to wallprof record")
    parser.add_argument("--wallprof", type=Path, default=Path("build/wallprof"), metavar="FILE")
    arguments = parser.parse_args()
    for name in arguments.suites:
        if name not in names:
            parser.error(f"there is no suite '{name}'; choose from " + ", ".join(names))
    if arguments.runs < 1:
        parser.error("--runs must be 1 or more")

    cases = [case for case in known_cases.CASES + real_cases.CASES
             if case.name.startswith(tuple(arguments.only or [""]))]
    plan = [(suite, chosen) for suite in SUITES if suite.name in (arguments.suites or names)
            if (chosen := [case for case in cases if suite.applies(case)])]
    if not plan:
        parser.error("no case of those suites has such a name; --list shows them")
    if not arguments.list and (os.geteuid() or len(CPUS) < 2):
        parser.error("recording needs root and two CPUs: use sudo")
    return arguments, plan


def run_suite(rig: Rig, suite: Suite, cases: list[Case], runs: int) -> Score:
    score = Score(suite)
    print(f"### {suite.name}\n\n{FIGURES_HEADER}", flush=True)
    for case in cases:
        try:
            results = [list(suite.figures(rig, case)) for _ in range(runs)]
        except (CaseFailed, subprocess.TimeoutExpired, OSError, LookupError, TypeError) as error:
            # The last two come from an answer that lacks a key, or has null for it.
            print(score.add_failure(case.name, str(error)), flush=True)
            continue
        for repeats in zip(*results):
            print(score.add(case.name, repeats), flush=True)
    print()
    return score


def main() -> int:
    arguments, plan = parse_arguments()
    if arguments.list:
        for suite, cases in plan:
            print(f"{suite.name}:", *(case.name for case in cases))
        return 0
    with tempfile.TemporaryDirectory(prefix="accuracy-") as folder:
        os.chmod(folder, 0o755)  # the database runs as another user
        rig = Rig(arguments.wallprof.resolve(), Path(folder),
                  ["--backend", arguments.backend] if arguments.backend else [])
        scores = [run_suite(rig, suite, cases, arguments.runs) for suite, cases in plan]
    print(SUMMARY_HEADER, *(score.summary_row() for score in scores), sep="\n")
    return 0 if all(score.met() for score in scores) else 1


if __name__ == "__main__":
    sys.exit(main())
