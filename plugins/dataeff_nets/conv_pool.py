"""A convolution with 2×2 max pooling, arranged for speed on a CPU."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from dataeff_nets import fourier

# Where the Fourier route is the faster one on a CPU.
_LEAST_CHANNEL_PAIRS, _LONGEST_SIDE = 512, 24
_HAS_16_LANES = torch.backends.cpu.get_cpu_capability() == "AVX512"


class ConvPool(nn.Conv2d):
    """`max_pool2d(conv2d(x), 2)`. A monotone activation goes after it, on a quarter of the values."""

    def __init__(self, channels_in: int, channels_out: int, side: int, padding: int = 0) -> None:
        super().__init__(channels_in, channels_out, side, padding=padding)
        self.margin = padding
        self.weight.data = self.weight.data.to(memory_format=torch.channels_last)

    def forward(self, images: Tensor) -> Tensor:
        is_wide = self.in_channels * self.out_channels >= _LEAST_CHANNEL_PAIRS
        if (
            is_wide
            and images.is_cpu
            and images.dtype == torch.float32
            and max(images.shape[2:]) <= _LONGEST_SIDE
        ):
            assert self.bias is not None
            return fourier.conv_pool(images, self.weight, self.margin) + self.bias[:, None, None]
        odd_rows, odd_columns = (
            (n + 2 * self.margin - self.kernel_size[0] + 1) % 2 for n in images.shape[2:]
        )
        if odd_rows or odd_columns:  # pooling would discard the last row and column, so skip them
            edges = self.margin, self.margin - odd_columns, self.margin, self.margin - odd_rows
            maps = functional.conv2d(functional.pad(images, edges), self.weight, self.bias)
        elif _HAS_16_LANES and self.out_channels <= 8 and images.is_cpu and not torch.is_grad_enabled():
            maps = self._two_columns_at_once(images)
        else:
            maps = super().forward(images)
        if maps.requires_grad:
            return functional.max_pool2d(maps, 2)
        # max_pool2d records the winners' places even when no gradient will need them.
        rows = torch.maximum(maps[:, :, 0::2], maps[:, :, 1::2])
        return torch.maximum(rows[..., 0::2], rows[..., 1::2])

    def _two_columns_at_once(self, images: Tensor) -> Tensor:
        """The same sums. Eight filters fill half of a vector, so their shifted copies take the other half."""
        assert self.bias is not None
        both = torch.cat([functional.pad(self.weight, (shift, 1 - shift)) for shift in (0, 1)])
        both = both.to(memory_format=torch.channels_last)
        maps = functional.conv2d(images, both, self.bias.repeat(2), (1, 2), self.margin).permute(0, 2, 3, 1)
        return maps.reshape(*maps.shape[:2], -1, self.out_channels).permute(0, 3, 1, 2)
