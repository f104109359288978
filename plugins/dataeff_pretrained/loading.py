"""Loads any model of the Hugging Face libraries safely, and readies it for inference."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
import transformers
from torch import nn

from dataeff_core import InputError
from dataeff_pretrained.precision import name_of, precision_for, uses_onednn

SpeedUp = Callable[[Any, torch.dtype], None]
OPTIONS: dict[str, Any] = {
    "use_safetensors": True,
    "use_kernels": False,
    "attn_implementation": None,
    "dtype": torch.float32,
}
"""For `from_pretrained`. Left to itself or to a config, it fetches compiled kernels from the hub."""


@contextmanager
def loading(folder: Path) -> Iterator[None]:
    """Keep the library quiet and torch's generator as it is, and turn a failure into bad input."""
    transformers.logging.set_verbosity_error()  # it would list the classifier that is left out
    transformers.logging.disable_progress_bar()
    try:
        with torch.random.fork_rng([]):
            yield
    except (InputError, MemoryError):
        raise
    except Exception as error:  # each library that reads one of the files has errors of its own
        reason = str(error).strip().partition("\n")[0]
        raise InputError(f"Cannot load the model in {folder}. {type(error).__name__}: {reason}") from error


def require_all_weights(folder: Path, loading_info: dict[str, Any]) -> None:
    """Refuse a model of which the library has drawn some weights at random, since its file lacks them."""
    missing = [
        key for key in loading_info["missing_keys"] if "pooler" not in key and "num_batches" not in key
    ]
    if missing:
        raise InputError(
            f"The model in {folder} lacks {len(missing)} of its weights, such as {min(missing)}."
        )


def for_inference(model: nn.Module, device: str, speed_up: SpeedUp, *, exact: bool) -> str:
    """Freeze a model on its device, and speed it up on a CPU. Return the name of its precision."""
    model.to(device).eval().requires_grad_(False)
    precision = precision_for(model, device, exact=exact)
    if uses_onednn(device):
        speed_up(model, precision)
    return name_of(precision)
