"""Embeds texts with the sentence-transformers library."""

import functools
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from sentence_transformers import SentenceTransformer

from dataeff_core import Array
from dataeff_core.nn import exact_float32
from dataeff_pretrained.files import read_json
from dataeff_pretrained.loading import OPTIONS, for_inference, loading, require_all_weights

_TOKENS_AT_ONCE = 4096
_MOST_PADDING = 0.25


@functools.lru_cache(maxsize=1)
def _load(folder: Path, _digest: str, device: str) -> Any:
    with loading(folder):
        model = SentenceTransformer(
            str(folder),
            device=device,
            trust_remote_code=False,
            local_files_only=True,
            model_kwargs={**OPTIONS},
        )
        _check_weights(folder, model)
    return for_inference(model, device)


def _check_weights(folder: Path, model: Any) -> None:
    """Load each transformer once more, since the library does not pass on which weights were missing."""
    listing = folder / "modules.json"
    paths = [module["path"] for module in read_json(listing, list)] if listing.exists() else [""]
    for path, module in zip(paths, model, strict=False):
        if (part := getattr(module, "auto_model", None)) is not None:
            options = OPTIONS | {"config": part.config, "output_loading_info": True}
            require_all_weights(folder, type(part).from_pretrained(folder / path, **options)[1])


def embed(folder: Path, digest: str, prompt: str | None, texts: Array, device: str) -> Array:
    """Return each text's embedding, and in a last column the number of tokens at which it was cut, or 0."""
    model = _load(folder, digest, device)
    if prompt is None:
        prompt = model.prompts.get(model.default_prompt_name)
    valid = [text.encode(errors="replace").decode() for text in texts]  # the tokenizer refuses half an emoji
    lengths, limit = _count_tokens(model, [(prompt or "") + text for text in valid])
    batches = list(_by_length(lengths)) if device == "cpu" else [np.arange(len(valid))]
    with exact_float32():
        parts = [
            model.encode([valid[row] for row in rows], prompt=prompt, batch_size=256, show_progress_bar=False)
            for rows in batches
        ]
    embeddings = np.concatenate(parts)[np.concatenate(batches).argsort()]
    return np.column_stack([embeddings, np.where(lengths > limit, limit, 0)]).astype(np.float32)


def _count_tokens(model: Any, texts: list[str]) -> tuple[Array, int]:
    """Return each text's tokens, counted to one past the most that the model reads; and that limit."""
    if not callable(model.tokenizer):  # static embeddings need no padding, and have no limit
        return np.ones(len(texts), int), 1
    limit = min(model.max_seq_length, 2**24)
    tokens = model.tokenizer(texts, truncation=True, max_length=limit + 1)["input_ids"]
    return np.array([len(each) for each in tokens]), limit


def _by_length(lengths: Array) -> Iterator[Array]:
    """Yield batches of about equal length, since on a CPU padding costs as much as text."""
    order, start = lengths.argsort(kind="stable"), 0
    for end, length in enumerate(lengths[order[1:]], 1):
        is_longer = length > (1 + _MOST_PADDING) * lengths[order[start]]
        if is_longer or (end + 1 - start) * length > _TOKENS_AT_ONCE:
            yield order[start:end]
            start = end
    yield order[start:]
