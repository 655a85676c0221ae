"""Models as people download or export them, beyond the main benchmark's, each with its inputs."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from bench.models import FOLDER, MODELS, Exporter, Feeds, Sizes, prepared


@dataclass(frozen=True)
class HubModel:
    name: str
    repository: str
    inputs: Callable[[], Feeds]
    file: str = ""
    """In the repository. Without one, bench.hub_export exports the model."""

    def fetch(self, exporter: Exporter = "torchscript") -> Path:
        if self.file:
            import huggingface_hub

            return Path(huggingface_hub.hf_hub_download(self.repository, self.file))
        path = FOLDER / f"{self.name}-{exporter}/model.onnx"
        return prepared("bench.hub_export", self.name, exporter, path)

    def allows(self, sizes: Sizes) -> bool:
        return sizes == Sizes()

    def feeds(self, sizes: Sizes) -> Feeds:
        """With another seed, its first input is changed."""
        feeds = self.inputs()
        name, first = next(iter(feeds.items()))
        return feeds | {name: np.roll(first, sizes.seed * 7) + sizes.seed}


def _normal(*shape: int) -> Any:
    return np.random.default_rng(0).standard_normal(shape, dtype=np.float32)


def _ids(count: int, limit: int) -> Any:
    return np.random.default_rng(0).integers(1, limit, (1, count))


def _decoding(layers: int, heads: int, encoded: int = 0, width: int = 0) -> Callable[[], Feeds]:
    """One token after 32 others."""
    cache = {f"past_{index}": _normal(1, heads, 32, 64) for index in range(2 * layers)}
    return lambda: (
        {"ids": _ids(1, 9000)}
        | ({"encoded": _normal(1, encoded, width)} if encoded else {})
        | cache
    )


VOICE = ("rhasspy/piper-voices", "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx")
PHONEMES = "ðə sˈiːkɹət əvə ɡˈʊd dʒˈɔɪnt ɪz ɐ ʃˈɑːɹp tʃˈɪzəl."  # noqa: RUF001


def _speech() -> Feeds:
    """Without noise. On random phonemes, every runtime is about 1e-4 from the exact result."""
    import huggingface_hub

    settings = Path(huggingface_hub.hf_hub_download(VOICE[0], f"{VOICE[1]}.json"))
    ids = json.loads(settings.read_text())["phoneme_id_map"]
    spoken = [ids[symbol][0] for symbol in "_".join(f"^{PHONEMES}$")]
    return {
        "input": np.array([spoken]),
        "input_lengths": np.array([len(spoken)]),
        "scales": np.array([0, 1, 0], np.float32),
    }


# The first is downloaded, and ONNX Runtime's tools make the others from the float model. q4int8
# allows its activations to be quantised too.
MINILM_VARIANTS = ["quantized", "fp16", "q4", "q4int8", "fused"]
HUB_MODELS = {
    model.name: model
    for model in [
        HubModel("dinov2", "facebook/dinov2-small", lambda: {"image": _normal(1, 3, 224, 224)}),
        HubModel("detr", "facebook/detr-resnet-50", lambda: {"image": _normal(1, 3, 320, 416)}),
        HubModel("gpt2", "openai-community/gpt2", _decoding(12, 12)),
        HubModel("t5-encoder", "google-t5/t5-small", lambda: {"ids": _ids(40, 9000)}),
        HubModel("t5-decoder", "google-t5/t5-small", _decoding(6, 8, 40, 512)),
        HubModel("whisper-encoder", "openai/whisper-tiny", lambda: {"sound": _normal(1, 80, 3000)}),
        HubModel("whisper-decoder", "openai/whisper-tiny", _decoding(4, 6, 1500, 384)),
        HubModel("wav2vec2", "facebook/wav2vec2-base-960h", lambda: {"sound": _normal(1, 48000)}),
        HubModel("piper", VOICE[0], _speech, VOICE[1]),
        HubModel(
            "kokoro",
            "onnx-community/Kokoro-82M-v1.0-ONNX",
            lambda: {
                "input_ids": _ids(20, 150),
                "style": _normal(1, 256) / 10,
                "speed": np.array([1], np.float32),
            },
            "onnx/model.onnx",
        ),
        *(
            HubModel(f"{name}-qdq", MODELS[name].repository, MODELS[name].inputs)
            for name in ["resnet50", "mobilenetv2"]
        ),
        HubModel("gpt2-q4", "openai-community/gpt2", _decoding(12, 12)),
        *(
            HubModel(
                f"minilm-{variant}",
                MODELS["minilm"].repository,
                MODELS["minilm"].inputs,
                "onnx/model_quantized.onnx" if variant == "quantized" else "",
            )
            for variant in MINILM_VARIANTS
        ),
    ]
}
