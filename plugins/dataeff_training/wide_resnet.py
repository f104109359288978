"""The wide residual network of Zagoruyko and Komodakis (2016). Its three stages are h1, h2 and h3."""

from collections import OrderedDict

import torch
from torch import Tensor, nn


def _conv(inputs: int, outputs: int, side: int, stride: int = 1) -> nn.Conv2d:
    conv = nn.Conv2d(inputs, outputs, side, stride, side // 2, bias=False)
    nn.init.kaiming_normal_(conv.weight, nonlinearity="relu")
    conv.weight.data = conv.weight.data.to(memory_format=torch.channels_last)  # faster on a CPU
    return conv


def _activation(channels: int) -> nn.Sequential:
    return nn.Sequential(nn.BatchNorm2d(channels), nn.ReLU(inplace=True))


class _Block(nn.Module):
    def __init__(self, inputs: int, outputs: int, stride: int) -> None:
        super().__init__()
        self.activation = _activation(inputs)
        self.residual = nn.Sequential(
            _conv(inputs, outputs, 3, stride), _activation(outputs), _conv(outputs, outputs, 3)
        )
        self.projection = None if inputs == outputs else _conv(inputs, outputs, 1, stride)

    def forward(self, maps: Tensor) -> Tensor:
        activated = self.activation(maps)
        shortcut = maps if self.projection is None else self.projection(activated)
        return torch.add(shortcut, self.residual(activated))


class _Mean(nn.Module):
    """Torch does not promise that the gradient of AdaptiveAvgPool2d is repeatable on CUDA."""

    def forward(self, maps: Tensor) -> Tensor:
        return maps.mean((2, 3))


def wide_resnet(channels: int, n_classes: int, depth: int, width: int) -> nn.Sequential:
    widths = (16, 16 * width, 32 * width, 64 * width)
    layers: OrderedDict[str, nn.Module] = OrderedDict(stem=_conv(channels, widths[0], 3))
    for stage, stride in enumerate((1, 2, 2), 1):
        first = _Block(widths[stage - 1], widths[stage], stride)
        others = (_Block(widths[stage], widths[stage], 1) for _ in range((depth - 4) // 6 - 1))
        layers[f"h{stage}"] = nn.Sequential(first, *others)
    layers["features"] = nn.Sequential(_activation(widths[-1]), _Mean())
    layers["output"] = nn.Linear(widths[-1], n_classes)
    return nn.Sequential(layers)
