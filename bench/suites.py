"""Which models each steady-state suite runs."""

from bench.hub import HUB_MODELS, HubModel
from bench.models import ALL_MODELS, FURTHER_MODELS, Model

AnyModel = Model | HubModel

QUANTIZED = [
    "resnet50-qdq",
    "mobilenetv2-qdq",
    "minilm-quantized",
    "minilm-q4",
    "minilm-q4int8",
    "gpt2-q4",
]
SUITES: dict[str, dict[str, AnyModel]] = {
    "steady": ALL_MODELS
    | {name: HUB_MODELS[name] for name in ["whisper-encoder", "gpt2", "piper"]},
    "quantized": {name: HUB_MODELS[name] for name in QUANTIZED},
    "further": FURTHER_MODELS | {"wav2vec2": HUB_MODELS["wav2vec2"]},
}
