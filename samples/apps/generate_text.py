"""Continues a text with GPT-2, whose keys and values stay in buffers that are never copied.

pip install huggingface_hub onnx safetensors tokenizers
python generate_text.py "The secret of a good joint is" [TOKENS]
"""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
import onnx.parser
import tenon
from huggingface_hub import hf_hub_download
from onnx import numpy_helper
from safetensors.numpy import load_file
from tokenizers import Tokenizer

REPOSITORY = "distilbert/distilgpt2"

# GroupQueryAttention writes the new rows into a cache of any capacity.
LAYER = """
  a{i} = LayerNormalization(x{i}, h_{i}_ln_1_weight, h_{i}_ln_1_bias)
  qkv{i} = local.Linear(a{i}, h_{i}_attn_c_attn_weight, h_{i}_attn_c_attn_bias)
  b{i}, new_keys{i}, new_values{i} = com.microsoft.GroupQueryAttention
      <num_heads={heads}, kv_num_heads={heads}>(qkv{i}, "", "", keys{i}, values{i}, last, total)
  c{i} = local.Linear(b{i}, h_{i}_attn_c_proj_weight, h_{i}_attn_c_proj_bias)
  d{i} = Add(x{i}, c{i})
  e{i} = LayerNormalization(d{i}, h_{i}_ln_2_weight, h_{i}_ln_2_bias)
  f{i} = local.Linear(e{i}, h_{i}_mlp_c_fc_weight, h_{i}_mlp_c_fc_bias)
  g{i} = Gelu<approximate="tanh">(f{i})
  h{i} = local.Linear(g{i}, h_{i}_mlp_c_proj_weight, h_{i}_mlp_c_proj_bias)
  x{following} = Add(d{i}, h{i})
"""
MODEL = """
<ir_version: 9, opset_import: ["": 20, "com.microsoft": 1, "local": 1]>
gpt2 (int64[1, n] ids, int64[n] positions, int32[1] last, int32 total, {inputs})
    => (float[1, ?] logits, {outputs}) <int64 final = {{-1}}> {{
  words = Gather(wte_weight, ids)
  places = Gather(wpe_weight, positions)
  x0 = Add(words, places)
  {layers}
  state = Gather<axis=1>(x{count}, final)
  normal = LayerNormalization(state, ln_f_weight, ln_f_bias)
  logits = Gemm<transB=1>(normal, wte_weight)
}}
<domain: "local", opset_import: ["": 20]>
Linear (x, w, b) => (y) {{ p = MatMul(x, w) y = Add(p, b) }}
"""


def build(config: dict[str, Any], caches: list[str]) -> bytes:
    count = config["n_layer"]
    layers = (LAYER.format(i=i, following=i + 1, heads=config["n_head"]) for i in range(count))
    text = MODEL.format(
        inputs=", ".join(f"float[1, ?, ?, ?] {name}" for name in caches),
        outputs=", ".join(f"float[1, ?, ?, ?] new_{name}" for name in caches),
        layers="".join(layers),
        count=count,
    )
    model = onnx.parser.parse_model(text)
    for key, array in load_file(hf_hub_download(REPOSITORY, "model.safetensors")).items():
        name = key.removeprefix("transformer.").replace(".", "_")
        if name in text:
            model.graph.initializer.append(numpy_helper.from_array(array, name))
    return bytes(model.SerializeToString())


def main(prompt: str, count: str = "32") -> None:
    config = json.loads(Path(hf_hub_download(REPOSITORY, "config.json")).read_text())
    tokenizer = Tokenizer.from_file(hf_hub_download(REPOSITORY, "tokenizer.json"))
    tokens = tokenizer.encode(prompt).ids or [config["bos_token_id"]]
    capacity = len(tokens) + int(count)
    if capacity > config["n_positions"]:
        sys.exit(f"that makes {capacity} tokens, but the model takes {config['n_positions']}")
    shape = (1, config["n_head"], capacity, config["n_embd"] // config["n_head"])
    cache = {
        f"{kind}{i}": np.zeros(shape, np.float32)
        for i in range(config["n_layer"])
        for kind in ["keys", "values"]
    }
    session = tenon.Session(build(config, [*cache]))
    seen = 0
    while len(tokens) < capacity:
        feeds = {"ids": [tokens[seen:]], "positions": [*range(seen, len(tokens))]}
        seen = len(tokens)
        logits, *_ = session.run(
            None,
            {**feeds, **cache, "last": [seen - 1], "total": seen},
            donate={name: f"new_{name}" for name in cache},
        )
        tokens.append(int(logits.argmax()))
    print(tokenizer.decode(tokens))


if __name__ == "__main__":
    main(*sys.argv[1:])
