"""Layers for inference on a CPU. oneDNN packs their weights once, and applies what follows in the same pass.

They call the operators that torch's own compiler emits. The public way, through `to_mkldnn()`, copies each
activation twice and loses most of the gain.
"""

import functools
import time
import timeit
from typing import Any, cast

import torch
from torch import Tensor, nn
from torch.nn.utils import fuse_conv_bn_weights

from dataeff_core.execution import one_thread
from dataeff_pretrained.precision import asks_for_float32, precision_for, uses_onednn

_FUSED_ACTIVATIONS = {
    "none": ("none", ""),
    "relu": ("relu", ""),
    "gelu": ("gelu", "none"),
    "gelu_new": ("gelu", "tanh"),
    "gelu_pytorch_tanh": ("gelu", "tanh"),
}
"""From transformers' name of an activation to oneDNN's name and algorithm."""
_USUAL_ROWS = 1024


def can_fuse(activation: object) -> bool:
    return isinstance(activation, str) and activation in _FUSED_ACTIVATIONS


class Dense:
    """A linear layer with its activation. Its output has the precision of its weights."""

    def __init__(
        self, weight: Tensor, bias: Tensor | None, precision: torch.dtype, activation: str = "none"
    ) -> None:
        self._precision = precision
        self._weight = torch.ops.mkldnn._reorder_linear_weight(weight.to(precision), _USUAL_ROWS)
        self._bias = None if bias is None else bias.to(precision)
        self._activation, self._algorithm = _FUSED_ACTIVATIONS[activation]

    def __call__(self, inputs: Tensor) -> Tensor:
        outputs: Tensor = torch.ops.mkldnn._linear_pointwise(
            inputs.to(self._precision), self._weight, self._bias, self._activation, [], self._algorithm
        )
        return outputs


def speed_up_linear_layers(model: nn.Module, precision: torch.dtype) -> None:
    """Let oneDNN compute each plain linear layer of a model. All else stays in float32."""
    for module in model.modules():
        if type(module) is nn.Linear:
            dense = Dense(module.weight, module.bias, precision)
            module.forward = lambda input, dense=dense: dense(input).float()  # type: ignore[method-assign,misc]


class Convolution(nn.Module):
    """A convolution with its batch normalization folded in, and optionally a shortcut and a ReLU after it."""

    def __init__(self, layer: Any, precision: torch.dtype, *, relu: bool) -> None:
        super().__init__()
        convolution, norm = layer.convolution, layer.normalization
        weight, bias = fuse_conv_bn_weights(
            convolution.weight,
            convolution.bias,
            norm.running_mean,
            norm.running_var,
            norm.eps,
            norm.weight,
            norm.bias,
        )
        self._precision = precision
        self._geometry = convolution.padding, convolution.stride, convolution.dilation, convolution.groups
        self._weight = weight.detach().to(precision, memory_format=torch.channels_last)
        self._bias = bias.detach().to(precision)
        self._activation = "relu" if relu else "none"
        self._packed: dict[torch.Size, Tensor] = {}

    def forward(self, maps: Tensor, shortcut: Tensor | None = None) -> Tensor:
        maps = maps.to(self._precision, memory_format=torch.channels_last)
        operands = self._packed_for(maps.shape), self._bias, *self._geometry
        if shortcut is None:
            outputs = torch.ops.mkldnn._convolution_pointwise(maps, *operands, self._activation, [], "")
        else:  # the sum overwrites the shortcut
            outputs = torch.ops.mkldnn._convolution_pointwise_.binary(
                shortcut, maps, *operands, "add", 1.0, self._activation, [], ""
            )
        return cast(Tensor, outputs)

    def _packed_for(self, shape: torch.Size) -> Tensor:
        """Return the weights in the layout that suits maps of this shape."""
        if shape[1:] not in self._packed:
            packed = torch.ops.mkldnn._reorder_convolution_weight(self._weight, *self._geometry, shape)
            self._packed = {shape[1:]: packed}
        return self._packed[shape[1:]]


@functools.cache
def peak_flops() -> float:
    """Return the speed of a large matrix product on one core, in the precision that a model would get."""
    layer = nn.utils.skip_init(nn.Linear, 768, 3072, bias=False).requires_grad_(False)
    layer.weight.fill_(1)
    precision = precision_for(layer, "cpu", exact=asks_for_float32())
    product = Dense(layer.weight, None, precision) if uses_onednn("cpu") else layer
    inputs = torch.ones(_USUAL_ROWS, layer.in_features, dtype=precision)
    with one_thread():
        # Each timing spans several products, since some systems count CPU time in steps of 16 ms.
        seconds = min(timeit.repeat(lambda: product(inputs), timer=time.process_time, number=4, repeat=3)) / 4
    return float(2 * len(inputs) * layer.weight.numel() / seconds)
