"""What is known of some models on the hub without downloading them."""

import re

import attrs

DINOV2 = "facebook/dinov2-small"
SIGLIP = "google/siglip-base-patch16-224"
MINILM = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

_E5 = re.compile(r"intfloat/(multilingual-)?e5-(small|base|large)(-v2|-unsupervised)?", re.IGNORECASE)


@attrs.frozen
class KnownModel:
    """A model's pinned commit, and its cost for an image of 224 pixels or a text of 25 tokens."""

    commit: str
    flops: float


KNOWN = {
    DINOV2: KnownModel("ed25f3a31f01632728cabb09d1542f84ab7b0056", flops=12e9),
    SIGLIP: KnownModel("7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed", flops=35e9),
    "microsoft/resnet-50": KnownModel("34c2154c194f829b11125337b98c8f5f9965ff19", flops=8e9),
    MINILM: KnownModel("1110a243fdf4706b3f48f1d95db1a4f5529b4d41", flops=0.55e9),
    MULTILINGUAL: KnownModel("e8f8c211226b894fcb81acc59f3b34ba3efd5f42", flops=1.1e9),
    "intfloat/e5-small-v2": KnownModel("ffb93f3bd4047442299a41ebb6fa998a38507c52", flops=1.2e9),
    "sentence-transformers/all-mpnet-base-v2": KnownModel(
        "e8c3b32edf5434bc2275fc9bab85f82640a19130", flops=4.3e9
    ),
}


def makers_prompt(model: str) -> str | None:
    """Return the prompt that a model's makers ask for when it gives features, if its files do not say."""
    return "query: " if _E5.fullmatch(model) else None
