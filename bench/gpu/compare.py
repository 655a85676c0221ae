"""Latency on one Vulkan device, with the runtimes taking turns."""

import json
import math
import multiprocessing
import subprocess
import sys
import tempfile
import warnings
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from statistics import median

import numpy as np
import torch

from bench import checks
from bench.gpu import networks, runtimes
from bench.gpu.runtimes import PEERS, RUNTIMES, Array, Setup
from bench.table import print_table


def export(name: str, folder: Path) -> Array:
    """Saves the network and an input, and gives PyTorch's answer on the processor."""
    network, x = networks.build(name), networks.example(name)
    checks.require_response(
        lambda feeds: [network(torch.from_numpy(feeds["x"])).numpy()],
        {"x": x.numpy()},
        {"x": networks.example(name, seed=1).numpy()},
    )
    np.save(folder / "x.npy", x.numpy())
    torch.save(network, folder / "model.pt")
    with warnings.catch_warnings(action="ignore"):
        names = {"input_names": ["x"], "output_names": ["y"]}
        torch.onnx.export(
            network, (x,), folder / "model.onnx", dynamo=False, opset_version=17, **names
        )
    return np.asarray(network(x))


def measure(name: str, tenon: Path, precision: str, rounds: int) -> dict[str, float]:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        expected = export(name, folder)
        setup = Setup(tenon, folder, precision == "f16")
        workers, errors = {}, {}
        for runtime in RUNTIMES:
            worker = stack.enter_context(
                ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
            )
            try:
                output = worker.submit(runtimes.open_here, runtime, setup).result()
                errors[runtime] = checks.require_match(runtime, [output], [expected], precision)
                workers[runtime] = worker
            except Exception as error:
                if runtime == "Tenon":
                    raise
                print(f"{name} is not timed on {runtime}: {error}", file=sys.stderr)
        times: dict[str, list[float]] = {runtime: [] for runtime in workers}
        for _ in range(rounds):
            for runtime, worker in workers.items():
                times[runtime].append(worker.submit(runtimes.take_turn_here).result())

    row = {runtime: median(times.get(runtime, [math.nan])) for runtime in RUNTIMES}
    best = min((row[peer] for peer in PEERS if peer in workers), default=math.nan)
    ratios = {"vs best peer": best / row["Tenon"], "vs CUDA": row["CUDA"] / row["Tenon"]}
    return row | ratios | {"error": errors["Tenon"]}


def compare(tenon: Path, names: list[str], precision: str, rounds: int) -> None:
    providers = json.loads(subprocess.check_output([tenon, "providers", "--json"]))
    (vulkan,) = (each for each in providers if each["name"] == "vulkan")
    if vulkan["error"]:
        raise checks.RefusedError(vulkan["error"])
    print(f"Tenon {vulkan['version']}, PyTorch {torch.__version__}; {'; '.join(vulkan['devices'])}")
    print(f"{precision}, batch 1, sequence 128", flush=True)
    rows = {name: measure(name, tenon, precision, rounds) for name in names}
    ratios = ["vs best peer", "vs CUDA"]
    formats = dict.fromkeys(RUNTIMES, "{:.2f}") | dict.fromkeys(ratios, "{:.2f}x")
    title = "Median latency in ms. Above 1x, Tenon is faster."
    print_table(title, rows, formats | {"error": "{:.0e}"}, ratios)
