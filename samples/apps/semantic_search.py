"""Finds the lines of a file that are nearest in meaning: python semantic_search.py FILE QUESTION.

It needs huggingface_hub and tokenizers.
"""

import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import numpy.typing as npt
import tenon
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
BATCH = 32


class Embedder:
    """Turns texts into vectors of length 1, whose products tell how alike they are."""

    def __init__(self, threads: int | None = None) -> None:
        model = hf_hub_download(REPOSITORY, "onnx/model.onnx")
        self.session = tenon.Session(model, threads=threads)
        self.tokenizer = Tokenizer.from_file(hf_hub_download(REPOSITORY, "tokenizer.json"))
        self.tokenizer.enable_padding()
        self.tokenizer.enable_truncation(256)

    def __call__(self, texts: Sequence[str]) -> npt.NDArray[np.float32]:
        tokens = self.tokenizer.encode_batch(list(texts))
        ids = np.array([each.ids for each in tokens])
        mask = np.array([each.attention_mask for each in tokens])
        feeds = {"input_ids": ids, "attention_mask": mask, "token_type_ids": 0 * ids}
        sums = np.einsum("btd,bt->bd", self.session.run(None, feeds)[0], mask.astype(np.float32))
        vectors: npt.NDArray[np.float32] = sums / np.linalg.norm(sums, axis=1, keepdims=True)
        return vectors


def lines_of(file: str) -> list[str]:
    lines = [line for line in Path(file).read_text("utf-8-sig").splitlines() if line.strip()]
    if not lines:
        sys.exit(f"{file} has no text")
    return lines


def main(file: str, question: str) -> None:
    embed, lines = Embedder(), lines_of(file)
    vectors = np.concatenate([embed(lines[i : i + BATCH]) for i in range(0, len(lines), BATCH)])
    scores = vectors @ embed([question])[0]
    for index in np.argsort(-scores)[:3]:
        print(f"{scores[index]:.2f}  {lines[index]}")


if __name__ == "__main__":
    main(*sys.argv[1:])
