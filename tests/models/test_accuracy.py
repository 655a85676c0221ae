"""The fast methods of cpu are as exact as float32 should be."""

import pytest

from bench import accuracy
from bench.runtimes import Settings
from bench.suites import SUITES

pytestmark = pytest.mark.full


@pytest.mark.parametrize("name", SUITES["steady"])
def test_the_error_against_float64(name):
    errors = accuracy.measure(name, Settings(2, "cpu", "f32"))
    assert errors["ORT"] < 1e-2  # Or else the reference is wrong.
    assert errors["Tenon"] <= max(4 * errors["ORT"], 1e-5)
