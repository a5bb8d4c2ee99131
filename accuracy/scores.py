"""Judges a suite's figures against its aims, and writes the tables of docs/accuracy.md."""

from dataclasses import dataclass, field
from statistics import mean, median

from accuracy.suites import Figure, Suite
from bench.figures import estimate

# A measured truth is itself unsure, so a range may miss it by this share of the worst error.
TRUTH_NOISE = 0.4
RANGES_THAT_MUST_HOLD = 0.9
# A range that is wide enough holds anything. The median width may be this many worst errors.
WIDEST_RANGE = 2

FIGURES_HEADER = ("| Case | Question | wallprof | Its range | Truth | Points off |\n"
                  "|---|---|--:|--:|--:|--:|")
SUMMARY_HEADER = ("| Suite | Within the aim | Mean error | Worst | Ranges that hold "
                  "| Median range | Cases that failed | Verdict |\n"
                  "|---|--:|--:|---|--:|--:|--:|---|")


@dataclass
class Score:
    suite: Suite
    errors: list[tuple[float, str]] = field(default_factory=list)  # each with its case
    held: list[bool] = field(default_factory=list)  # for each range, of every run
    widths: list[float] = field(default_factory=list)
    failed_cases: int = 0

    def add(self, case: str, repeats: tuple[Figure, ...]) -> str:
        """Takes one question's figure from each run, and returns its row.

        The truth is the median of all its measurements, and the range of every run must hold it.
        """
        truth = estimate(value for repeat in repeats
                         for value in (repeat.truth, *repeat.more_truths))
        ranges = [repeat.bounds for repeat in repeats if repeat.bounds]
        noise = TRUTH_NOISE * self.suite.worst_error
        for low, high in ranges:
            self.held.append(low - noise <= truth.value <= high + noise)
            self.widths.append(high - low)
        answer = median(repeat.answer for repeat in repeats)
        error = answer - truth.value
        self.errors.append((abs(error), case))
        bounds = " to ".join(f"{median(ends):.1%}" for ends in zip(*ranges))
        emphasis = "" if abs(error) <= self.suite.worst_error else "**"
        return (f"| {case} | `{repeats[0].question}` | {answer:.1%} | {bounds} "
                f"| {truth.show('%', 1, 100)} | {emphasis}{100 * error:+.1f}{emphasis} |")

    def add_failure(self, case: str, cause: str) -> str:
        self.failed_cases += 1
        return f"| {case} | **failed**: {cause.replace('|', '/')} | | | | |"

    def within_aim(self) -> int:
        return sum(error <= self.suite.worst_error for error, _ in self.errors)

    def mean_error(self) -> float:
        return mean(error for error, _ in self.errors)

    def met(self) -> bool:
        if self.failed_cases or not self.errors:
            return False
        if self.held and not (mean(self.held) >= RANGES_THAT_MUST_HOLD
                              and median(self.widths) <= WIDEST_RANGE * self.suite.worst_error):
            return False
        return self.within_aim() == len(self.errors) and self.mean_error() <= self.suite.mean_error

    def summary_row(self) -> str:
        errors, ranges = "| |", "|"
        if self.errors:
            worst, case = max(self.errors)
            errors = (f"{self.within_aim()} of {len(self.errors)} | {100 * self.mean_error():.1f} "
                      f"| {100 * worst:.1f}: {case}")
        if self.held:
            ranges = f"{sum(self.held)} of {len(self.held)} | {100 * median(self.widths):.1f}"
        return (f"| `{self.suite.name}` | {errors} | {ranges} | {self.failed_cases} "
                f"| {'met' if self.met() else 'MISSED'} |")
