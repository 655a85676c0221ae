"""Reads the digits drawn in drawings.txt with a small trained network. Try editing them."""

from pathlib import Path

import numpy as np
import tenon

FOLDER = Path(__file__).parent
INK = {".": 0.0, "+": 0.5, "#": 1.0}

drawings = (FOLDER / "drawings.txt").read_text()
rows = [[[INK[pixel] for pixel in part] for part in line.split()] for line in drawings.splitlines()]
images = np.array(rows, dtype=np.float32).swapaxes(0, 1)[:, None]  # [digit, 1, row, column]

with tenon.Session(FOLDER / "digits.onnx") as session:
    (probabilities,) = session.run(None, {"images": images})

print(drawings.replace(".", " "))
print(" ".join(f"{p.argmax()} ({p.max():.0%})".ljust(8) for p in probabilities))
