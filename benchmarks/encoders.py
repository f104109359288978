"""Times each pre-trained encoder beside its library's default call, in CPU time on one thread.

Usage: python benchmarks/encoders.py [MODEL ...], with parts of the models' names. By default it times all.

The models are loaded beforehand. dataeff's time includes filling an empty cache. The images are CIFAR-10's,
and the texts come in equal shares from the standard benchmark's four sets.
"""

import os
import sys
import tempfile
import time

import numpy as np
import torch
import transformers
from PIL import Image
from sentence_transformers import SentenceTransformer

from dataeff_cifar import Cifar10
from dataeff_core.contract.items import prepared
from dataeff_core.frozen import Encoding
from dataeff_pretrained import Backbone, Sentences
from dataeff_pretrained.onednn import peak_flops
from dataeff_texts import AgNews, Banking77, Sst2, Trec

ENCODERS = [
    (Backbone("facebook/dinov2-small"), 32),
    (Backbone("google/siglip-base-patch16-224"), 16),
    (Backbone("microsoft/resnet-50"), 32),
    (Sentences("sentence-transformers/all-MiniLM-L6-v2"), 1024),
    (Sentences("intfloat/e5-small-v2", prompt="query: "), 512),
    (Sentences("sentence-transformers/all-mpnet-base-v2"), 256),
]
"""Each with the number of items on which it is timed."""
PRECISIONS = {"float32": "float32", "default": ""}


def library_call(encoder):
    """Return the function that the model's card shows."""
    folder = encoder.folder()
    if isinstance(encoder, Sentences):
        model = SentenceTransformer(str(folder), device="cpu", model_kwargs={"use_kernels": False})
        return lambda texts: model.encode(list(texts), prompt=encoder.prompt)

    processor = transformers.AutoImageProcessor.from_pretrained(folder)
    model = transformers.AutoModel.from_pretrained(folder, use_kernels=False)
    forward = getattr(model, "get_image_features", model)

    @torch.no_grad()
    def encode(images):
        pictures = [Image.fromarray(image.transpose(1, 2, 0)) for image in images]
        return forward(**processor(pictures, return_tensors="pt")).pooler_output.flatten(1).numpy()

    return encode


def dataeff_call(encoder):
    return lambda items: Encoding.of(encoder, "cpu", items).features(prepared(items))


def timed(encode, items, count):
    """Return the features of `count` items and the seconds for each, after a call on some others."""
    encode(items[count : count + count // 8])
    started = time.process_time()
    features = encode(items[:count])
    return features, (time.process_time() - started) / count


def least_cosine(first, second):
    lengths = np.linalg.norm(first, axis=1) * np.linalg.norm(second, axis=1)
    return ((first * second).sum(1) / lengths).min()


def compare(encoder, items, count):
    expected, theirs = timed(library_call(encoder), items, count)
    print(f"{encoder.model}: the library takes {1000 * theirs:.1f} ms an item")
    for name, asked in PRECISIONS.items():
        os.environ["DATAEFF_PRECISION"] = asked
        found, ours = timed(dataeff_call(encoder), items, count)
        peak_flops.cache_clear()
        peak = peak_flops()
        print(
            f"  {name}: {1000 * ours:.1f} ms, {theirs / ours:.1f}× (target 3× in bfloat16); "
            f"least cosine {least_cosine(found, expected):.4f}; "
            f"{encoder.flops_per_item / ours / peak:.0%} of a peak of {peak / 1e9:.0f} GFLOPS",
            flush=True,
        )


if __name__ == "__main__":
    torch.set_num_threads(1)
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    images = np.array(Cifar10(batches=1).load().train.items[:64])
    sets = [dataset().load().train.items[:512] for dataset in (Banking77, Trec, Sst2, AgNews)]
    texts = np.stack(sets, axis=1).ravel()
    with tempfile.TemporaryDirectory() as os.environ["DATAEFF_CACHE"]:
        for encoder, count in ENCODERS:
            if any(part in encoder.model for part in sys.argv[1:] or [""]):
                compare(encoder, texts if isinstance(encoder, Sentences) else images, count)
