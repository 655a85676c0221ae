"""Tenon's own steady speed, and the same through ONNX Runtime."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import tenon.onnxruntime

from bench import checks, steady
from bench.models import FOLDER, Sizes
from bench.runtimes import RUNTIMES, Settings, Setup
from bench.suites import SUITES
from bench.table import print_table


def _measure(name: str, settings: Settings, rounds: int) -> dict[str, float]:
    path, feeds = SUITES["steady"][name].fetch(), SUITES["steady"][name].feeds(Sizes())
    with tempfile.TemporaryDirectory(dir=FOLDER) as folder:
        own = RUNTIMES["Tenon"].open(Setup(path, settings, Path(folder)))
        host = tenon.onnxruntime.session(
            path,
            settings.provider,
            threads=settings.threads,
            precision=settings.precision,
            cache_dir=folder,
        )
        checks.require_match("the bridge", host.run(None, feeds), own(feeds), settings.precision)
        runs: dict[str, checks.Run] = {"Tenon": own, "bridge": lambda given: host.run(None, given)}
        row = steady.take_turns(runs, feeds, rounds, steady.Pace(pause=0.01, turn=0.1))
    return row | {"ratio": row["bridge"] / row["Tenon"]}


def report(names: Sequence[str], settings: Settings, rounds: int) -> None:
    rows = {
        name: _measure(name, settings, rounds) for name in names or ["resnet50", "minilm", "gpt2"]
    }
    formats = {"Tenon": "{:.2f}", "bridge": "{:.2f}", "ratio": "{:.3f}"}
    print_table("Median latency in ms.", rows, formats, ["ratio"])
