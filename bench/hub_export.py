"""Exports one of bench.hub's models: python -m bench.hub_export NAME EXPORTER PATH."""

import sys
from pathlib import Path
from typing import Any

import torch
import transformers

from bench.hub import HUB_MODELS


class Encoder(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, model: Any, *fields: str) -> None:
        super().__init__()
        self.model, self.fields = model, fields or ["last_hidden_state"]

    def forward(self, *inputs: Any) -> Any:
        result = self.model(*inputs)
        return tuple(result[field] for field in self.fields)


class Decoder(torch.nn.Module):  # type: ignore[misc]
    """Takes new ids, any encoder's result, and each layer's keys and values."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, *inputs: Any) -> Any:
        ids, *past = inputs
        encoded = past.pop(0) if self.model.config.is_encoder_decoder else None
        cache = transformers.DynamicCache(list(zip(past[::2], past[1::2], strict=True)))
        if encoded is None:
            result = self.model(input_ids=ids, past_key_values=cache)
        else:
            both = transformers.EncoderDecoderCache(cache, transformers.DynamicCache())
            result = self.model(
                decoder_input_ids=ids, encoder_outputs=(encoded,), past_key_values=both
            )
        return result.logits, *(
            part for layer in cache.layers for part in (layer.keys, layer.values)
        )


def module_of(name: str) -> Any:
    kinds = {
        "detr": "AutoModelForObjectDetection",
        "gpt2": "AutoModelForCausalLM",
        "t5": "AutoModelForSeq2SeqLM",
        "whisper": "AutoModelForSpeechSeq2Seq",
    }
    kind = getattr(transformers, kinds.get(name.split("-")[0], "AutoModel"))
    model = kind.from_pretrained(HUB_MODELS[name].repository, attn_implementation="eager")
    if name == "gpt2" or name.endswith("decoder"):
        return Decoder(model)
    return (
        Encoder(model, "logits", "pred_boxes")
        if name == "detr"
        else Encoder(model.get_encoder() if name.endswith("encoder") else model)
    )


def main(name: str, exporter: str, destination: str) -> None:
    example = HUB_MODELS[name].inputs()
    if "past_0" in example:
        example["ids"] = example["ids"].repeat(3, axis=1)  # A size of 1 would be taken as fixed.
    axes = {
        key: {1: "new"} if key == "ids" else {2: "past"} if key.startswith("past") else {}
        for key in example
    }
    settings = (
        {"dynamo": True, "opset_version": 18, "dynamic_shapes": (tuple(axes.values()),)}
        if exporter == "dynamo"
        else {"dynamo": False, "opset_version": 17, "dynamic_axes": axes}
    )
    # The folder appears only once it is complete.
    path = Path(destination)
    partial = path.parent.with_name(path.parent.name + ".partial")
    partial.mkdir(parents=True, exist_ok=True)
    arguments = tuple(map(torch.from_numpy, example.values()))
    torch.onnx.export(
        module_of(name).eval(), arguments, partial / path.name, input_names=[*example], **settings
    )
    partial.rename(path.parent)


if __name__ == "__main__":
    main(*sys.argv[1:])
