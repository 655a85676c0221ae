"""Which models each steady-state suite runs."""

from bench.hub import HUB_MODELS, HubModel
from bench.models import ALL_MODELS, FURTHER_MODELS, Model

AnyModel = Model | HubModel

SUITES: dict[str, dict[str, AnyModel]] = {
    "steady": ALL_MODELS
    | {name: HUB_MODELS[name] for name in ["whisper-encoder", "gpt2", "piper"]},
    "further": {**FURTHER_MODELS},
}
