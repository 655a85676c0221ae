"""Steady-state latency, with the runtimes taking turns in one process."""

import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from bench import checks
from bench.checks import Run
from bench.models import Feeds, Model
from bench.runtimes import RUNTIMES, Settings, Setup
from bench.table import print_table

NAMES = ["Tenon", "ORT", "OpenVINO"]


@dataclass(frozen=True)
class Pace:
    """In seconds. Idle workers spin for a while, and must not do so in the next runtime's turn."""

    pause: float = 0.15
    turn: float = 0.25


def measure(
    model: Model, settings: Settings, batch: int, sequence: int, rounds: int
) -> dict[str, float]:
    feeds = model.inputs(batch, sequence)
    with tempfile.TemporaryDirectory(dir=model.fetch().parent) as folder:
        setup = Setup(model.fetch(), settings, Path(folder), fixed_to=feeds)
        runs = {name: RUNTIMES[name].open(setup) for name in NAMES}
        checks.require_response(runs["ORT"], feeds, model.inputs(batch, sequence, seed=1))
        expected = runs["ORT"](feeds)
        outputs = {name: runs[name](feeds) for name in NAMES}
        checks.require_matches(outputs, expected, settings.precision)
        row = take_turns(runs, feeds, rounds, Pace())
    return row | {
        "vs ORT": row["ORT"] / row["Tenon"],
        "vs OpenVINO": row["OpenVINO"] / row["Tenon"],
        "vs best": min(row["ORT"], row["OpenVINO"]) / row["Tenon"],
        "error": checks.difference(outputs["Tenon"], expected),
    }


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
        start = time.perf_counter()
        run(feeds)
        times.append(time.perf_counter() - start)
    return times


def report(rows: dict[str, dict[str, float]]) -> None:
    ratios = ["vs ORT", "vs OpenVINO", "vs best"]
    formats = (
        dict.fromkeys(NAMES, "{:.2f}") | dict.fromkeys(ratios, "{:.2f}x") | {"error": "{:.0e}"}
    )
    print_table("Median latency in ms. Above 1x, Tenon is faster.", rows, formats, ratios)
