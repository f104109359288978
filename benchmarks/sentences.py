"""Times `sentences`, with an empty cache, against the library's own `encode` of the same texts.

    python benchmarks/sentences.py [TEXTS]

Both models are loaded beforehand, and torch has one thread. The times are CPU seconds.
"""

import os
import sys
import tempfile
import time

import numpy as np
import torch
from sentence_transformers import SentenceTransformer

from dataeff_pretrained import Sentences
from dataeff_texts import AgNews, Banking77


def timed(encode, *arguments):
    started = time.process_time()
    return encode(*arguments), time.process_time() - started


if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 2000
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as os.environ["DATAEFF_CACHE"]:
        ours = Sentences()
        library = SentenceTransformer(str(ours.folder()), device="cpu", model_kwargs={"use_kernels": False})
        ours.encode(["warm up"], "cpu"), library.encode(["warm up"])
        for dataset in (Banking77(), AgNews()):
            texts = dataset.load().train.items[:count]
            expected, theirs = timed(library.encode, list(texts))
            found, first = timed(ours.encode, texts, "cpu")
            _, cached = timed(ours.encode, texts, "cpu")
            print(
                f"{type(dataset).__name__}, {len(texts):,} texts: the library {theirs:.1f} s, "
                f"dataeff {first:.1f} s ({first / theirs:.2f} times), cached {cached:.3f} s; "
                f"they differ by {np.abs(found - expected).max():.0e}"
            )
