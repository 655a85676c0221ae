"""Embeds each line of a file on a pool of actors: python embed_on_ray.py FILE OUTPUT.npy [ACTORS].

It needs Tenon's `ray` extra, and semantic_search.py beside it. A session reaches each actor as its
model's path and its options, so every machine of a cluster needs the file at that path.
"""

import os
import sys
from typing import Any

import numpy as np
import ray
import semantic_search
from semantic_search import BATCH, Embedder, lines_of


class Worker:
    def __init__(self, embed: Embedder) -> None:
        self.embed = embed
        stats = embed.session.stats()
        self.report = (
            f"process {os.getpid()} shares {stats['mapped_bytes'] >> 20} MB of weights,"
            f" and has {stats['private_weight_bytes'] >> 20} MB of its own"
        )

    def __call__(self, batch: dict[str, Any]) -> dict[str, Any]:
        vectors = self.embed(batch["text"])
        return {"line": batch["line"], "vector": vectors, "report": [self.report] * len(vectors)}


def main(file: str, output: str, actors: str = "2") -> None:
    ray.cloudpickle.register_pickle_by_value(semantic_search)
    items = [{"line": line, "text": text} for line, text in enumerate(lines_of(file))]
    rows = (
        ray.data.from_items(items)
        .map_batches(
            Worker,
            fn_constructor_args=(Embedder(threads=1),),
            batch_size=BATCH,
            compute=ray.data.ActorPoolStrategy(size=int(actors)),
        )
        .take_all()
    )
    np.save(output, [row["vector"] for row in sorted(rows, key=lambda row: row["line"])])
    print(*sorted({row["report"] for row in rows}), sep="\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
