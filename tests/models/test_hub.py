"""Models as people download or export them, against ONNX Runtime."""

import numpy as np
import onnxruntime
import pytest
import tenon

from bench import checks
from bench.hub import HUB_MODELS, MINILM_VARIANTS
from bench.models import MODELS
from tests.helpers import reference

pytestmark = pytest.mark.full

EXPORTERS = ["torchscript", "dynamo"]


@pytest.mark.parametrize("exporter", EXPORTERS)
@pytest.mark.parametrize("name", [name for name, model in HUB_MODELS.items() if not model.file])
def test_an_exported_model(name, exporter):
    path, feeds = HUB_MODELS[name].fetch(exporter), HUB_MODELS[name].inputs()
    checks.require_match(name, tenon.Session(path).run(None, feeds), reference(path, feeds))


@pytest.mark.parametrize("exporter", EXPORTERS)
@pytest.mark.parametrize("name", ["gpt2", "t5-decoder", "whisper-decoder"])
def test_greedy_decoding_gives_the_same_tokens(name, exporter):
    def tokens_from(session):
        feeds = HUB_MODELS[name].inputs()
        names = [key for key in feeds if key.startswith("past")]
        feeds |= {key: feeds[key][:, :, :0] for key in names} | {"ids": np.array([[464, 1388, 286]])}
        for _ in range(32):
            logits, *cache = session.run(None, feeds)
            feeds |= dict(zip(names, cache, strict=True)) | {"ids": logits[:, -1:].argmax(-1)}
            yield feeds["ids"].item()

    path = HUB_MODELS[name].fetch(exporter)
    assert [*tokens_from(tenon.Session(path))] == [*tokens_from(onnxruntime.InferenceSession(path))]


@pytest.mark.parametrize("variant", MINILM_VARIANTS)
def test_a_variant_of_minilm(variant):
    path, feeds = HUB_MODELS[f"minilm-{variant}"].fetch(), MODELS["minilm"].inputs(3, 33)
    (exact,), (peer,) = reference(MODELS["minilm"].fetch(), feeds), reference(path, feeds)
    (actual,) = tenon.Session(path).run(None, feeds)
    if variant == "fp16":
        checks.require_match(variant, [actual], [peer], "f16")
    else:
        assert np.linalg.norm(actual - exact) <= 1.2 * np.linalg.norm(peer - exact)


@pytest.mark.parametrize("name", ["piper", "kokoro"])
def test_a_voice(name):
    path, feeds = HUB_MODELS[name].fetch(), HUB_MODELS[name].inputs()
    checks.require_match(name, tenon.Session(path).run(None, feeds), reference(path, feeds))
