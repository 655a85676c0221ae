"""Real pretrained models through each interface, against ONNX Runtime."""

import numpy as np
import pytest
import tenon

from bench import checks
from bench.models import ALL_MODELS
from tests.helpers import ISAS, PARTIAL, ROOT, cli, reference
from tests.native import build, run_in_cpp

pytestmark = pytest.mark.full

# Batch sizes and sequence lengths, all run in one session.
SHAPES = [(1, 128), (8, 33), (1, 7), (2, 512), (1, 128)]
VARIANTS = [
    (name, exporter)
    for name, model in ALL_MODELS.items()
    for exporter in ["torchscript", "dynamo"][: 1 if model.source == "onnx" else 2]
]


@pytest.fixture(scope="module")
def cpp_program(tmp_path_factory):
    return build(ROOT / "samples/apps/run_model.cc", tmp_path_factory.mktemp("cpp"))


@pytest.mark.parametrize(("name", "exporter"), VARIANTS)
def test_model(name, exporter, tmp_path, cpp_program):
    path = ALL_MODELS[name].fetch(exporter)
    input_sets = [ALL_MODELS[name].inputs(*shape, seed=seed) for seed, shape in enumerate(SHAPES)]
    session = tenon.Session(path)
    in_cpp = run_in_cpp(cpp_program, path, input_sets, tmp_path)
    for feeds, from_cpp in zip(input_sets, in_cpp, strict=True):
        (expected,) = reference(path, feeds)
        for input_name, array in feeds.items():
            np.save(tmp_path / input_name, array)
        cli(
            "run", path, *(f"--input={n}={tmp_path / n}.npy" for n in feeds), "-o", tmp_path / "out"
        )
        for interface, actual in {
            "Python": session.run(None, feeds)[0],
            "C++": from_cpp.reshape(expected.shape),
            "the command line": np.load(next((tmp_path / "out").iterdir())),
        }.items():
            checks.require_match(interface, [actual], [expected])

    feeds = input_sets[0]
    uncached = tenon.Session(path, cache=False).run(None, feeds)
    np.testing.assert_array_equal(uncached[0], session.run(None, feeds)[0])
    for keywords in [{"optimize": False}, *({"options": {"cpu.isa": isa}} for isa in ISAS[1:])]:
        actual = tenon.Session(path, cache=False, **keywords).run(None, feeds)
        checks.require_match(str(keywords), actual, reference(path, feeds))


@pytest.mark.parametrize(("name", "exporter"), VARIANTS)
def test_model_on_onednn(name, exporter):
    path = ALL_MODELS[name].fetch(exporter)
    session = tenon.Session(path, providers=["onednn"], fallback=False)
    assert {node["partition"] for node in session.explain()} == {0}
    for seed, shape in enumerate(SHAPES):
        feeds = ALL_MODELS[name].inputs(*shape, seed=seed)
        checks.require_match("onednn", session.run(None, feeds), reference(path, feeds))


@pytest.mark.parametrize(("name", "exporter"), VARIANTS)
def test_model_on_vulkan(name, exporter, vulkan):
    path = ALL_MODELS[name].fetch(exporter)
    session = tenon.Session(path, providers=["vulkan"], fallback=False)
    assert {node["partition"] for node in session.explain()} == {0}
    for seed, shape in enumerate([(1, 128), (2, 33)]):
        feeds = ALL_MODELS[name].inputs(*shape, seed=seed)
        checks.require_match("vulkan", session.run(None, feeds), reference(path, feeds))


@pytest.mark.parametrize("name", ["resnet50", "minilm"])
def test_model_in_float16_as_a_large_gpu_splits_it(name, vulkan):
    path, feeds = ALL_MODELS[name].fetch(), ALL_MODELS[name].inputs()
    options = {"vulkan.occupancy": 256}
    session = tenon.Session(path, providers=["vulkan"], precision="f16", options=options)
    checks.require_match("vulkan", session.run(None, feeds), reference(path, feeds), "f16")


@pytest.mark.parametrize("name", ["resnet50", "minilm"])
def test_model_with_bfloat16_allowed(name):
    path, feeds = ALL_MODELS[name].fetch(), ALL_MODELS[name].inputs()
    session = tenon.Session(path, providers=["onednn"], precision="bf16")
    checks.require_match("onednn", session.run(None, feeds), reference(path, feeds), "bf16")


def test_resnet_split_between_two_providers():
    path, feeds = ALL_MODELS["resnet18"].fetch(), ALL_MODELS["resnet18"].inputs()
    session = tenon.Session(path, providers=[PARTIAL, "cpu"])
    assert sum(node["provider"] == "partial" for node in session.explain()) == 25
    checks.require_match("the split model", session.run(None, feeds), reference(path, feeds))
