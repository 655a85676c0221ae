"""Each runtime at its best settings. A runtime is imported only when it is opened."""

import importlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from bench.checks import Run
from bench.models import Feeds


@dataclass(frozen=True)
class Settings:
    threads: int
    provider: str
    precision: Literal["f32", "bf16"]
    """For Tenon and OpenVINO. ONNX Runtime has only float32."""
    isa: str = "best"


@dataclass(frozen=True)
class Setup:
    model: Path
    settings: Settings
    folder: Path
    """For whatever the runtime keeps from one start to the next."""
    fixed_to: Feeds | None = None
    """The only shapes that will be run, which lets the peers specialise."""
    allows_int8: bool = False


def open_tenon(setup: Setup) -> Run:
    import tenon

    session = tenon.Session(
        setup.model,
        providers=[*dict.fromkeys([setup.settings.provider, "cpu"])],
        threads=setup.settings.threads,
        precision=setup.settings.precision,
        cache_dir=setup.folder,
        options={"cpu.isa": setup.settings.isa},
        # Only this provider gains from it, as OpenVINO itself does.
        shapes={name: array.shape for name, array in setup.fixed_to.items()}
        if setup.fixed_to and setup.settings.provider == "openvino"
        else (),
    )
    return lambda feeds: session.run(None, feeds)


def _onnxruntime_options(setup: Setup) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = setup.settings.threads
    options.log_severity_level = 3
    return options


def _onnxruntime_session(model: Path, options: Any) -> Any:
    import onnxruntime

    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def open_onnxruntime(setup: Setup) -> Run:
    options = _onnxruntime_options(setup)
    if setup.fixed_to:
        for value in _onnxruntime_session(setup.model, options).get_inputs():
            for dim, size in zip(value.shape, setup.fixed_to[value.name].shape, strict=True):
                if isinstance(dim, str):
                    options.add_free_dimension_override_by_name(dim, size)
    session = _onnxruntime_session(setup.model, options)
    return lambda feeds: session.run(None, feeds)


def open_prepared_onnxruntime(setup: Setup) -> Run:
    """Its quickest start: a model saved optimised and prepacked, loaded with optimisation off."""
    import onnxruntime

    prepared = setup.folder / "prepared.onnx"
    if not prepared.exists():
        saving = _onnxruntime_options(setup)
        saving.optimized_model_filepath = str(prepared)
        for key, value in {
            "optimized_model_external_initializers_file_name": "prepared.data",
            "save_external_prepacked_constant_initializers": "1",
        }.items():
            saving.add_session_config_entry(f"session.{key}", value)
        _onnxruntime_session(setup.model, saving)
    options = _onnxruntime_options(setup)
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = _onnxruntime_session(prepared, options)
    return lambda feeds: session.run(None, feeds)


def open_openvino(setup: Setup, *, caches: bool = False) -> Run:
    import openvino

    core = openvino.Core()
    config = {
        "INFERENCE_NUM_THREADS": str(setup.settings.threads),
        "INFERENCE_PRECISION_HINT": setup.settings.precision,  # Or it picks bf16 where it can.
        "PERFORMANCE_HINT": "LATENCY",
        # Pinning would also confine the calling thread, and with it the other runtimes.
        "ENABLE_CPU_PINNING": "NO",
        # It would quantise the activations of 4-bit products, whatever the model allows.
        **({} if setup.allows_int8 else {"DYNAMIC_QUANTIZATION_GROUP_SIZE": "0"}),
    } | ({"CACHE_DIR": str(setup.folder)} if caches else {})
    model = setup.model
    if setup.fixed_to:
        read = core.read_model(model)
        read.reshape({name: list(array.shape) for name, array in setup.fixed_to.items()})
        model = read
    request = core.compile_model(model, "CPU", config).create_infer_request()
    return lambda feeds: request.infer(feeds, share_inputs=True, share_outputs=True).to_tuple()


@dataclass(frozen=True)
class Runtime:
    module: str
    open: Callable[[Setup], Run]
    starts_empty: bool = False
    """Whether each start gets a new folder."""

    def version(self) -> str:
        return str(importlib.import_module(self.module).__version__).split("-")[0]


RUNTIMES = {
    "Tenon": Runtime("tenon", open_tenon),
    "Tenon cold": Runtime("tenon", open_tenon, starts_empty=True),
    "ORT": Runtime("onnxruntime", open_onnxruntime),
    "ORT prepared": Runtime("onnxruntime", open_prepared_onnxruntime),
    "OpenVINO": Runtime("openvino", open_openvino),
    "OpenVINO cached": Runtime("openvino", lambda setup: open_openvino(setup, caches=True)),
}
