"""One start in this fresh process: python -m bench.start_once RUNTIME MODEL SETTINGS FOLDER."""

import importlib
import json
import sys
import time
from pathlib import Path
from statistics import median

import numpy as np

from bench.models import MODELS
from bench.runtimes import RUNTIMES, Settings, Setup


def private_megabytes(process: int | str = "self") -> float:
    """0 for a process that has ended."""
    _, _, rest = Path(f"/proc/{process}/status").read_text().partition("RssAnon:")
    return int(rest.split()[0]) * 1024 / 1e6 if rest else 0


def main(runtime_name: str, model_name: str, settings: str, folder: str) -> None:
    runtime, model = RUNTIMES[runtime_name], MODELS[model_name]
    setup, feeds = (
        Setup(model.fetch(), Settings(**json.loads(settings)), Path(folder)),
        model.inputs(),
    )
    stamps = [time.perf_counter()]
    importlib.import_module(runtime.module)
    stamps.append(time.perf_counter())
    before = private_megabytes()

    stamps.append(time.perf_counter())
    run = runtime.open(setup)
    for _ in range(4):
        outputs = run(feeds)
        stamps.append(time.perf_counter())
    private = private_megabytes() - before

    imported, _, first, *later = np.diff(stamps) * 1000
    np.savez(setup.folder / "outputs.npz", *outputs)
    result = {"import": imported, "first": first, "excess": first - median(later)}
    print(json.dumps(result | {"private": private, "baseline": before}))


if __name__ == "__main__":
    main(*sys.argv[1:])
