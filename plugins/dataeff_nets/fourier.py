"""Convolution and pooling of small maps with many channels, in the frequency domain.

There a convolution is one small channel-mixing matrix for each frequency, which takes a third of the
arithmetic. The batch is the innermost axis, so that each transform is one dense matrix product.
"""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor


def conv_pool(images: Tensor, weight: Tensor, margin: int) -> Tensor:
    """Compute `max_pool2d(conv2d(images, weight, padding=margin), 2)`, up to float32 rounding."""
    count, channels, height, width = images.shape
    filters, _, side, _ = weight.shape
    down, across, kernel, back_across, back_down = _transforms(height, width, side, margin)
    spectrum = down @ _batch_last(images).view(height, -1)
    spectrum = _each(across, spectrum.view(-1, 2 * width, channels * count))
    real, imaginary = (kernel @ weight.reshape(-1, side * side).T).view(2, -1, filters, channels)
    mixing = torch.cat([torch.cat([real, -imaginary], 2), torch.cat([imaginary, real], 2)], 1)
    spectrum = mixing @ spectrum.view(-1, 2 * channels, count)
    spectrum = _each(back_across, spectrum.view(len(down) // 2, -1, filters * count))
    maps = back_down @ spectrum.view(len(down), -1)
    rows = len(maps) // 2
    windows = _larger(maps.view(2, rows, 2, -1, filters, count))
    return _larger(windows.transpose(0, 1)).permute(3, 2, 0, 1)


class _BatchLast(torch.autograd.Function):
    """(N, C, H, W) to (H, W, C, N). The gradient returns in the input's layout, or earlier layers crawl."""

    @staticmethod
    def forward(context: Any, images: Tensor) -> Tensor:
        context.was_batch_last = images.stride(0) == 1
        if context.was_batch_last:
            return images.permute(2, 3, 1, 0).contiguous()
        # Here NumPy's strided copy is twice as fast as torch's.
        return torch.from_numpy(images.detach().numpy().transpose(2, 3, 1, 0).copy())

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> Tensor:
        if context.was_batch_last:
            return gradient.permute(3, 2, 0, 1)
        return gradient.permute(3, 0, 1, 2).contiguous().permute(0, 3, 1, 2)


class _Larger(torch.autograd.Function):
    """`amax(0)` of two, with a gradient that avoids slow boolean masks. Equal maxima share it."""

    @staticmethod
    def forward(context: Any, values: Tensor) -> Tensor:
        largest = torch.maximum(values[0], values[1])
        context.save_for_backward(values, largest)
        return largest

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> Tensor:
        values, largest = context.saved_tensors
        won = torch.eq(values, largest, out=torch.empty_like(values))
        return won.mul_(gradient / won.sum(0))


_batch_last: Callable[[Tensor], Tensor] = _BatchLast.apply
_larger: Callable[[Tensor], Tensor] = _Larger.apply


def _each(matrix: Tensor, stack: Tensor) -> Tensor:
    return torch.bmm(matrix.expand(len(stack), -1, -1), stack)


@functools.lru_cache(maxsize=32)
def _transforms(height: int, width: int, side: int, margin: int) -> list[Tensor]:
    def waves(length: int) -> tuple[Any, Any, Any]:
        """For one axis: the input's transform, a filter's, and the inverse at the places that are pooled."""
        period, pairs = length + margin, (length + 2 * margin - side + 1) // 2
        turn = 2j * np.pi * np.arange(period)[:, None] / period
        even_then_odd = np.arange(2 * pairs).reshape(pairs, 2).T.ravel()
        inverse = np.exp(turn * even_then_odd).T / period
        return np.exp(-turn * np.arange(length)), np.exp(turn * (np.arange(side) - margin)), inverse

    def as_real(matrix: Any) -> Any:
        return np.array([[matrix.real, -matrix.imag], [matrix.imag, matrix.real]])

    (down, kernel_down, back_down), (across, kernel_across, back_across) = waves(height), waves(width)
    # The input is real, so the upper half of the vertical frequencies mirrors the lower.
    period, kept = len(down), len(down) // 2 + 1
    back_down = back_down[:, :kept] * np.where(2 * np.arange(kept) % period, 2, 1)
    kernel = np.kron(kernel_down[:kept], kernel_across)
    matrices = (
        as_real(down[:kept])[:, 0].transpose(1, 0, 2).reshape(2 * kept, -1),
        as_real(across).transpose(2, 0, 1, 3).reshape(2 * len(across), -1),
        np.concatenate([kernel.real, kernel.imag]),
        as_real(back_across).transpose(0, 2, 3, 1).reshape(2 * len(back_across), -1),
        as_real(back_down)[0].transpose(1, 2, 0).reshape(len(back_down), -1),
    )
    return [torch.tensor(matrix, dtype=torch.float32) for matrix in matrices]
