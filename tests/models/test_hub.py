"""Models as people download or export them, against ONNX Runtime."""

import subprocess
import sys

import numpy as np
import onnx
import onnxruntime
import pytest
import tenon
from onnx import helper

from bench import checks
from bench.hub import HUB_MODELS
from bench.models import MODELS
from tests.helpers import ROOT, assert_matches, reference, save

pytestmark = pytest.mark.full

EXPORTERS = ["torchscript", "dynamo"]


@pytest.mark.parametrize("exporter", EXPORTERS)
@pytest.mark.parametrize(
    "name",
    [
        name
        for name, model in HUB_MODELS.items()
        if not model.file and name.split("-")[0] not in MODELS
    ],
)
def test_an_exported_model(name, exporter):
    path, feeds = HUB_MODELS[name].fetch(exporter), HUB_MODELS[name].inputs()
    checks.require_match(name, tenon.Session(path).run(None, feeds), reference(path, feeds))


@pytest.mark.parametrize("exporter", EXPORTERS)
@pytest.mark.parametrize("name", ["gpt2", "t5-decoder", "whisper-decoder"])
def test_greedy_decoding_gives_the_same_tokens(name, exporter):
    def tokens_from(session):
        feeds = HUB_MODELS[name].inputs()
        names = [key for key in feeds if key.startswith("past")]
        feeds |= {key: feeds[key][:, :, :0] for key in names} | {
            "ids": np.array([[464, 1388, 286]])
        }
        for _ in range(32):
            logits, *cache = session.run(None, feeds)
            feeds |= dict(zip(names, cache, strict=True)) | {"ids": logits[:, -1:].argmax(-1)}
            yield feeds["ids"].item()

    path = HUB_MODELS[name].fetch(exporter)
    assert [*tokens_from(tenon.Session(path))] == [*tokens_from(onnxruntime.InferenceSession(path))]


@pytest.mark.parametrize("name", [name for name in HUB_MODELS if name.split("-")[0] in MODELS])
def test_a_converted_model(name):
    base, variant = name.split("-")
    path, feeds = HUB_MODELS[name].fetch(), MODELS[base].inputs(3, 33)
    (exact,), (peer,) = reference(MODELS[base].fetch(), feeds), reference(path, feeds)
    (actual,) = tenon.Session(path).run(None, feeds)
    if variant in ("fp16", "fused"):
        checks.require_match(name, [actual], [peer], "f16" if variant == "fp16" else "f32")
    else:
        assert np.linalg.norm(actual - exact) <= 1.2 * np.linalg.norm(peer - exact)


def test_piper():
    path, feeds = HUB_MODELS["piper"].fetch(), HUB_MODELS["piper"].inputs()
    checks.require_match("piper", tenon.Session(path).run(None, feeds), reference(path, feeds))


def test_kokoro(tmp_path):
    """Its waveform follows rounding errors, so that ONNX Runtime does not match itself.

    It sums a pitch into a phase, and takes the angles of nearly empty Fourier bins. Both sides
    therefore go on from ONNX Runtime's values at those points, and each part is compared.
    """
    path, feeds = HUB_MODELS["kokoro"].fetch(), HUB_MODELS["kokoro"].inputs()
    optimised = onnxruntime.InferenceSession(path).run(None, feeds)
    with pytest.raises(AssertionError):
        assert_matches(optimised, reference(path, feeds), 0.1)

    proto = onnx.load(path)
    cuts = [
        f"/decoder/decoder/generator/{node}_output_0"
        for node in ["m_source/l_sin_gen/Transpose_3", "STFT", "Div", "Concat_3"]
    ]
    proto.graph.output.extend(map(helper.make_empty_tensor_value_info, cuts))
    expected = reference(proto, feeds)
    for name, value in zip(cuts, expected[1:], strict=True):
        for node in proto.graph.node:
            node.input[:] = [f"fed{name}" if each == name else each for each in node.input]
        proto.graph.input.append(helper.make_tensor_value_info(f"fed{name}", 1, value.shape))
        feeds[f"fed{name}"] = value
    actual = tenon.Session(save(proto, tmp_path / "cut.onnx")).run(None, feeds)
    assert_matches(actual, expected, 1e-4)


def test_the_sample_that_generates_text():
    import transformers

    prompt, repository = "The secret of a good joint is", "distilbert/distilgpt2"
    tokenizer = transformers.AutoTokenizer.from_pretrained(repository)
    (tokens,) = transformers.AutoModelForCausalLM.from_pretrained(repository).generate(
        **tokenizer(prompt, return_tensors="pt"), max_new_tokens=32, do_sample=False
    )
    command = [sys.executable, ROOT / "samples/apps/generate_text.py", prompt]
    assert subprocess.check_output(command, text=True) == tokenizer.decode(tokens) + "\n"
