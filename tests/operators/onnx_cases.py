"""The backend cases of the installed onnx package."""

import re
from pathlib import Path

import onnx

DATA = Path(onnx.__file__).parent / "backend/test/data"

# They expect 1.9e-7 where the specification gives exactly 0, at a tolerance of 1e-7.
MISTAKEN = ["test_dft_inverse", "test_dft_inverse_opset19"]

# ImageDecoder, the training domain, and results that are one draw of NumPy's random numbers.
LEFT_OUT = re.compile(
    r"image_decoder|adagrad|adam|test_(nesterov_)?momentum|gradient|bernoulli|training_dropout(?!_zero)"
)


def read(folder, kind):
    paths = sorted(folder.glob(f"{kind}_*.pb"), key=lambda path: int(path.stem.split("_")[1]))
    return [onnx.load_tensor(path) for path in paths]
