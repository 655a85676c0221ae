"""The Python package: what goes in, what comes out, and what is refused."""

import tomllib

import numpy as np
import onnxruntime
import pytest
import tenon

from tests.helpers import DIGITS, ROOT, cli, in_new_process, model, ones, ramp, session


@pytest.fixture
def negate():
    return session(model("y = Neg(x)", {"x": ones(2, 3)}))


def read_only(array):
    array.flags.writeable = False
    return array


def misaligned(array):
    return np.frombuffer(b"\0" + array.tobytes(), array.dtype, offset=1).reshape(array.shape)


def field_of_records(array):
    records = np.zeros(array.shape, [("pad", "u1"), ("value", "f4")])
    records["value"] = array
    return records["value"]


class OnlyDLPack:
    def __init__(self, array):
        self.__dlpack__ = array.__dlpack__
        self.__dlpack_device__ = array.__dlpack_device__


@pytest.mark.parametrize(
    "arrange",
    [
        np.transpose,
        np.asfortranarray,
        lambda a: a[:, ::2],
        lambda a: a[::-1],
        lambda a: np.broadcast_to(a[0], (4, 3)),
        lambda a: a.astype(">f4"),
        read_only,
        misaligned,
        field_of_records,
    ],
)
def test_any_array_gives_the_right_answer(negate, arrange):
    x = arrange(ramp(2, 3))
    np.testing.assert_array_equal(negate.run(None, {"x": x})[0], -x)


@pytest.mark.parametrize("x", [ramp(2, 3), ramp(2, 3).T])
def test_dlpack_in_and_out(negate, x):
    (y,) = negate.run(None, {"x": OnlyDLPack(x)})
    np.testing.assert_array_equal(y, -x)
    assert np.shares_memory(np.from_dlpack(y), y)


def test_lists_and_scalars_take_the_declared_type():
    runner = session(model("y = Add(a, b)", {"a": np.int32([1]), "b": np.int32(1)}))
    assert runner.run(None, {"a": [1, 2], "b": 5})[0].tolist() == [6, 7]
    assert runner.run(None, {"a": [1], "b": np.int32(5)})[0].tolist() == [6]
    for value in (1.5, 2**40):
        with pytest.raises(tenon.InvalidArgumentError, match=r"'b'.*do not fit int32"):
            runner.run(None, {"a": [1], "b": value})


def test_outputs_share_memory_with_nothing(optimize):
    body = "n = Neg(x) i = Identity(x) r = Reshape(x, square) m = Neg(x)"
    x = ones(4)
    with session(
        model(body, {"x": x}, "x n i r m", {"square": [2, 2]}), optimize=optimize
    ) as runner:
        kept = []
        for value in range(10):
            x[:] = value
            kept.append(runner.run(["x", "n", "i", "r", "m", "n"], {"x": x}))
    for value, outputs in enumerate(kept):
        assert [set(np.abs(output).ravel()) for output in outputs] == [{value}] * 6
        arrays = [x, *outputs]
        assert not any(np.shares_memory(a, b) for i, a in enumerate(arrays) for b in arrays[:i])


IMAGES = ones(1, 1, 8, 8)
EXPECTED = r"float32\[batch, 1, 8, 8\]"


@pytest.mark.parametrize(
    ("names", "feeds", "message"),
    [
        (None, {"image": IMAGES}, f"no input 'image'; it takes: 'images' \\({EXPECTED}\\)"),
        (None, {}, f"input 'images' is missing; the model takes: 'images' \\({EXPECTED}\\)"),
        (None, {"images": IMAGES.astype("f8")}, f"'images' has type float64, expected {EXPECTED}"),
        (None, {"images": IMAGES[0]}, rf"'images' has shape \[1, 8, 8\], expected {EXPECTED}"),
        (None, {"images": ones(1, 1, 9, 8)}, rf"has shape \[1, 1, 9, 8\], expected {EXPECTED}"),
        (None, {"images": None}, "'images' is NoneType, expected an array of numbers"),
        (None, {"images": np.array(["a"])}, "has type string, expected float32"),
        (None, {"images": [[1], [1, 2]]}, "cannot use 'images' as a tensor"),
        (None, {0: IMAGES}, "0 is not a name"),
        (["logits"], {"images": IMAGES}, "no output 'logits'; it gives: 'probabilities'"),
    ],
)
def test_a_wrong_call_names_what_was_expected(names, feeds, message):
    with pytest.raises(tenon.InvalidArgumentError, match=message):
        tenon.Session(DIGITS).run(names, feeds)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"threads": 0}, "threads is 0"),
        ({"threads": 5000}, "the limit is 1024"),
        ({"precision": "int3"}, "expected f32, f16 or bf16"),
        ({"options": {"cpu.speed": "11"}}, "no option 'speed'; it has: isa"),
        ({"options": {"gpu.device": "0"}}, "'gpu.device' belongs to no provider in use"),
        ({"options": {"cpu.isa": "mmx"}}, "cpu.isa is 'mmx', but this processor runs only"),
        ({"providers": ["cpu", "cpu"]}, "listed twice"),
        ({"cache": False, "cache_dir": "somewhere"}, "the cache is off"),
    ],
)
def test_a_wrong_keyword(keywords, message):
    with pytest.raises(tenon.InvalidArgumentError, match=message):
        tenon.Session(DIGITS, **keywords)


def test_memory_limit_fails_the_run_and_not_the_session():
    runner = tenon.Session(DIGITS, memory_limit=1_000_000)
    with pytest.raises(MemoryError, match="memory_limit is 1000000"):
        runner.run(None, {"images": ones(500, 1, 8, 8)})
    for batch in [*range(1, 40), 1]:
        assert runner.run(None, {"images": ones(batch, 1, 8, 8)})[0].shape == (batch, 10)


@pytest.mark.parametrize(
    "source",
    [DIGITS, str(DIGITS), *(t(DIGITS.read_bytes()) for t in (bytes, bytearray, memoryview))],
    ids=type,
)
def test_inputs_and_outputs_read_as_in_onnxruntime(source):
    ours, theirs = tenon.Session(source), onnxruntime.InferenceSession(DIGITS)
    for method in ("get_inputs", "get_outputs"):
        expected = [(value.name, value.type, value.shape) for value in getattr(theirs, method)()]
        assert getattr(ours, method)() == expected


def test_the_sample_reads_its_drawings():
    output = in_new_process(
        "import runpy, sys; runpy.run_path(sys.argv[1])", DIGITS.with_name("predict.py")
    )
    assert output.stdout.splitlines()[-1].split()[::2] == list("0123456789")
    assert DIGITS.stat().st_size < 200_000


def test_there_is_one_version():
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert tenon.__version__ == cli("--version").stdout.strip() == version
