"""Layers and initial weights. Hidden layers are named h1, h2, ..., and the classifier `output`."""

import math
from collections import OrderedDict
from collections.abc import Sequence
from typing import TypeVar

from torch import nn

from dataeff_nets.conv_pool import ConvPool

Layer = TypeVar("Layer", nn.Linear, ConvPool)
_ACTIVATIONS = {"sigmoid": nn.Sigmoid, "tanh": nn.Tanh, "relu": nn.ReLU}


def _glorot(layer: Layer, gain: float = 1.0, pooled: int = 1) -> Layer:
    """Glorot-uniform weights and zero biases. `pooled` outputs count as one in the fan-out."""
    outputs, inputs, *kernel = layer.weight.shape
    bound = gain * math.sqrt(6 / (math.prod(kernel) * (inputs + outputs / pooled)))
    nn.init.uniform_(layer.weight, -bound, bound)
    if layer.bias is not None:
        nn.init.zeros_(layer.bias)
    return layer


def _named(hidden: Sequence[Sequence[nn.Module]], output: nn.Linear) -> nn.Sequential:
    layers = [(f"h{number}", nn.Sequential(*modules)) for number, modules in enumerate(hidden, 1)]
    return nn.Sequential(OrderedDict([*layers, ("flatten", nn.Flatten()), ("output", output)]))


def cnn(shape: Sequence[int], n_classes: int, channels: Sequence[int], dense: int) -> nn.Sequential:
    widths = (shape[0], *channels)
    hidden: list[list[nn.Module]] = [
        [_glorot(ConvPool(widths[depth], widths[depth + 1], side, side // 2)), nn.ReLU()]
        for depth, side in enumerate((7, 5, 5))
    ]
    features = channels[-1] * (shape[1] // 8) * (shape[2] // 8)
    if dense:
        hidden.append([nn.Flatten(), _glorot(nn.Linear(features, dense)), nn.ReLU()])
    return _named(hidden, _glorot(nn.Linear(dense or features, n_classes)))


def mlp(shape: Sequence[int], n_classes: int, activation: str, batch_norm: bool) -> nn.Sequential:
    act = _ACTIVATIONS[activation]
    gain = 4 if activation == "sigmoid" else 1  # the factor makes up for the sigmoid's slope of 1/4
    hidden: list[list[nn.Module]] = [
        [nn.Flatten(), _glorot(nn.Linear(math.prod(shape), 1200), gain), act()],
        [_glorot(nn.Linear(1200, 1200), gain), act()],
        [_glorot(nn.Linear(1200, 200), gain), *([nn.BatchNorm1d(200)] if batch_norm else []), act()],
    ]
    return _named(hidden, _glorot(nn.Linear(200, n_classes), 4))


def lenet(shape: Sequence[int], n_classes: int, activation: str, batch_norm: bool) -> nn.Sequential:
    act = _ACTIVATIONS[activation]
    height, width = (((side - 4) // 2 - 4) // 2 for side in shape[1:])
    norm = [nn.BatchNorm1d(500)] if batch_norm else []
    hidden: list[list[nn.Module]] = [
        [_glorot(ConvPool(shape[0], 20, 5), pooled=4), act()],
        [_glorot(ConvPool(20, 50, 5), pooled=4), act()],
        [nn.Flatten(), _glorot(nn.Linear(50 * height * width, 500)), *norm, act()],
    ]
    return _named(hidden, _glorot(nn.Linear(500, n_classes), 4))
