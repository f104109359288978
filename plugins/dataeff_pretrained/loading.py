"""Loads any model of the Hugging Face libraries safely, and readies it for inference."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import torch
import transformers
from torch import Tensor, nn

from dataeff_core import InputError

Module = TypeVar("Module", bound=nn.Module)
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


class _OneDnnLinear(nn.Linear):
    def forward(self, input: Tensor) -> Tensor:
        # The public way, through to_mkldnn(), copies each activation twice and loses most of the gain.
        output: Tensor = torch.ops.mkldnn._linear_pointwise(input, self.weight, self.bias, "none", [], "")
        return output


def for_inference(model: Module, device: str) -> Module:
    """Freeze a model on its device. On a CPU its linear layers use oneDNN, which is often faster than MKL."""
    if device == "cpu" and torch.backends.mkldnn.is_available():
        for module in model.modules():
            if type(module) is nn.Linear:
                module.__class__ = _OneDnnLinear
    return model.to(device).eval().requires_grad_(False)
