"""Tenon against ONNX Runtime alone: on each operator, and on models as people download them."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from bench import checks, operators, steady
from bench.hub import HUB_MODELS
from bench.models import FOLDER, Feeds
from bench.runtimes import RUNTIMES, Settings, Setup
from bench.table import print_table


def _compare(
    model: Path, feeds: Feeds, settings: Settings, rounds: int, pace: steady.Pace
) -> dict[str, float]:
    FOLDER.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=FOLDER) as folder:
        runs = {
            name: RUNTIMES[name].open(Setup(model, settings, Path(folder)))
            for name in ["Tenon", "ORT"]
        }
        error = checks.difference(runs["Tenon"](feeds), runs["ORT"](feeds))
        row = steady.take_turns(runs, feeds, rounds, pace)
    return row | {"vs ORT": row["ORT"] / row["Tenon"], "error": error}


def hub(names: Sequence[str], settings: Settings, rounds: int) -> None:
    models = [HUB_MODELS[name] for name in names or HUB_MODELS]
    rows = {
        model.name: _compare(model.fetch(), model.inputs(), settings, rounds, steady.Pace())
        for model in models
    }
    formats = {"Tenon": "{:.2f}", "ORT": "{:.2f}", "vs ORT": "{:.2f}x", "error": "{:.0e}"}
    print_table("Median latency in ms. Above 1x, Tenon is faster.", rows, formats, ["vs ORT"])


def each_operator(prefixes: Sequence[str], settings: Settings, rounds: int) -> None:
    rows: dict[str, dict[str, float]] = {}
    with tempfile.NamedTemporaryFile() as file:
        for size in operators.SIZES:
            for case in operators.cases(size, lambda text: text.startswith(tuple(prefixes) or "")):
                Path(file.name).write_bytes(case.model)
                pace = steady.Pace(pause=0.04 if size == "large" else 0, turn=0.01)
                row = _compare(Path(file.name), case.feeds, settings, rounds, pace)
                if row["error"] > checks.TOLERANCE:
                    raise checks.RefusedError(f"{case.name} differs by {row['error']:.2g}")
                rows.setdefault(case.name, {}).update(
                    {f"{size} us": row["Tenon"] * 1000, size: row["vs ORT"]}
                )
    formats = {
        column: text
        for size in operators.SIZES
        for column, text in [(f"{size} us", "{:.1f}"), (size, "{:.2f}x")]
    }
    worst_first = dict(
        sorted(rows.items(), key=lambda row: min(row[1][s] for s in operators.SIZES))
    )
    print_table(
        "Tenon's median latency, and ORT's over it.", worst_first, formats, [*operators.SIZES]
    )
