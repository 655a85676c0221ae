"""The time from creating a session to its first result, and its memory, in fresh processes."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import asdict
from pathlib import Path
from statistics import median

import numpy as np
import tenon

from bench import checks
from bench.models import Model
from bench.runtimes import RUNTIMES, Settings
from bench.start_once import private_megabytes
from bench.table import print_table


def measure(model: Model, settings: Settings, rounds: int) -> dict[str, float]:
    results: dict[str, list[dict[str, float]]] = {name: [] for name in RUNTIMES}
    # Beside the model, since the temporary folder may be in memory.
    with tempfile.TemporaryDirectory(dir=model.fetch().parent) as root:
        folders = {name: Path(root, name) for name in RUNTIMES}
        for name in RUNTIMES:  # Fills each runtime's cache, and the page cache.
            _start(name, model, settings, folders[name])
        outputs = {name: [*np.load(folders[name] / "outputs.npz").values()] for name in RUNTIMES}
        checks.require_matches(outputs, outputs["ORT"], settings.precision)
        for _ in range(rounds):
            for name in RUNTIMES:
                results[name].append(_start(name, model, settings, folders[name]))
        peak = _start("Tenon cold", model, settings, folders["Tenon cold"], watch=True)["peak"]
        command = median(_time_command(model, settings, folders["Tenon"]) for _ in range(rounds))

    def typical(name: str, figure: str) -> float:
        return median(result[figure] for result in results[name])

    row = {name: typical(name, "first") for name in RUNTIMES}
    row |= {f"{name} MB": typical(name, "private") for name in RUNTIMES}
    return row | {
        "warm vs ORT": row["ORT"] / row["Tenon"],
        "warm vs prepared": row["ORT prepared"] / row["Tenon"],
        "warm vs OV cached": row["OpenVINO cached"] / row["Tenon"],
        "cold vs ORT": row["ORT"] / row["Tenon cold"],
        "warm overhead": typical("Tenon", "excess"),
        "import": typical("Tenon", "import"),
        "tenon run": command,
        "cold peak MB": peak,
        "file MB": model.fetch().stat().st_size / 1e6,
    }


def _start(
    name: str, model: Model, settings: Settings, folder: Path, *, watch: bool = False
) -> dict[str, float]:
    """With `watch`, also samples the peak of private memory, which disturbs the times."""
    if RUNTIMES[name].starts_empty:
        shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(exist_ok=True)
    os.sync()  # So that no start pays for the writes of the one before.
    command = [sys.executable, "-m", "bench.start_once", name, model.name]
    command += [json.dumps(asdict(settings)), str(folder)]
    # NumPy's own workers spin for a tenth of a second after its import, and would take a core.
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    with subprocess.Popen([*map(str, command)], stdout=subprocess.PIPE, env=environment) as process:
        peak = 0.0
        while watch and process.poll() is None:
            peak = max(peak, private_megabytes(process.pid))
        output, _ = process.communicate()
    if process.returncode != 0:
        raise checks.RefusedError(f"{name} failed to start")
    result: dict[str, float] = json.loads(output)
    return result | {"peak": peak - result["baseline"]}


def _time_command(model: Model, settings: Settings, cache: Path) -> float:
    command = [f"{tenon.__path__[0]}/bin/tenon", "run", str(model.fetch())]
    command += [f"--threads={settings.threads}", f"--cache-dir={cache}"]
    command += [f"--providers={settings.provider}", f"--precision={settings.precision}"]
    command += [f"--shape={n}={'x'.join(map(str, a.shape))}" for n, a in model.inputs().items()]
    start = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    return (time.perf_counter() - start) * 1000


def report(rows: dict[str, dict[str, float]]) -> None:
    ratios = ["warm vs ORT", "warm vs prepared", "warm vs OV cached", "cold vs ORT"]
    print_table(
        "Median ms from creating the session to the first result. Above 1x, Tenon is sooner.",
        rows,
        dict.fromkeys(RUNTIMES, "{:.1f}") | dict.fromkeys(ratios, "{:.2f}x"),
        ratios,
    )
    print_table(
        "Tenon, warm, in ms: that time less a steady run, `import tenon`, and a whole process.",
        rows,
        dict.fromkeys(["warm overhead", "import", "tenon run"], "{:.1f}"),
        [],
    )
    memory = ["file MB", *(f"{name} MB" for name in RUNTIMES), "cold peak MB"]
    print_table("Private memory added after imports.", rows, dict.fromkeys(memory, "{:.0f}"), [])
