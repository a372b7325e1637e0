#!/usr/bin/env python3
"""Adds to the timings those of the model's choice, its next candidates, and neighbours of the fastest.

Compiling takes far longer than timing, so it goes on side by side for --seconds. A GPU is timed meanwhile, and the CPU
afterwards.
"""

import argparse
import itertools
import json
import math
import random
import sys
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

import records
from common import pool_on, split_cores
from judging import PROBLEMS, Judge, Plan, bare

PATIENCE = 25  # seconds, for any one answer
CPU_TURNS = 3  # for each plan, since a shared processor's speed drifts


def candidates(judge: Judge, seed: str) -> Iterator[Plan]:
    """Best first, but with some chance, and with unlike cuts before many variants of one."""
    chance, alike = random.Random(seed), Counter[str]()

    def promise(plan: Plan) -> float:
        cut = str([plan["steps"], plan["share"], [(g["stages"], g["strategy"]) for g in plan["groups"]]])
        alike[cut] += 1
        return math.log(plan["predicted"]["cell_steps_per_second"] / alike[cut] ** 0.06) + chance.gauss(0, 0.04)

    yield from sorted(judge.ask("search", 12, 0), key=promise, reverse=True)


def neighbours(judge: Judge, series: records.Series) -> Iterator[Plan]:
    for timing in sorted(series.timings, key=lambda timing: timing.seconds)[:3]:
        found = judge.ask("neighbours", timing.plan)
        yield from random.Random(series.problem).sample(found, len(found))


class Collection:
    """One problem's new timings."""

    def __init__(self, arguments: argparse.Namespace, series: records.Series, shares: int) -> None:
        self.arguments, self.series, self.shares = arguments, series, shares
        self.lock, self.stack = threading.Lock(), ExitStack()
        self.plans, self.compiled = self.choose_plans(), list[records.Timing]()
        self.choice: Plan = {}

    def judge(self, *options: str) -> Judge:
        return Judge(self.arguments.judge, self.series.problem, self.arguments.backend, *options)

    def compiler(self) -> Judge:
        return self.judge(*[f"--target={self.arguments.target}"] * (self.arguments.backend != "cpu"))

    def choose_plans(self) -> Iterator[Plan]:
        judge = self.stack.enter_context(self.compiler())
        seen = {json.dumps(timing.plan, sort_keys=True) for timing in self.series.timings}
        yield bare(judge.ask("search", 1, 1)[0])
        ranked = candidates(judge, self.series.problem)
        for turn in itertools.zip_longest(ranked, ranked, ranked, neighbours(judge, self.series)):
            for plan in map(bare, filter(None, turn)):
                if json.dumps(plan, sort_keys=True) not in seen:
                    seen.add(json.dumps(plan, sort_keys=True))
                    yield plan

    def compile_plan(self, judge: Judge, plan: Plan) -> None:
        usages = judge.ask("compile", plan, patience=PATIENCE)
        with self.lock:
            if usages and all(plan != timing.plan for timing in self.compiled):
                self.compiled.append(records.Timing(math.inf, plan, usages))

    def compile(self, seconds: float, is_first: bool) -> bool:
        """Spends one share of the time, and says whether that was the last."""
        end = time.monotonic() + seconds
        with suppress(TimeoutError, ValueError), self.compiler() as judge:
            if is_first:
                self.choice = bare(judge.ask("choose", patience=2 * PATIENCE))
                self.compile_plan(judge, self.choice)
            while len(self.compiled) < self.arguments.most:
                with self.lock:
                    plan = next(self.plans, None) if time.monotonic() < end or len(self.compiled) < 2 else None
                if not plan:
                    break
                self.compile_plan(judge, plan)
        with self.lock:
            self.shares -= 1
            return not self.shares

    def time(self) -> None:
        self.stack.close()
        with self.judge() as judge:
            judge.ask("prepare", patience=PATIENCE)
            judge.ask("start", patience=PATIENCE)
            turns, duration = (CPU_TURNS, 0.02) if self.arguments.backend == "cpu" else (1, 0.015)
            for timing in self.compiled * turns:
                seconds = judge.ask("time", duration, timing.plan, patience=PATIENCE)
                timing.seconds = min(timing.seconds, seconds or math.inf)
        timed = [timing for timing in self.compiled if timing.seconds < math.inf]
        self.series.timings = [old for old in self.series.timings if all(old.plan != new.plan for new in timed)] + timed
        best = min((timing.seconds for timing in self.series.timings), default=math.nan)
        chosen = min((timing.seconds for timing in timed if timing.plan == self.choice), default=math.nan)
        print(
            f"{self.series.problem}: {len(timed)} timed; the choice reaches {best / chosen:.2f} of the best", flush=True
        )


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("judge", help="build/judge")
    parser.add_argument("backend", choices=["cuda", "cpu"])
    parser.add_argument("problems", nargs="*", help='such as "heat3d, double"; one named twice gets twice the time')
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--most", type=int, default=60, help="new plans for each problem")
    parser.add_argument("--target", default="sm_90")
    parser.add_argument("--file", type=Path, help="in place of that in timings/")
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    is_cpu = arguments.backend == "cpu"
    path = arguments.file or records.file_for(arguments.backend)
    device_name, found = records.read(path)
    shares = Counter(arguments.problems or list(PROBLEMS))
    processor = ""
    if is_cpu:
        with Judge(arguments.judge, "gray-scott, double", "cpu") as judge:
            processor = " ".join(map(str, judge.ask("prepare")))
    known = {series.problem: series for series in found if series.processor == processor}
    found += [known.setdefault(name, records.Series(name, processor)) for name in shares if name not in known]
    collections = [Collection(arguments, known[name], count) for name, count in shares.items()]
    driving, compiling = split_cores()
    cores = len(driving | compiling if is_cpu else compiling)

    def finish(collection: Collection) -> None:
        try:
            collection.time()
        except (TimeoutError, ValueError) as error:
            print(f"{collection.series.problem} is left out: {error!r}", file=sys.stderr)
        records.write(path, device_name, found)

    def compile_share(collection: Collection, share: int) -> None:
        if collection.compile(arguments.seconds * cores / max(shares.total(), cores), share == 0) and not is_cpu:
            timers.submit(finish, collection)

    with pool_on(driving, 1) as timers, pool_on(driving | compiling if is_cpu else compiling, cores) as compilers:
        work = [(each, share) for each in collections for share in range(each.shares)]
        list(compilers.map(lambda job: compile_share(*job), work))
    for collection in collections if is_cpu else []:
        finish(collection)


if __name__ == "__main__":
    main()
