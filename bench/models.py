"""The benchmark's pretrained models, and inputs for them."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
import numpy.typing as npt

FOLDER = Path(__file__).resolve().parent.parent / "build/models"
IMAGE_INPUT = "image"
TEXT_INPUTS = ("input_ids", "attention_mask", "token_type_ids")

Feeds = dict[str, npt.NDArray[Any]]
Exporter = Literal["torchscript", "dynamo"]


class Sizes(NamedTuple):
    batch: int = 1
    sequence: int = 128
    image: tuple[int, ...] = (224, 224)
    changes: bool = False
    """Whether the sequence differs from call to call."""
    seed: int = 0


def prepared(script: str, name: str, exporter: str, path: Path) -> Path:
    """Makes it on first use, in a process of its own, so that PyTorch meets no measurement."""
    if not path.exists():
        print(f"Preparing {name}", file=sys.stderr)
        command = [sys.executable, "-m", script, name, exporter, str(path)]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        if result.returncode != 0:
            raise RuntimeError(f"cannot prepare {name}:\n{result.stderr}")
    return path


@contextmanager
def appearing(path: Path) -> Iterator[Path]:
    """Where to write `path`, whose folder appears only once it is complete."""
    partial = path.parent.with_name(path.parent.name + ".partial")
    partial.mkdir(parents=True, exist_ok=True)
    yield partial / path.name
    partial.rename(path.parent)


@dataclass(frozen=True)
class Model:
    name: str
    repository: str
    """On the Hugging Face hub."""
    source: Literal["timm", "transformers", "transformers-image", "onnx"]

    def fetch(self, exporter: Exporter = "torchscript") -> Path:
        """The .onnx file, downloaded or exported on first use."""
        path = FOLDER / f"{self.name}-{'hub' if self.source == 'onnx' else exporter}/model.onnx"
        return prepared("bench.export", self.name, exporter, path)

    def for_any_image(self) -> Path:
        """The same file, with its height and width left open."""
        import onnx

        path = FOLDER / f"{self.name}-any-image/model.onnx"
        if not path.exists():
            model = onnx.load(self.fetch())
            height, width = model.graph.input[0].type.tensor_type.shape.dim[2:]
            height.dim_param, width.dim_param = "height", "width"
            with appearing(path) as partial:
                onnx.save(model, partial)
        return path

    def allows(self, sizes: Sizes) -> bool:
        if self.source in ("onnx", "transformers"):
            return sizes.image == Sizes().image
        is_usual = sizes.image == Sizes().image
        return not sizes.changes and (is_usual or self.source == "timm")

    def inputs(self, batch: int = 1, sequence: int = 128, seed: int = 0) -> Feeds:
        return self.feeds(Sizes(batch, sequence, seed=seed))

    def feeds(self, sizes: Sizes) -> Feeds:
        batch, sequence, image, _, seed = sizes
        random = np.random.default_rng(seed)
        if self.source in ("timm", "transformers-image"):
            return {IMAGE_INPUT: random.standard_normal((batch, 3, *image), dtype=np.float32)}
        ids = random.integers(1000, 30000, (batch, sequence))
        # The first text fills the sequence, and the others are padded.
        lengths = np.r_[sequence, random.integers(1, sequence + 1, batch - 1)]
        mask = (np.arange(sequence) < lengths[:, None]).astype(np.int64)
        return dict(zip(TEXT_INPUTS, (ids * mask, mask, np.zeros_like(ids)), strict=True))


MODELS = {
    model.name: model
    for model in [
        Model("resnet50", "timm/resnet50.a1_in1k", "timm"),
        Model("resnet18", "timm/resnet18.a1_in1k", "timm"),
        Model("mobilenetv2", "timm/mobilenetv2_100.ra_in1k", "timm"),
        Model("efficientnet-b0", "timm/efficientnet_b0.ra_in1k", "timm"),
        Model("minilm", "Xenova/all-MiniLM-L6-v2", "onnx"),
        Model("bert-base", "google-bert/bert-base-uncased", "transformers"),
    ]
}
# Other architectures, to show whether the speed is general.
FURTHER_MODELS = {
    model.name: model
    for model in [
        Model("convnext-tiny", "timm/convnext_tiny.fb_in1k", "timm"),
        Model("densenet121", "timm/densenet121.ra_in1k", "timm"),
        Model("mobilenetv3", "timm/mobilenetv3_large_100.ra_in1k", "timm"),
        Model("inception-v3", "timm/inception_v3.tv_in1k", "timm"),
    ]
}
# The steady state and the tests run these too.
ALL_MODELS = MODELS | {
    "vit-b16": Model("vit-b16", "google/vit-base-patch16-224", "transformers-image")
}
