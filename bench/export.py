"""Downloads or exports one model: python -m bench.export NAME EXPORTER PATH."""

import shutil
import sys
from pathlib import Path
from typing import Any

import huggingface_hub
import timm
import torch
import transformers

from bench.models import ALL_MODELS, FURTHER_MODELS, Model, appearing


class LastHiddenState(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, encoder: Any) -> None:
        super().__init__()
        self.encoder = encoder

    def forward(self, input_ids: Any, attention_mask: Any, token_type_ids: Any) -> Any:
        return self.encoder(input_ids, attention_mask, token_type_ids).last_hidden_state


class Logits(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, classifier: Any) -> None:
        super().__init__()
        self.classifier = classifier

    def forward(self, image: Any) -> Any:
        return self.classifier(image).logits


def export(model: Model, exporter: str, path: Path) -> None:
    if model.source == "onnx":
        shutil.copyfile(huggingface_hub.hf_hub_download(model.repository, "onnx/model.onnx"), path)
        return
    if model.source == "timm":
        module = timm.create_model(f"hf-hub:{model.repository}", pretrained=True)
        axes = {0: "batch"}
    elif model.source == "transformers-image":
        module = Logits(
            transformers.AutoModelForImageClassification.from_pretrained(model.repository)
        )
        axes = {0: "batch"}
    else:
        module = LastHiddenState(transformers.AutoModel.from_pretrained(model.repository))
        axes = {0: "batch", 1: "sequence"}
    example = model.inputs(batch=3, sequence=16)
    settings = (
        {"dynamo": True, "opset_version": 18, "dynamic_shapes": [axes] * len(example)}
        if exporter == "dynamo"
        else {
            "dynamo": False,
            "opset_version": 17,
            "dynamic_axes": dict.fromkeys([*example, "output"], axes),
        }
    )
    arguments = tuple(map(torch.from_numpy, example.values()))
    torch.onnx.export(
        module.eval(), arguments, path, input_names=[*example], output_names=["output"], **settings
    )


def main(name: str, exporter: str, destination: str) -> None:
    with appearing(Path(destination)) as path:
        export((ALL_MODELS | FURTHER_MODELS)[name], exporter, path)


if __name__ == "__main__":
    main(*sys.argv[1:])
