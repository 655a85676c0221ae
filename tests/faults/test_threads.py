"""Concurrent runs, the thread pool, and fork."""

import os
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tenon

from tests.helpers import PARTIAL, in_new_process, model, ones, rnd, save, session


def conv_model():
    body = "c = Conv<pads=[1, 1, 1, 1]>(x, w) y = Relu(c)"
    return model(body, {"x": ones(1, 8, 4, 4)}, "y", {"w": rnd(8, 8, 3, 3)})


@pytest.mark.parametrize(
    "providers",
    [["cpu"], ["onednn"], ["vulkan"], [PARTIAL, "cpu"]],
    ids=["cpu", "onednn", "vulkan", "split"],
)
def test_concurrent_runs_give_the_serial_results(providers):
    with ThreadPoolExecutor(1) as creator:  # Its thread is gone before the runs.
        runner = creator.submit(session, conv_model(), providers=providers, threads=3).result()
    inputs = [{"x": rnd(1 + i % 3, 8, 5 + i % 37, 40 - i % 23)} for i in range(200)]
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda feeds: runner.run(None, feeds), inputs))
    # Only cpu's results are the same for any number of threads.
    serial = session(conv_model(), providers=providers, threads=1 if "cpu" in providers else 3)
    for feeds, result in zip(inputs, results, strict=True):
        np.testing.assert_array_equal(result[0], serial.run(None, feeds)[0])


def test_a_run_releases_the_gil_and_survives_close():
    x = ones(3000, 3000)
    runner = session(model("y = MatMul(x, x)", {"x": x}), threads=1)
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(runner.run, None, {"x": x})
        time.sleep(0.05)
        assert not running.done()  # With the GIL held, this line could only come after the run.
        runner.close()
        assert (running.result()[0] == 3000).all()
    with pytest.raises(tenon.InvalidArgumentError, match="closed"):
        runner.run(None, {"x": x})


@pytest.fixture
def square(tmp_path):
    return save(model("p = MatMul(x, x) y = Relu(p)", {"x": ones(2, 2)}), tmp_path / "m.onnx")


PRELUDE = """
import os, sys, threading, time, numpy as np, tenon
x = np.ones((256, 256), np.float32)
def works(session):
    return (session.run(None, {"x": x})[0] == 256).all()
def workers():
    names = [open(f"/proc/self/task/{task}/comm").read() for task in os.listdir("/proc/self/task")]
    return names.count("tenon-worker\\n")
"""


@pytest.mark.parametrize("provider", ["cpu", "onednn"])  # A Vulkan driver has threads of its own.
def test_sessions_share_one_pool_that_idles_and_ends(square, provider):
    script = """
sessions = [tenon.Session(sys.argv[1], providers=sys.argv[2], threads=n) for n in (3, 3, 2)]
assert all(map(works, sessions))
time.sleep(0.2)
assert workers() == 2 and len(os.listdir("/proc/self/task")) == 3
before = time.process_time()
time.sleep(0.3)
assert time.process_time() - before < 0.1
del sessions
time.sleep(0.1)
assert workers() == 0
"""
    in_new_process(
        PRELUDE + script, square, provider, env=os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    )


def test_the_default_thread_count_follows_affinity(square):
    script = """
os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
session = tenon.Session(sys.argv[1])
assert works(session) and session.stats()["threads"] == 1 and workers() == 0
"""
    in_new_process(PRELUDE + script, square)


@pytest.mark.parametrize("provider", ["cpu", "onednn"])
def test_a_session_survives_fork_while_other_threads_run_it(square, provider):
    script = """
def start():
    return tenon.Session(sys.argv[1], providers=sys.argv[2], threads=2)
session = start()
is_over = threading.Event()
def keep_running():
    while not is_over.is_set():
        session.run(None, {"x": x[:size, :size]})
size = 64
threads = [threading.Thread(target=keep_running) for _ in range(2)]
[thread.start() for thread in threads]
for size in range(64, 84):
    child = os.fork()
    if child == 0:
        is_fine = works(session)
        time.sleep(0.02)
        is_fine &= workers() == 1
        session.close()
        os._exit(0 if is_fine and works(start()) else 1)
    assert os.waitpid(child, 0)[1] == 0
is_over.set()
assert works(session)
"""
    in_new_process(PRELUDE + script, square, provider)


def test_a_provider_that_does_not_survive_fork_is_refused_in_the_child(square):
    script = """
session = tenon.Session(sys.argv[1], providers=[sys.argv[2], "cpu"])
if os.fork() == 0:
    try:
        works(session)
    except tenon.UnsupportedError as error:
        print(error, flush=True)
    session.close()
    os._exit(0 if works(tenon.Session(sys.argv[1], providers=[sys.argv[2], "cpu"])) else 1)
assert os.wait()[1] == 0 and works(session)
"""
    assert (
        "'partial' does not survive fork"
        in in_new_process(PRELUDE + script, square, PARTIAL).stdout
    )
