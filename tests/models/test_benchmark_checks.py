"""The benchmark's own guards."""

import numpy as np
import pytest

from bench import checks
from tests.helpers import f32, model, ones, rnd, session


@pytest.mark.parametrize(
    "wrong", [f32([1, 2.001]), f32([1, np.nan]), f32([[1, 2]]), np.array([1.0, 2])]
)
def test_a_mismatch_is_refused(wrong):
    assert checks.require_match("it", [f32([1, 2.0001])], [f32([1, 2])]) < 1e-4
    with pytest.raises(checks.RefusedError, match="differs"):
        checks.require_match("it", [wrong], [f32([1, 2])])


def test_a_model_that_ignores_its_input_is_refused():
    def require_response(gain):
        proto = model(
            "m = Mul(x, gain) y = Add(m, one)", {"x": ones(9)}, "y", {"gain": gain, "one": 1.0}
        )
        runner = session(proto)
        checks.require_response(
            lambda feeds: runner.run(None, feeds), {"x": rnd(9)}, {"x": rnd(9, seed=1)}
        )

    require_response(1.0)
    with pytest.raises(checks.RefusedError, match="barely depends on its input"):
        require_response(1e-4)
