"""Each runtime at its best settings. Inputs and outputs are in the host's memory for all."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import numpy.typing as npt

TURN_SECONDS = 0.5

Array = npt.NDArray[Any]


@dataclass(frozen=True)
class Setup:
    tenon: Path
    folder: Path
    """It has the network as model.onnx and model.pt, and its input as x.npy."""
    is_half: bool


@dataclass(frozen=True)
class Opened:
    output: Array
    take_turn: Callable[[], float]
    """Gives the median of its runs, in ms."""


def _timed(run: Callable[[], Array]) -> Opened:
    def take_turn() -> float:
        run()
        times: list[float] = []
        while sum(times) < TURN_SECONDS or len(times) < 3:
            start = time.perf_counter()
            run()
            times.append(time.perf_counter() - start)
        return median(times) * 1000

    run()
    return Opened(np.array(run()), take_turn)


def open_tenon(setup: Setup) -> Opened:
    def command(name: str, *flags: str) -> str:
        words = [str(setup.tenon), name, "model.onnx", "-i", "x=x.npy", "-p", "vulkan"]
        words += ["--no-fallback", "--precision", "f16" if setup.is_half else "f32", *flags]
        environment = os.environ | {"TENON_CACHE_DIR": str(setup.folder / "cache")}
        return subprocess.check_output(words, cwd=setup.folder, env=environment, text=True)

    def take_turn() -> float:
        report = json.loads(command("bench", "--json", "--seconds", str(TURN_SECONDS)))
        return float(report["latency_ms"]["p50"])

    command("run", "-o", "tenon")
    return Opened(np.load(setup.folder / "tenon/y.npy"), take_turn)


def open_webgpu(setup: Setup, *, captures: bool = False) -> Opened:
    import onnxruntime
    import onnxruntime_ep_webgpu as webgpu

    model: Path | bytes = setup.folder / "model.onnx"
    if setup.is_half:
        from onnxruntime.transformers.float16 import convert_float_to_float16

        model = convert_float_to_float16(str(model), keep_io_types=True).SerializeToString()
    os.environ["ORT_WEBGPU_EP_ALLOW_SOFTWARE_ADAPTER"] = "1"
    onnxruntime.register_execution_provider_library("webgpu", webgpu.get_library_path())
    devices = [d for d in onnxruntime.get_ep_devices() if d.ep_name == webgpu.get_ep_name()]
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    settings = {"validationMode": "disabled", "enableGraphCapture": str(int(captures))}
    settings |= {"enableRobustness": "0", "enableInt64": "1", "powerPreference": "high-performance"}
    options.add_provider_for_devices(devices[:1], settings)
    session = onnxruntime.InferenceSession(model, options)
    if session.get_providers()[0] != webgpu.get_ep_name():
        raise RuntimeError("it fell back to the processor")
    x = np.load(setup.folder / "x.npy")
    if not captures:
        return _timed(lambda: session.run(None, {"x": x})[0])

    # A captured graph is replayed on the same buffers of the device.
    y = np.empty(session.get_outputs()[0].shape, np.float32)
    on_host = [onnxruntime.OrtValue.ortvalue_from_numpy(array) for array in (x, y)]
    on_device = [
        session.create_ortvalue_from_shape_and_type(a.shape, a.dtype, "webgpu") for a in (x, y)
    ]
    binding = session.io_binding()
    binding.bind_ortvalue_input("x", on_device[0])
    binding.bind_ortvalue_output("y", on_device[1])

    def run() -> Array:
        onnxruntime.copy_tensors(on_host[:1], on_device[:1])
        session.run_with_iobinding(binding)
        onnxruntime.copy_tensors(on_device[1:], on_host[1:])
        return y

    return _timed(run)


def open_ncnn(setup: Setup) -> Opened:
    import ncnn
    import pnnx

    x = np.load(setup.folder / "x.npy")
    shape = f"{list(x.shape)}{'i64' if x.dtype == np.int64 else ''}".replace(" ", "")
    convert = [pnnx.EXEC_PATH, "model.onnx", f"inputshape={shape}", "fp16=0"]
    subprocess.run(convert, cwd=setup.folder, check=True, capture_output=True)
    if ncnn.get_gpu_count() == 0:
        raise RuntimeError("it finds no device")
    net = ncnn.Net()
    net.opt.use_vulkan_compute = True
    net.opt.use_fp16_packed = net.opt.use_fp16_storage = net.opt.use_fp16_arithmetic = setup.is_half
    net.load_param(str(setup.folder / "model.ncnn.param"))
    net.load_model(str(setup.folder / "model.ncnn.bin"))
    unbatched = x[0].astype(np.int32) if x.dtype == np.int64 else x[0]

    def run() -> Array:
        with net.create_extractor() as extractor:
            extractor.input("in0", ncnn.Mat(unbatched))
            return np.array(extractor.extract("out0")[1])[None]

    return _timed(run)


def open_cuda(setup: Setup) -> Opened:
    import torch

    if not torch.cuda.is_available():
        raise RuntimeError("there is no CUDA device")
    torch.backends.cudnn.benchmark = True
    torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = False
    dtype = torch.float16 if setup.is_half else torch.float32
    network = torch.load(setup.folder / "model.pt", "cuda", weights_only=False).to(dtype)
    on_host = torch.from_numpy(np.load(setup.folder / "x.npy")).pin_memory()
    x = on_host.to("cuda", dtype if on_host.is_floating_point() else None)
    with torch.cuda.stream(torch.cuda.Stream()):
        for _ in range(5):
            network(x)
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        y = network(x).float()

    def run() -> Array:
        x.copy_(on_host, non_blocking=True)
        graph.replay()
        return np.asarray(y.cpu())

    return _timed(run)


PEERS: dict[str, Callable[[Setup], Opened]] = {
    "ORT WebGPU": open_webgpu,
    "ORT captured": lambda setup: open_webgpu(setup, captures=True),
    "ncnn": open_ncnn,
}
RUNTIMES = {"Tenon": open_tenon, **PEERS, "CUDA": open_cuda}

# Each runtime has a process of its own, so that one which crashes takes no other with it.
_opened: list[Opened] = []


def open_here(name: str, setup: Setup) -> Array:
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # Some print, and the tables go there.
    _opened.append(RUNTIMES[name](setup))
    return _opened[0].output


def take_turn_here() -> float:
    return _opened[0].take_turn()
