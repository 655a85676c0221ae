"""What a call costs beside its arithmetic, and what two callers of one session get."""

import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnx.parser

from bench import steady
from bench.checks import Run
from bench.models import MODELS, Feeds
from bench.runtimes import RUNTIMES, Settings, Setup
from bench.table import print_table

CALLS = 1000


def _chain_us(length: int, settings: Settings, folder: Path, rounds: int) -> dict[str, float]:
    nodes = " ".join(f"v{i + 1} = {['Add', 'Mul'][i % 2]}(v{i}, v0)" for i in range(length))
    text = f'<ir_version: 8, opset_import: ["": 17]> g (float[16] v0) => (float[16] v{length})'
    path = folder / f"{length}.onnx"
    onnx.save(onnx.parser.parse_model(f"{text} {{ {nodes} }}"), path)

    def repeated(run: Run) -> Run:
        def run_often(feeds: Feeds) -> Sequence[np.ndarray]:
            for _ in range(CALLS - 1):
                run(feeds)
            return run(feeds)

        return run_often

    setup = Setup(path, settings, folder)
    runs = {name: repeated(RUNTIMES[name].open(setup)) for name in ["Tenon", "ORT"]}
    feeds = {"v0": np.full(16, 0.5, np.float32)}
    times = steady.take_turns(runs, feeds, rounds, steady.Pace(pause=0.05, turn=0.05))
    return {name: ms * 1000 / CALLS for name, ms in times.items()}


def _runs_per_second(run: Run, feeds: Feeds, callers: int) -> float:
    def count(end: float) -> int:
        done = 0
        while time.perf_counter() < end:
            run(feeds)
            done += 1
        return done

    start = time.perf_counter()
    with ThreadPoolExecutor(callers) as pool:
        return sum(pool.map(count, [start + 0.3] * callers)) / (time.perf_counter() - start)


def report(names: Sequence[str], settings: Settings, rounds: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        one, many = (_chain_us(length, settings, Path(folder), rounds) for length in (1, 101))
        rows = {"one node": one, "each further": {k: (many[k] - one[k]) / 100 for k in one}}
        for row in rows.values():
            row["vs ORT"] = row["ORT"] / row["Tenon"]
        formats = {"Tenon": "{:.3f}", "ORT": "{:.3f}", "vs ORT": "{:.2f}x"}
        print_table("Microseconds from Python, for nodes on 16 floats.", rows, formats, [])

        rows = {}
        for name in names or ["resnet18", "mobilenetv2", "minilm"]:
            run = RUNTIMES["Tenon"].open(Setup(MODELS[name].fetch(), settings, Path(folder)))
            feeds = MODELS[name].inputs()
            rates = [[_runs_per_second(run, feeds, n) for n in (1, 2)] for _ in range(rounds)]
            alone, together = np.median(rates, axis=0)
            rows[name] = {"one": alone, "two": together, "gain": together / alone}
        formats = {"one": "{:.0f}", "two": "{:.0f}", "gain": "{:.2f}x"}
        print_table("Runs per second of one session, by the number of callers.", rows, formats, [])
