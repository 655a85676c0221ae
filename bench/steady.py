"""Steady-state latency, with the runtimes taking turns in one process."""

import itertools
import math
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import numpy as np

from bench import checks, roofline
from bench.checks import Run
from bench.models import FOLDER, Feeds, Model, Sizes
from bench.runtimes import RUNTIMES, Settings, Setup
from bench.suites import QUANTIZED, AnyModel
from bench.table import print_table

NAMES = ["Tenon", "ORT", "OpenVINO"]


@dataclass(frozen=True)
class Pace:
    """In seconds. Idle workers spin for a while, and must not do so in the next runtime's turn."""

    pause: float = 0.15
    turn: float = 0.25


def measure(model: AnyModel, settings: Settings, sizes: Sizes, rounds: int) -> dict[str, float]:
    inputs, is_quantized = model.feeds, model.name in QUANTIZED
    is_usual = sizes.image == Sizes().image
    path = model.for_any_image() if isinstance(model, Model) and not is_usual else model.fetch()
    feeds = inputs(sizes)
    with tempfile.TemporaryDirectory(dir=FOLDER) as folder:
        setup = Setup(
            path,
            settings,
            Path(folder),
            None if sizes.changes else feeds,
            model.name.endswith("int8"),
        )
        runs = {name: RUNTIMES[name].open(setup) for name in NAMES}
        checks.require_response(runs["ORT"], feeds, inputs(sizes._replace(seed=1)))
        expected = runs["ORT"](feeds)
        outputs = {name: runs[name](feeds) for name in NAMES}
        if not is_quantized:  # The tests hold those to ORT's own distance from the float model.
            checks.require_matches(outputs, expected, settings.precision)
        if settings.isa != "best":
            del runs["ORT"]  # It has no such limit.
        if sizes.changes:
            row = _with_new_lengths(runs, lambda n: inputs(sizes._replace(sequence=n)), rounds)
        else:
            row = take_turns(runs, feeds, rounds, Pace())
    has_roofline = settings.precision == "f32" and settings.isa == "best"
    has_roofline &= not sizes.changes and not is_quantized
    least = roofline.least_ms(path, feeds, settings.threads) if has_roofline else math.nan
    return with_ratios(row) | {
        "roofline": least / row["Tenon"],
        "error": checks.difference(outputs["Tenon"], expected),
    }


def with_ratios(times: dict[str, float]) -> dict[str, float]:
    row = dict.fromkeys(NAMES, math.nan) | times
    best = min(time for name, time in times.items() if name != "Tenon")
    peers = {"vs ORT": row["ORT"], "vs OpenVINO": row["OpenVINO"], "vs best": best}
    return row | {column: time / row["Tenon"] for column, time in peers.items()}


def take_turns(runs: dict[str, Run], feeds: Feeds, rounds: int, pace: Pace) -> dict[str, float]:
    """Each one's median, in ms."""
    names = [*runs]
    times: dict[str, list[float]] = {name: [] for name in names}
    for index in range(rounds):
        first = index % len(names)
        for name in names[first:] + names[:first]:
            times[name] += _take_turn(runs[name], feeds, pace)
    return {name: median(times[name]) * 1000 for name in names}


def _take_turn(run: Run, feeds: Feeds, pace: Pace) -> list[float]:
    time.sleep(pace.pause)
    run(feeds)  # Wakes the workers and refills the caches.
    times: list[float] = []
    while sum(times) < pace.turn or len(times) < 2:
        times.append(_time(run, feeds))
    return times


def _time(run: Run, feeds: Feeds) -> float:
    start = time.perf_counter()
    run(feeds)
    return time.perf_counter() - start


def _with_new_lengths(
    runs: dict[str, Run], inputs: Callable[[int], Feeds], rounds: int
) -> dict[str, float]:
    """Each one's geometric mean in ms, over lengths that are spread evenly by their logarithm."""
    lengths = np.unique(np.geomspace(7, 512, 6 * rounds).round().astype(int))
    logs: dict[str, list[float]] = {name: [] for name in runs}
    turns = np.array_split(np.random.default_rng(0).permutation(lengths), rounds)
    for turn, name in itertools.product(turns, runs):
        time.sleep(Pace().pause)
        runs[name](inputs(6))
        logs[name] += [math.log(_time(runs[name], each)) for each in [*map(inputs, turn)]]
    return {name: math.exp(np.mean(logs[name])) * 1000 for name in runs}


def report(rows: dict[str, dict[str, float]]) -> None:
    ratios = ["vs ORT", "vs OpenVINO", "vs best"]
    formats = dict.fromkeys(NAMES, "{:.2f}") | dict.fromkeys(ratios, "{:.2f}x")
    formats |= {"roofline": "{:.0%}", "error": "{:.0e}"}
    print_table("Median latency in ms. Above 1x, Tenon is faster.", rows, formats, ratios)
