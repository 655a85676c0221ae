"""A model with every kind of stored thing: packed weights, a pinned table, and small constants."""

import numpy as np
import tenon

from tests.helpers import cli_json, model, rnd, save

IDS = np.array([[3, 1, 4, 1, 5]])
BODY = """e = Gather({0}table, ids) t = Transpose({0}first) a = MatMul(e, t) b = Add(a, {0}bias)
          r = Relu(b) y = MatMul(r, {0}second)"""


def weights(width=128, seed=0):
    shapes = {
        "table": (100, width),
        "first": (width, width),
        "bias": (width,),
        "second": (width, 80),
    }
    return {name: rnd(*shape, seed=seed) for name, shape in shapes.items()}


def network(values, prefix=""):
    constants = {prefix + name: value for name, value in values.items()}
    return model(BODY.format(prefix), {"ids": IDS}, "y", constants)


def write(path, values=None, **keywords):
    return save(network(values or weights()), path, **keywords)


def start(source, **keywords):
    """The answer and the statistics of a new session."""
    with tenon.Session(source, **keywords) as session:
        return session.run(None, {"ids": IDS})[0], session.stats()


def truth(values, optimize=True):
    """The answer without any cache, which must also be the right one."""
    answer, _ = start(network(values).SerializeToString(), cache=False, optimize=optimize)
    hidden = np.maximum(values["table"][IDS] @ values["first"].T + values["bias"], 0)
    np.testing.assert_allclose(answer, hidden @ values["second"], atol=1e-5 * np.abs(answer).max())
    return answer


def assert_answers(source, values, **keywords):
    """Returns the session's statistics."""
    answer, stats = start(source, **keywords)
    np.testing.assert_array_equal(answer, truth(values))
    return stats


def warm(path, *flags, **keywords):
    """The statistics of a start in a process of its own."""
    return cli_json("cache", "warm", path, *flags, **keywords)


def entries(folder):
    return sorted(folder.rglob("*.blob"))


def snapshot(folder):
    return {path: (path.stat().st_size, path.stat().st_ctime_ns) for path in folder.rglob("*")}
