"""Embeds the names of classes with the text tower of CLIP or SigLIP."""

import functools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
import transformers
from torch.nn.functional import normalize

from dataeff_core import Array
from dataeff_core.nn import exact_float32
from dataeff_pretrained.loading import OPTIONS, for_inference, loading, require_all_weights
from dataeff_pretrained.onednn import speed_up_linear_layers

_TEXTS_AT_ONCE = 32


@functools.lru_cache(maxsize=1)
def _load(folder: Path, _digest: str, device: str) -> tuple[Any, Any]:
    """Return the tokenizer, and the model without its image tower."""
    only_local: dict[str, Any] = {"trust_remote_code": False, "local_files_only": True}
    with loading(folder):
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder, **only_local)
        model, loading_info = transformers.AutoModel.from_pretrained(
            folder, output_loading_info=True, **only_local, **OPTIONS
        )
        require_all_weights(folder, loading_info)
    del model.vision_model
    for_inference(model, device, speed_up_linear_layers, exact=True)  # there are too few names to save on
    return tokenizer, model


def embed_names(folder: Path, digest: str, names: Sequence[str], device: str) -> Array:
    """Return a vector of unit length for each name, in the space of the image features."""
    tokenizer, model = _load(folder, digest, device)
    # These models were trained on lower case. The tokenizer refuses half an emoji.
    texts = [name.lower().encode(errors="replace").decode() for name in names]
    # SigLIP reads its last position, so it needs the padding that it was trained with.
    length = model.config.text_config.max_position_embeddings
    tokens = tokenizer(texts, padding="max_length", truncation=True, max_length=length, return_tensors="pt")
    with torch.inference_mode(), exact_float32():
        batches = tokens["input_ids"].to(device).split(_TEXTS_AT_ONCE)
        embeddings = torch.cat([model.get_text_features(batch).pooler_output for batch in batches])
    return normalize(embeddings).cpu().numpy()
