"""Writes test cases for sample_op.cc in ONNX's format, for `tenon-conform --cases FOLDER`."""

import sys
from pathlib import Path

import numpy as np
import onnx
import onnx.parser
from onnx import numpy_helper

MODEL = """
<ir_version: 8, opset_import: ["com.example": 1]>
snake (float[rows, columns] x) => (float[rows, columns] y) {{
    y = com.example.Snake<alpha = {alpha}>(x)
}}
"""

for alpha in (0.5, 1.0, -3.0):
    case = Path(sys.argv[1], f"snake_alpha_{alpha}")
    for index, shape in enumerate([(61, 67), (1, 1), (0, 3)]):
        data = case / f"test_data_set_{index}"
        data.mkdir(parents=True, exist_ok=True)
        x = np.random.default_rng(index).standard_normal(shape, np.float32)
        y = x + np.sin(alpha * x) ** 2 / alpha
        onnx.save_tensor(numpy_helper.from_array(x), data / "input_0.pb")
        onnx.save_tensor(numpy_helper.from_array(y), data / "output_0.pb")
    onnx.save(onnx.parser.parse_model(MODEL.format(alpha=alpha)), case / "model.onnx")
