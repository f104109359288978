"""Embeds texts with a model of the sentence-transformers library."""

import functools
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from sentence_transformers import SentenceTransformer

from dataeff_core import Array
from dataeff_core.frozen import note_provenance
from dataeff_core.nn import exact_float32
from dataeff_pretrained.fast_texts import VECTOR_LENGTH, speed_up_text_model
from dataeff_pretrained.files import read_json
from dataeff_pretrained.loading import OPTIONS, for_inference, loading, require_all_weights
from dataeff_pretrained.pieces import Pieces, split_texts
from dataeff_pretrained.precision import asks_for_float32

_TEXTS_AT_ONCE = 256
_TOKENS_AT_ONCE = 1024
_MOST_PADDING = 0.25


@functools.lru_cache(maxsize=3)
def _load(folder: Path, _digest: str, device: str, exact: bool) -> tuple[Any, str]:
    """Return the model, and the name of its precision."""
    with loading(folder):
        model = SentenceTransformer(
            str(folder),
            device=device,
            trust_remote_code=False,
            local_files_only=True,
            model_kwargs={**OPTIONS},
        )
        _check_weights(folder, model)
    return model, for_inference(model, device, speed_up_text_model, exact=exact)


def _check_weights(folder: Path, model: Any) -> None:
    """Load each transformer once more, since the library does not pass on which weights were missing."""
    listing = folder / "modules.json"
    paths = [module["path"] for module in read_json(listing, list)] if listing.exists() else [""]
    for path, module in zip(paths, model, strict=False):
        transformer = getattr(module, "auto_model", None)
        if transformer is not None:
            options = OPTIONS | {"config": transformer.config, "output_loading_info": True}
            _, loading_info = type(transformer).from_pretrained(folder / path, **options)
            require_all_weights(folder, loading_info)


def embed(
    folder: Path, digest: str, texts: Array, device: str, *, prompt: str | None, most_pieces: int
) -> Array:
    """Return each text's embedding, and in a last column the number of tokens at which it was cut, or 0."""
    model, precision = _load(folder, digest, device, asks_for_float32())
    note_provenance("precision", precision)
    if prompt is None:
        prompt = model.prompts.get(model.default_prompt_name)
    valid = [text.encode(errors="replace").decode() for text in texts]  # the tokenizer refuses half an emoji
    if callable(model.tokenizer):
        split = split_texts(valid, model.tokenizer, prompt or "", model.max_seq_length, most_pieces)
    else:  # static embeddings have no limit
        split = [Pieces([text]) for text in valid]

    embedded = _embed_pieces(model, [text for pieces in split for text in pieces.texts], prompt, device)
    ends = np.cumsum([len(pieces.texts) for pieces in split])
    embeddings = [_mean_direction(rows) for rows in np.split(embedded, ends[:-1])]
    return np.column_stack([embeddings, [pieces.cut_at for pieces in split]]).astype(np.float32)


def _mean_direction(embeddings: Array) -> Array:
    """Return the mean of a text's pieces at their mean length, so that a long text is like a short one."""
    if len(embeddings) == 1:
        return np.asarray(embeddings[0])
    mean = embeddings.mean(0)
    length = np.linalg.norm(embeddings, axis=1).mean()
    return np.asarray(mean * length / (np.linalg.norm(mean) or 1))


def _embed_pieces(model: Any, texts: list[str], prompt: str | None, device: str) -> Array:
    """Do what the library's `encode` does, in batches that are sized by their tokens."""
    order = np.argsort([len(text) for text in texts], kind="stable")
    places, embeddings = [], []
    with torch.inference_mode(), exact_float32():
        for start in range(0, len(texts), _TEXTS_AT_ONCE):
            chunk = order[start : start + _TEXTS_AT_ONCE]
            inputs = model.preprocess([texts[place] for place in chunk], prompt=prompt)
            for rows, batch in _batches(inputs, device):
                places.append(chunk[rows])
                embeddings.append(model(batch)["sentence_embedding"][:, : model.truncate_dim].cpu().numpy())
    return np.concatenate(embeddings)[np.concatenate(places).argsort()]


def _batches(inputs: dict[str, Any], device: str) -> Iterator[tuple[Array | slice, dict[str, Any]]]:
    """Yield some of the rows of tokenized texts, each time with the model's inputs for those rows."""
    tensors = {name: value for name, value in inputs.items() if isinstance(value, torch.Tensor)}
    if device != "cpu" or "attention_mask" not in inputs:
        yield slice(None), {**inputs, **{name: value.to(device) for name, value in tensors.items()}}
        return
    is_real = inputs["attention_mask"].bool()
    by_token = {name: value for name, value in tensors.items() if value.shape == is_real.shape}
    for rows in _by_length(is_real.sum(1).numpy()):
        columns = is_real[rows].any(0)
        yield rows, {**inputs, **{name: value[rows][:, columns] for name, value in by_token.items()}}


def _by_length(lengths: Array) -> Iterator[Array]:
    """Yield batches of about equal length that fit the processor's cache."""
    order = lengths.argsort(kind="stable")
    start = 0
    for end, length in enumerate(lengths[order[1:]], 1):
        # A batch of very few tokens wastes more than padding to a whole vector does.
        shortest = lengths[order[start]]
        is_longer = length > max(shortest + -shortest % VECTOR_LENGTH, (1 + _MOST_PADDING) * shortest)
        if is_longer or (end + 1 - start) * length > _TOKENS_AT_ONCE:
            yield order[start:end]
            start = end
    yield order[start:]
