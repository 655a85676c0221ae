"""Each runtime's distance from the same model in float64, on real inputs."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
import tenon
from onnx import TensorProto, numpy_helper

from bench import checks
from bench.hub import HUB_MODELS
from bench.models import FOLDER, TEXT_INPUTS, Feeds, Sizes
from bench.runtimes import RUNTIMES, Settings, Setup
from bench.suites import SUITES
from bench.table import print_table

TEXT = (
    "A tenon is the end of a rail, cut down to fit a hole in a post. Glued and pinned, the joint"
    " has held doors, chairs and the frames of barns together for some seven thousand years."
)


def real_feeds(name: str) -> Feeds:
    """A photograph, a sentence, or Piper's speech."""
    import transformers
    from sklearn.datasets import load_sample_image

    model = SUITES["steady"][name]
    feeds = model.feeds(Sizes())
    if "image" in feeds:
        photograph = load_sample_image("china.jpg")[100:324, 100:324].transpose(2, 0, 1)
        return {"image": ((photograph[None] / 255 - 0.45) / 0.225).astype(np.float32, order="C")}
    if name == "piper":
        return feeds
    if name == "whisper-encoder":
        sound = (
            tenon.Session(HUB_MODELS["piper"].fetch())
            .run(None, HUB_MODELS["piper"].inputs())[0]
            .ravel()
        )
        resampled = np.interp(np.arange(0, sound.size, 22050 / 16000), range(sound.size), sound)
        features = transformers.WhisperFeatureExtractor()(resampled, sampling_rate=16000)
        return {"sound": np.array(features["input_features"], np.float32)}
    repository = model.repository if name == "gpt2" else "google-bert/bert-base-uncased"
    tokens = transformers.AutoTokenizer.from_pretrained(repository)(TEXT, return_tensors="np")
    if name == "gpt2":
        empty = {key: value[:, :, :0] for key, value in feeds.items() if key != "ids"}
        return empty | {"ids": tokens["input_ids"]}
    return {key: tokens[key] for key in TEXT_INPUTS}


def in_float64(path: Path) -> bytes:
    model = onnx.load(path)
    graph = model.graph
    attributes = [attribute for node in graph.node for attribute in node.attribute]
    for tensor in [*graph.initializer, *(each.t for each in attributes if each.HasField("t"))]:
        if tensor.data_type == TensorProto.FLOAT:
            values = numpy_helper.to_array(tensor).astype(np.float64)
            tensor.CopyFrom(numpy_helper.from_array(values, tensor.name))
    for attribute in attributes:
        if attribute.name in ("to", "dtype") and attribute.i == TensorProto.FLOAT:
            attribute.i = TensorProto.DOUBLE
    for value in [*graph.input, *graph.output, *graph.value_info]:
        if value.type.tensor_type.elem_type == TensorProto.FLOAT:
            value.type.tensor_type.elem_type = TensorProto.DOUBLE
    return bytes(model.SerializeToString())


def measure(name: str, settings: Settings) -> dict[str, float]:
    path, feeds = SUITES["steady"][name].fetch(), real_feeds(name)
    doubles = {k: v.astype(np.float64) if v.dtype == np.float32 else v for k, v in feeds.items()}
    exact = tenon.Session(in_float64(path), optimize=False).run(None, doubles)
    row = {}
    with tempfile.TemporaryDirectory(dir=FOLDER) as folder:
        for runtime in ["Tenon", "ORT"]:
            outputs = RUNTIMES[runtime].open(Setup(path, settings, Path(folder)))(feeds)
            row[runtime] = checks.difference([each.astype(np.float64) for each in outputs], exact)
    return row


def report(names: Sequence[str], settings: Settings, _rounds: int) -> None:
    rows = {name: measure(name, settings) for name in names or SUITES["steady"]}
    title = "The largest error against float64, relative to the largest output."
    print_table(title, rows, {"Tenon": "{:.1e}", "ORT": "{:.1e}"}, [])
