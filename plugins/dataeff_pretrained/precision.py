"""Chooses the precision of a frozen model's matrix products. Importing this does not import torch."""

import os
from typing import TYPE_CHECKING

from dataeff_core import InputError

if TYPE_CHECKING:
    import torch

_FEWEST_WEIGHTS = 1_000_000
"""A model with fewer weights in its matrices spends its time elsewhere, and gains nothing from bfloat16."""


def asks_for_float32() -> bool:
    """Return whether the user has set DATAEFF_PRECISION=float32."""
    asked = os.environ.get("DATAEFF_PRECISION", "")
    if asked not in ("", "float32"):
        raise InputError(f"DATAEFF_PRECISION is {asked!r}. Set it to float32, or leave it unset.")
    return asked == "float32"


def precision_for(model: "torch.nn.Module", device: str, *, exact: bool) -> "torch.dtype":
    """Return bfloat16 on a CPU that has instructions for it, unless `exact` is set; and else float32."""
    import torch

    matrices = [module for module in model.modules() if isinstance(module, torch.nn.Linear | torch.nn.Conv2d)]
    is_small = sum(module.weight.numel() for module in matrices) < _FEWEST_WEIGHTS
    if exact or is_small or not uses_onednn(device):
        return torch.float32
    # oneDNN alone also says yes where it would emulate bfloat16, which is slower than float32.
    is_native = torch.cpu._is_avx512_bf16_supported() and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    return torch.bfloat16 if is_native else torch.float32


def uses_onednn(device: str) -> bool:
    import torch

    return device == "cpu" and bool(torch.backends.mkldnn.is_available())


def name_of(precision: "torch.dtype") -> str:
    return str(precision).removeprefix("torch.")
