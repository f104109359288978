"""Full float32 precision and repeatable sums, whatever the user has set."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch

_BACKENDS: Any = torch.backends
# Torch 2.9 gave each operation its own `fp32_precision`, beside the two older flags.
_OPERATIONS: list[Any] = []
if hasattr(_BACKENDS, "fp32_precision"):
    _OPERATIONS += [_BACKENDS.cuda.matmul, _BACKENDS.cudnn.conv, _BACKENDS.cudnn.rnn]
    _OPERATIONS += [_BACKENDS.mkldnn.matmul, _BACKENDS.mkldnn.conv, _BACKENDS.mkldnn.rnn]


@contextmanager
def exact_float32() -> Iterator[None]:
    """Turn off TF32, and the cuDNN kernels whose sums vary from run to run.

    Torch refuses to read an older flag that disagrees with the newer settings, so both kinds are set.
    """
    with ExitStack() as undo:
        for operation in _OPERATIONS:
            undo.callback(_restore, operation, operation.fp32_precision)
        _set_exact()
        undo.callback(torch.set_float32_matmul_precision, torch.get_float32_matmul_precision())
        torch.set_float32_matmul_precision("highest")
        undo.callback(setattr, _BACKENDS.cudnn, "allow_tf32", _cudnn_allows_tf32())
        _BACKENDS.cudnn.allow_tf32 = False
        _set_exact()  # that flag resets cuDNN's operations
        for name, value in (("enabled", True), ("deterministic", True), ("benchmark", False)):
            undo.callback(setattr, _BACKENDS.cudnn, name, getattr(_BACKENDS.cudnn, name))
            setattr(_BACKENDS.cudnn, name, value)
        yield


def _set_exact() -> None:
    for operation in _OPERATIONS:
        operation.fp32_precision = "ieee"


def _cudnn_allows_tf32() -> bool:
    try:
        return bool(_BACKENDS.cudnn.allow_tf32)
    except RuntimeError:  # it disagrees with the operations, which are exact by now
        return True


def _restore(operation: Any, precision: str) -> None:
    """An operation that followed the setting of its backend goes on following it."""
    operation.fp32_precision = "none"
    if operation.fp32_precision != precision:
        operation.fp32_precision = precision
