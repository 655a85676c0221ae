"""Exports one of bench.hub's models: python -m bench.hub_export NAME EXPORTER PATH."""

import sys
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import onnx
import torch
import transformers
from onnxruntime import quantization
from onnxruntime.quantization import matmul_nbits_quantizer
from onnxruntime.transformers import float16, optimizer

from bench.hub import HUB_MODELS
from bench.models import MODELS, appearing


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


def without_gemm(model: onnx.ModelProto) -> onnx.ModelProto:
    """The quantiser knows only MatMul. GPT-2's Gemm nodes have no scale or transposition."""
    nodes = []
    for node in model.graph.node:
        if node.op_type != "Gemm":
            nodes.append(node)
            continue
        product = f"{node.name}/product"
        nodes.append(onnx.helper.make_node("MatMul", node.input[:2], [product], node.name))
        nodes.append(onnx.helper.make_node("Add", [product, node.input[2]], node.output))
    model.graph.ClearField("node")
    model.graph.node.extend(nodes)
    return model


def convert(name: str, path: Path) -> None:
    """With ONNX Runtime's tools."""
    base, variant = name.split("-")
    source = (MODELS.get(base) or HUB_MODELS[base]).fetch()
    if variant == "qdq":
        calibration = iter([MODELS[base].inputs(8, seed=1)])
        reader = SimpleNamespace(get_next=lambda: next(calibration, None))
        quantization.quantize_static(
            source, path, reader, per_channel=True, activation_type=quantization.QuantType.QUInt8
        )
    elif variant.startswith("q4"):
        quantizer = matmul_nbits_quantizer.MatMulNBitsQuantizer(
            without_gemm(onnx.load(source)),
            block_size=32,
            is_symmetric=True,
            accuracy_level=4 if variant == "q4int8" else None,
        )
        quantizer.process()
        onnx.save(quantizer.model.model, path)
    elif variant == "fp16":
        onnx.save(float16.convert_float_to_float16(onnx.load(source), keep_io_types=True), path)
    else:
        optimizer.optimize_model(str(source), num_heads=12, hidden_size=384).save_model_to_file(
            str(path)
        )


def export(name: str, exporter: str, path: Path) -> None:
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
    arguments = tuple(map(torch.from_numpy, example.values()))
    torch.onnx.export(module_of(name).eval(), arguments, path, input_names=[*example], **settings)


def main(name: str, exporter: str, destination: str) -> None:
    with appearing(Path(destination)) as path:
        if name.split("-")[0] in MODELS or name.endswith("-q4"):
            convert(name, path)
        else:
            export(name, exporter, path)


if __name__ == "__main__":
    main(*sys.argv[1:])
