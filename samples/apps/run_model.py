"""Loads a plugin at run time, shows which nodes it takes, and runs a model on zeros.

python run_model.py MODEL [PROVIDER ...]
"""

import sys

import numpy as np
import tenon

model, *providers = sys.argv[1:]
with tenon.Session(model, providers=[*providers, "cpu"]) as session:
    for node in session.explain():
        print(f"{node['node']} ({node['op']}) runs on {node['provider']}")
    feeds = {
        value.name: np.zeros(
            [size if isinstance(size, int) else 1 for size in value.shape or []], np.float32
        )
        for value in session.get_inputs()
    }
    print(*session.run(None, feeds)[0].ravel())
