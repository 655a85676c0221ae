"""What the provider asks of the driver, and what it does when the driver fails."""

import os
import signal
import subprocess
import textwrap

import pytest

from tests.helpers import DIGITS, ROOT, TENON, cli, cli_json, in_new_process, model, rnd, save

PRELUDE = """
import ctypes, os, sys, numpy as np, pytest, tenon
loader = ctypes.CDLL("libvulkan.so.1")
def count(name):
    return ctypes.c_long.in_dll(loader, name).value
def counting(name, action):
    before = count(name)
    action()
    return count(name) - before
def create(**keywords):
    return tenon.Session(sys.argv[1], **({"providers": ["vulkan"]} | keywords))
def images(batch=1):
    return {"images": np.random.default_rng(batch).random((batch, 1, 8, 8), np.float32)}
def works(session):
    expected = create(providers=["cpu"]).run(None, images())[0]
    return np.allclose(session.run(None, images())[0], expected, atol=1e-5)
"""


@pytest.fixture(autouse=True)
def _watched(monkeypatch, vulkan):
    folder = os.environ["LD_LIBRARY_PATH"]
    monkeypatch.setenv("REAL_LOADER", f"{folder}/libvulkan.so.1")
    monkeypatch.setenv("LD_LIBRARY_PATH", f"{ROOT}/bazel-bin/tests/vulkan:{folder}")


def script(code, path=DIGITS):
    return in_new_process(PRELUDE + textwrap.dedent(code), path)


def test_each_shape_is_recorded_once_and_each_run_is_one_submit():
    script("""
        session = create()
        def run_all():
            for batch in (5, 1, 5, 2, 1, 2):
                session.run(None, images(batch))
        assert counting("recordings", run_all) == 3
        assert counting("submits", run_all) == 6
        assert counting("recordings", run_all) == counting("device_bytes", run_all) == 0
    """)


def test_an_element_wise_chain_is_one_dispatch(tmp_path):
    body = "a = Mul(x, x) b = Add(a, w) c = Tanh(b) d = Greater(c, w) y = Where(d, x, w)"
    path = save(model(body, {"x": rnd(3, 5)}, "y", {"w": rnd(5)}), tmp_path / "m.onnx")
    code = """
        x = {"x": np.ones((3, 5), np.float32)}
        assert counting("dispatches", lambda: create().run(None, x)) == 1
        assert counting("dispatches", lambda: create(optimize=False).run(None, x)) == 5
    """
    script(code, path)


def test_sessions_share_one_copy_of_each_weight(tmp_path):
    for name, weight in {
        "a": rnd(512, 512),
        "b": rnd(512, 512),
        "c": rnd(512, 512, seed=1),
    }.items():
        save(
            model(f"y = MatMul(x, {name})", {"x": rnd(1, 512)}, "y", {name: weight}),
            tmp_path / name,
        )
    code = """
        sessions = []
        def add(name):
            path = f"{sys.argv[1]}/{name}"
            sessions.append(tenon.Session(path, providers=["vulkan"], cache=name == "a"))
        assert [counting("device_bytes", lambda: add(n)) >> 20 for n in "aabc"] == [1, 0, 0, 1]
        x = {"x": np.ones((1, 512), np.float32)}
        first = sessions[0].run(None, x)[0]
        del sessions[:2]
        assert [(each.run(None, x)[0] == first).all() for each in sessions] == [True, False]
    """
    script(code, tmp_path)


def test_weights_and_pipelines_come_from_the_store(monkeypatch):
    def start():
        code = """
            session = create()
            assert works(session)
            print(session.stats()["cache_misses"], count("filled_caches"))
        """
        return [int(number) for number in script(code).stdout.split()]

    (misses, none), (no_misses, pipelines) = start(), start()
    assert (none, no_misses) == (0, 0) and misses > pipelines > 3
    monkeypatch.setenv("VULKAN_TROUBLE", "new_driver")
    assert start() == [pipelines, 0]


def test_a_lost_device_is_an_error_and_a_new_session_recovers():
    script("""
        session = create()
        kept = session.upload("images", images()["images"])
        os.environ["VULKAN_TROUBLE"] = "lost"
        for action in (lambda: session.run(None, images()), kept.numpy, create):
            with pytest.raises(tenon.Error, match="the device is lost"):
                action()
        os.environ["VULKAN_TROUBLE"] = ""
        with pytest.raises(tenon.Error, match="the device is lost"):
            session.run(None, images())
        assert works(create())
    """)


def test_a_full_device_is_a_recorded_fallback_or_an_error():
    result = script("""
        os.environ["VULKAN_TROUBLE"] = "no_memory"
        session = create()
        assert works(session)
        assert all("out of memory" in node["declined"]["vulkan"] for node in session.explain())
        with pytest.raises(tenon.OutOfMemoryError):
            create(fallback=False)
        os.environ["VULKAN_TROUBLE"] = ""
        session = create(fallback=False)
        os.environ["VULKAN_TROUBLE"] = "no_memory"
        with pytest.raises(tenon.OutOfMemoryError, match="cannot allocate a buffer"):
            session.run(None, images())
        os.environ["VULKAN_TROUBLE"] = ""
        assert works(session)
    """)
    assert "'vulkan' did not compile" in result.stderr


def test_a_lower_limit_on_the_grid_is_honoured(monkeypatch):
    monkeypatch.setenv("VULKAN_TROUBLE", "small_grid")
    script("""
        actual = create(options={"vulkan.max_groups": 7}).run(None, images(37))
        assert np.allclose(actual, create(providers=["cpu"]).run(None, images(37)), atol=1e-5)
    """)


def test_float16_is_only_allowed_so_a_device_without_it_uses_float32(monkeypatch):
    monkeypatch.setenv("VULKAN_TROUBLE", "no_extensions")
    script("""
        runs = [create(precision=each).run(None, images(9))[0] for each in ("f16", "f32")]
        assert np.array_equal(*runs)
    """)


def test_a_discrete_gpu_comes_first(monkeypatch):
    monkeypatch.setenv("VULKAN_TROUBLE", "three_devices")
    (devices,) = (each["devices"] for each in cli_json("providers") if each["name"] == "vulkan")
    assert devices[0].startswith("0 (in use): New GPU") and devices[1].startswith("1: llvmpipe")
    assert devices[2] == "2: Old GPU, which lacks Vulkan 1.2"
    for choice, status, message in [
        ("1", 0, ""),
        ("llvm", 0, ""),
        ("Old", 1, "the device 'Old GPU' lacks Vulkan 1.2"),
        ("3", 1, "vulkan.device is '3', but the devices are 0: New GPU; 1: llvmpipe"),
    ]:
        flags = ["-p", "vulkan", "--option", f"vulkan.device={choice}"]
        assert message in cli("run", DIGITS, *flags, status=status).stderr


@pytest.mark.parametrize(
    ("variable", "value", "message"),
    [
        ("LD_LIBRARY_PATH", "{}", "the Vulkan loader is not installed"),
        ("VK_DRIVER_FILES", "{}/none.json", "no Vulkan driver is installed"),
        ("VULKAN_TROUBLE", "no_device", "there is no Vulkan device"),
    ],
)
def test_a_missing_part_is_named(tmp_path, monkeypatch, variable, value, message):
    (tmp_path / "libvulkan.so.1").touch()  # It hides any that the system has.
    monkeypatch.setenv(variable, value.format(tmp_path))
    assert message in cli("run", DIGITS, "-p", "vulkan", status=1).stderr
    cli("run", DIGITS)


def test_a_forked_child_gets_an_error_and_the_parent_goes_on():
    script("""
        session = create()
        kept = session.upload("images", images()["images"])
        assert works(session)
        if (child := os.fork()) == 0:
            for action in (lambda: session.run(None, images()), kept.numpy):
                with pytest.raises(tenon.UnsupportedError, match="does not survive fork"):
                    action()
            del session, kept, action
            os._exit(0 if works(create(providers=["cpu"])) else 1)
        assert os.waitpid(child, 0)[1] == 0 and works(session)
    """)


def test_the_validation_layers_are_watching(monkeypatch):
    monkeypatch.setenv("VULKAN_TROUBLE", "no_barriers")
    result = subprocess.run([TENON, "run", DIGITS, "-p", "vulkan"], capture_output=True, text=True)
    assert result.returncode == -signal.SIGTRAP and "SYNC-HAZARD" in result.stdout
