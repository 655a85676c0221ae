"""The onednn provider's reordered weights: made once, never confused, and bounded in memory."""

import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tenon

from bench import checks
from tests.helpers import (
    DIGITS,
    assert_matches,
    in_new_process,
    model,
    ones,
    reference,
    rnd,
    save,
    session,
)

BODY = """
    a = Conv<pads=[1, 1, 1, 1]>(x, stem, bias) r = Relu(a)
    d = Conv<pads=[1, 1, 1, 1], group=64>(r, depthwise) p = Conv(d, pointwise) s = Add(p, r)
    c = Conv<pads=[1, 1, 1, 1], strides=[2, 2]>(s, wide) g = GlobalAveragePool(c) f = Flatten(g)
    y = Gemm<transB=1>(f, head)
"""
WEIGHTS = {
    "stem": (64, 3, 3, 3),
    "bias": (64,),
    "depthwise": (64, 1, 3, 3),
    "pointwise": (64, 64, 1, 1),
    "wide": (128, 64, 3, 3),
    "head": (100, 128),
}

RUNS = """
    import sys, numpy as np, tenon
    session = tenon.Session(sys.argv[1], providers="onednn", fallback=False, threads=2)
    for shape in sys.argv[3:]:
        x = np.random.default_rng(0).standard_normal(eval(shape), np.float32)
        np.save(sys.argv[2], session.run(None, {"x": x})[0])
    print("packed", session.stats()["packed_bytes"])
"""


def network(seed=0, *, fixes_image=True):
    constants = {name: rnd(*shape, seed=seed) / 8 for name, shape in WEIGHTS.items()}
    proto = model(BODY, {"x": ones(1, 3, 28, 28)}, "y", constants, dynamic=not fixes_image)
    proto.graph.input[0].type.tensor_type.shape.dim[0].dim_param = "batch"
    return proto


def start(path, *shapes, **environment):
    """In a new process: oneDNN's own log, the bytes packed, and the last input and result."""
    result = path.with_name("y.npy")
    environment = os.environ | {"ONEDNN_VERBOSE": "profile_exec"} | environment
    lines = in_new_process(RUNS, path, result, *shapes, env=environment).stdout.splitlines()
    log = [line.split(",")[5:7] for line in lines if ",primitive,exec,cpu," in line]
    (packed,) = (int(line.split()[1]) for line in lines if line.startswith("packed"))
    x = np.random.default_rng(0).standard_normal(shapes[-1], np.float32)
    assert_matches([np.load(result)], reference(path, {"x": x}))
    return log, packed


@pytest.mark.parametrize("fixes_image", [True, False])
def test_weights_are_reordered_once_ever_whatever_the_shape(tmp_path, fixes_image):
    path = save(network(fixes_image=fixes_image), tmp_path / "m.onnx")
    shapes = [(batch, 3, 28, 28) for batch in (1, 8, 3, 32)]
    shapes += [] if fixes_image else [(1, 3, 7, 7), (2, 3, 97, 33), (1, 3, 1, 200)]
    cold, packed = start(path, *shapes)
    kinds = [kind for kind, _ in cold]
    assert packed > 0 and kinds[:5] == ["reorder"] * 5 and "reorder" not in kinds[5:]

    warm, packed = start(path, *shapes)
    assert packed == 0 and warm == cold[5:]
    assert "convolution" in kinds and not [kernel for _, kernel in warm if "ref" in kernel]


def test_entries_of_one_instruction_set_are_not_used_on_another(tmp_path):
    path = save(network(), tmp_path / "m.onnx")
    packed = [
        start(path, (1, 3, 28, 28), ONEDNN_MAX_CPU_ISA=isa)[1] for isa in ["AVX2", "SSE41"] * 2
    ]
    assert [size > 0 for size in packed] == [True, True, False, False]


def test_the_environment_cannot_lower_the_precision(tmp_path):
    start(save(network(), tmp_path / "m.onnx"), (1, 3, 28, 28), ONEDNN_DEFAULT_FPMATH_MODE="ANY")


def test_a_conv_with_and_without_a_bias_shares_its_weights(tmp_path):
    constants = {"w": ones(8, 8, 1, 1), "b": ones(8)}
    for _ in ("cold", "warm"):
        for operands, expected in {"x, w": 8, "x, w, b": 9}.items():
            proto = model(f"y = Conv({operands})", {"x": ones(1, 8, 4, 4)}, "y", constants)
            runner = session(proto, providers="onednn", cache_dir=tmp_path)
            assert (runner.run(None, {"x": ones(1, 8, 4, 4)})[0] == expected).all()


def test_eight_threads_on_two_models_with_equal_names_get_the_serial_results(tmp_path):
    paths = [save(network(seed), tmp_path / f"{seed}.onnx") for seed in (0, 1)]
    inputs = [{"x": rnd(batch, 3, 28, 28)} for batch in range(1, 12)]

    def open_all(**keywords):
        return [tenon.Session(path, providers="onednn", threads=3, **keywords) for path in paths]

    serial = [[each.run(None, feeds) for feeds in inputs] for each in open_all(cache=False)]
    for path, results in zip(paths, serial, strict=True):
        assert_matches(results[-1], reference(path, inputs[-1]))
    shared = []

    def work(thread):
        shared.append(open_all())  # Cold and at once. Then all threads use the first pair.
        for step in range(40):
            which, shape = (thread + step) % 2, (thread + 3 * step) % len(inputs)
            result = shared[0][which].run(None, inputs[shape])
            np.testing.assert_array_equal(result, serial[which][shape])

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(8)))


def test_memory_levels_off_over_changing_shapes(tmp_path):
    script = """
        import sys, numpy as np, tenon
        from bench.start_once import private_megabytes
        session = tenon.Session(sys.argv[1], providers="onednn", threads=2)
        for index in range(300, 0, -1):
            session.run(None, {"x": np.ones((1, 3, 8 + index % 17, 8 + index // 17), np.float32)})
            if index % 100 == 1:
                print(private_megabytes())
    """
    path = save(network(fixes_image=False), tmp_path / "m.onnx")
    _, after_200, after_300 = map(float, in_new_process(script, path).stdout.split())
    assert after_300 < 1.05 * after_200


def test_changing_batch_sizes():
    constants = {"w": rnd(1024, 784), "b": rnd(1024), "v": rnd(10, 1024), "c": rnd(10)}
    body = "h = Gemm<transB=1>(x, w, b) r = Relu(h) y = Gemm<transB=1>(r, v, c)"
    proto = model(body, {"x": ones(1, 784)}, "y", constants)
    runner = session(proto, providers="onednn", fallback=False)
    for batch in (8, 8, 1, 8, 3, 0, 300):
        feeds = {"x": rnd(batch, 784)}
        assert_matches(runner.run(None, feeds), reference(proto, feeds))


def test_bfloat16_is_used_only_if_allowed_and_then_stays_close(tmp_path):
    proto, feeds = network(), {"x": rnd(2, 3, 28, 28)}
    expected = reference(proto, feeds)
    for precision in (None, "bf16", "f16"):
        runner = session(proto, providers="onednn", precision=precision, cache_dir=tmp_path)
        checks.require_match(
            "onednn", runner.run(None, feeds), expected, "bf16" if precision == "bf16" else "f32"
        )

    # The squares would overflow sixteen bits, were they held in a half.
    x = np.float32([[300, -300] * 4])
    body = "p = MatMul(x, eye) y = LayerNormalization(p, scale)"
    proto = model(body, {"x": x}, "y", {"eye": np.eye(8, dtype=np.float32), "scale": ones(8)})
    (y,) = session(proto, providers="onednn", precision="bf16").run(None, {"x": x})
    np.testing.assert_allclose(y, x / 300, rtol=1e-2)


def test_cpu_alone_never_loads_onednn():
    script = """
        import sys, numpy as np, tenon
        for providers in ("cpu", "onednn"):
            session = tenon.Session(sys.argv[1], providers=providers)
            session.run(None, {"images": np.ones((1, 1, 8, 8), np.float32)})
            maps = open("/proc/self/maps").read()
            print("libdnnl" in maps, "omp" in maps.replace("compat", ""))
    """
    assert in_new_process(script, DIGITS).stdout.split() == ["False", "False", "True", "False"]
