#!/usr/bin/env python3
"""Fits the cost model's weights to the timings, by questioning the model itself.

check    how well the weights that were compiled in predict the timings
fit      fits them anew, and with --write puts them into scheduler/machines/
cross    judges the fit on workloads that were left out of it

A fit starts from guesses/ and never from an earlier fit, so the same timings give the same weights. A weight with no
guess is a fact, or one that no timing bears on, and keeps its value. With --only, so do all but those named, which
leaves the plans of other strategies as they are.
"""

import argparse
import re
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import records
from judging import PROBLEMS, Judge
from numpy.typing import NDArray

Numbers = NDArray[np.float64]

GUESSES = Path(__file__).resolve().parent / "guesses"
OUTLIER = 0.15  # errors in a logarithm count for less and less beyond this
SHARED_ERROR = 0.6  # the share that is forgiven of an error common to a problem's plans, since it changes no choice
DOUBT = 0.025  # plans predicted within this of each other might each be chosen
REGRET_WEIGHT, GUESS_WEIGHT, USAGE_WEIGHT, INERTIA = 6.0, 0.6, 0.2, 0.08
SMALL_SPILL = 32  # bytes
FOLDS = 4


@dataclass
class Problem:
    """Its figures are the logarithms of seconds, registers and spills, in the order that the judge gives them."""

    series: records.Series
    judge: Judge
    measured: Numbers
    compiled: NDArray[np.int64]  # where each plan's time as compiled is; its time as guessed comes next
    spills: NDArray[np.int64]  # where each kernel's spills are; its registers come before

    def logarithms(self, figures: list[float]) -> Numbers:
        shifted = np.array(figures, dtype=float)
        shifted[self.spills] += SMALL_SPILL
        return np.asarray(np.log(shifted))

    def slowness(self) -> Numbers:
        times = self.measured[self.compiled]
        return np.asarray(times - times.min())


def open_problem(stack: ExitStack, program: str, series: records.Series) -> Problem:
    where = ["cpu", "--threads=1"] if series.processor else ["cuda", "--target=sm_90"]
    judge = stack.enter_context(Judge(program, series.problem, *where))
    if series.processor:
        judge.ask("cpu", series.processor)
    figures: list[float] = []
    compiled, spills = [], []
    for timing in series.timings:
        if not judge.ask("sample", len(timing.usages), *np.ravel(timing.usages), timing.plan):
            raise SystemExit(f"{series.problem}: a plan that was timed no longer runs")
        for usage in [] if series.processor else timing.usages:
            figures += usage
            spills.append(len(figures) - 1)
        compiled.append(len(figures))
        figures += [timing.seconds] * 2
    problem = Problem(series, judge, np.zeros(0), np.array(compiled), np.array(spills, dtype=int))
    problem.measured = problem.logarithms(figures)
    return problem


def predict(problems: list[Problem], weights: Numbers) -> list[Numbers]:
    """The weights are logarithms too, and so stay positive."""
    words = " ".join(f"{weight:.9g}" for weight in np.exp(weights))
    for problem in problems:
        problem.judge.send("weights", words)
        problem.judge.send("predict")
    return [p.logarithms([p.judge.receive(), p.judge.receive()][1]) for p in problems]


def slopes(problem: Problem, weights: Numbers, base: Numbers, free: NDArray[np.bool_]) -> Numbers:
    step = 0.02
    found = np.zeros((len(base), len(weights)))
    for i in np.flatnonzero(free):
        found[:, i] = (predict([problem], weights + step * (np.arange(len(weights)) == i))[0] - base) / step
    return found


def terms(problem: Problem, predicted: Numbers, slope: Numbers) -> Iterator[tuple[Numbers, Numbers, Numbers]]:
    """Errors, their slopes, and how much each counts. Plans matter as far as they are fast, or are thought to be."""
    slowness, errors = problem.slowness(), predicted - problem.measured
    scale = (25 / (len(slowness) + 15)) ** 0.5
    for at, weight in ((problem.compiled, 1), (problem.compiled + 1, GUESS_WEIGHT)):
        behind = predicted[at] - predicted[at].min()
        matter = np.exp(-1.5 * np.minimum(slowness, behind)) + 0.05
        mean = SHARED_ERROR * matter / matter.sum()
        yield errors[at] - mean @ errors[at], slope[at] - mean @ slope[at], weight * scale * matter
        chance = np.exp(-behind / DOUBT) / np.exp(-behind / DOUBT).sum()
        regret = chance @ slowness
        yield np.array([regret]), (chance * (regret - slowness) / DOUBT @ slope[at])[None], np.array([REGRET_WEIGHT])
    for at, weight in ((problem.spills, 0.3), (problem.spills - 1, 1)):
        each = USAGE_WEIGHT * scale * len(slowness) / max(len(at), 1)
        yield weight * errors[at], weight * slope[at], np.full(len(at), each)


def stacked_terms(problems: list[Problem], predicted: list[Numbers], slope: list[Numbers]) -> list[Numbers]:
    found = [term for each in zip(problems, predicted, slope, strict=True) for term in terms(*each)]
    return [np.concatenate(column) for column in zip(*found, strict=True)]


def loss(problems: list[Problem], predicted: list[Numbers], moved: Numbers) -> float:
    errors, _, counts = stacked_terms(problems, predicted, [np.zeros((len(each), 0)) for each in predicted])
    return float(OUTLIER**2 * counts @ np.log1p((errors / OUTLIER) ** 2) + INERTIA**2 * moved @ moved)


def improve(problems: list[Problem], start: Numbers, free: NDArray[np.bool_], rounds: int) -> Numbers:
    """Levenberg and Marquardt's method. Slopes are dear, so each set serves for several steps."""
    weights, predicted, damping = start, predict(problems, start), 0.1
    felt = [free] * len(problems)
    for _ in range(rounds):
        slope = [slopes(p, weights, base, some) for p, base, some in zip(problems, predicted, felt, strict=True)]
        felt = [each.any(axis=0) for each in slope]
        for _ in range(6):
            errors, rows, counts = stacked_terms(problems, predicted, slope)
            weighted = rows.T * (counts / (1 + (errors / OUTLIER) ** 2))
            normal = weighted @ rows + (INERTIA**2 + damping) * np.eye(len(start))
            step = np.linalg.solve(normal, weighted @ errors + INERTIA**2 * (weights - start))
            trial = weights - np.clip(step, -0.7, 0.7)
            tried = predict(problems, trial)
            better = loss(problems, tried, trial - start) < loss(problems, predicted, weights - start)
            weights, predicted = (trial, tried) if better else (weights, predicted)
            damping = max(damping / 2, 0.002) if better else min(damping * 4, 2)
    return weights


def scores(problem: Problem, predicted: Numbers) -> list[float]:
    """The median error; and the speed, over the best, of the plan chosen by guess, as compiled, and from five."""
    speeds, errors = np.exp(-problem.slowness()), (predicted - problem.measured)[problem.compiled]
    guessed, compiled = np.argsort(predicted[problem.compiled + 1]), np.argsort(predicted[problem.compiled])
    return [np.expm1(np.median(abs(errors))), speeds[guessed[0]], speeds[compiled[0]], speeds[guessed[:5]].max()]


def report(problems: list[Problem], predicted: list[Numbers]) -> None:
    rows = np.array([scores(*each) for each in zip(problems, predicted, strict=True)])
    print("| problem | plans | median error | choice by guess | as compiled | best of five |\n|---" + "|--:" * 5 + "|")
    labels = [f"{'; '.join([p.series.problem, *p.series.processor.split()[:1]])} | {len(p.compiled)}" for p in problems]
    means = [np.median(rows[:, 0]), *np.exp(np.log(rows[:, 1:]).mean(axis=0))]
    worst = [rows[:, 0].max(), *rows[:, 1:].min(axis=0)]
    total = sum(len(problem.compiled) for problem in problems)
    for label, row in zip([*labels, f"mean | {total}", "worst | "], [*rows, means, worst], strict=True):
        print(f"| {label} | {' | '.join(f'{figure:.2f}' for figure in row)} |")


def cross_predict(problems: list[Problem], start: Numbers, free: NDArray[np.bool_], rounds: int) -> list[Numbers]:
    """All variations of a workload, and its near relations, are left out together."""
    families = [PROBLEMS[problem.series.problem][0].file.split("-")[0] for problem in problems]
    folds = [sorted(set(families)).index(family) % FOLDS for family in families]
    predicted: dict[int, Numbers] = {}
    for fold in range(FOLDS):
        weights = improve([p for p, own in zip(problems, folds, strict=True) if own != fold], start, free, rounds)
        predicted |= {i: predict([problems[i]], weights)[0] for i, own in enumerate(folds) if own == fold}
    return [predicted[i] for i in range(len(problems))]


def read_guesses(kind: str) -> dict[str, float]:
    return {name: float(value) for name, value in map(str.split, (GUESSES / f"{kind}.txt").read_text().splitlines())}


def write_weights(path: Path, weights: dict[str, float]) -> None:
    def replace(found: re.Match[str]) -> str:
        if found[1] not in weights:
            return found[0]
        entry = f"W({found[1]}, {float(f'{weights[found[1]]:.3g}'):g})"
        return entry.ljust(len(found[0]) - 1) + " " if len(found[2]) > 1 else entry + " "

    path.write_text(re.sub(r"W\((\w+), [^)]+\)( +)", replace, path.read_text()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("judge", help="build/judge")
    parser.add_argument("kind", choices=["gpu", "cpu"])
    parser.add_argument("what", choices=["check", "fit", "cross"])
    parser.add_argument("--rounds", type=int, default=14)
    parser.add_argument("--only", nargs="+", metavar="WEIGHT")
    parser.add_argument("--write", action="store_true")
    arguments = parser.parse_args()
    with ExitStack() as stack:
        _, found = records.read(records.FOLDER / f"{arguments.kind}.txt")
        problems = [open_problem(stack, arguments.judge, series) for series in found]
        named = problems[0].judge.ask("weights")
        guesses = {} if arguments.what == "check" else read_guesses(arguments.kind)
        guesses = {name: guesses[name] for name in arguments.only or guesses}
        weights = np.log([guesses.get(name, value) for name, value in named.items()])
        free = np.array([name in guesses for name in named])
        if arguments.what == "cross":
            report(problems, cross_predict(problems, weights, free, arguments.rounds))
            return
        if arguments.what == "fit":
            weights = improve(problems, weights, free, arguments.rounds)
        report(problems, predict(problems, weights))
    if arguments.write:
        header = Path(__file__).resolve().parents[2] / "scheduler" / "machines" / f"{arguments.kind}_weights.h"
        write_weights(header, {name: w for name, w in zip(named, np.exp(weights), strict=True) if name in guesses})


if __name__ == "__main__":
    main()
