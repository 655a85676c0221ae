"""Steady-state latency, with the runtimes taking turns in one process."""

import tempfile
import time
from pathlib import Path
from statistics import median

from bench import checks
from bench.checks import Run
from bench.models import Feeds, Model
from bench.runtimes import RUNTIMES, Settings, Setup
from bench.table import print_table

NAMES = ["Tenon", "ORT", "OpenVINO"]
# Idle workers spin for a while, and must not do so in the next runtime's turn.
PAUSE_SECONDS = 0.15
TURN_SECONDS = 0.25


def measure(
    model: Model, settings: Settings, batch: int, sequence: int, rounds: int
) -> dict[str, float]:
    feeds = model.inputs(batch, sequence)
    with tempfile.TemporaryDirectory(dir=model.fetch().parent) as folder:
        setup = Setup(model.fetch(), settings, Path(folder), fixed_to=feeds)
        runs = {name: RUNTIMES[name].open(setup) for name in NAMES}
        checks.require_response(runs["ORT"], feeds, model.inputs(batch, sequence, seed=1))
        expected = runs["ORT"](feeds)
        errors = {
            name: checks.require_match(name, runs[name](feeds), expected, settings.precision)
            for name in NAMES
        }

        times: dict[str, list[float]] = {name: [] for name in NAMES}
        for index in range(rounds):
            first = index % len(NAMES)
            for name in NAMES[first:] + NAMES[:first]:
                times[name] += _take_turn(runs[name], feeds)
    row = {name: median(times[name]) * 1000 for name in NAMES}
    return row | {
        "vs ORT": row["ORT"] / row["Tenon"],
        "vs OpenVINO": row["OpenVINO"] / row["Tenon"],
        "vs best": min(row["ORT"], row["OpenVINO"]) / row["Tenon"],
        "error": errors["Tenon"],
    }


def _take_turn(run: Run, feeds: Feeds) -> list[float]:
    time.sleep(PAUSE_SECONDS)
    run(feeds)  # Wakes the workers and refills the caches.
    times: list[float] = []
    while sum(times) < TURN_SECONDS or len(times) < 2:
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
