"""Would repeats train faster as one model? CNN-1 with grouped convolutions, on one core or on a GPU.

Usage: python benchmarks/stacked.py [DEVICE]
"""

import sys
import time

import torch
from torch import nn
from torch.nn import functional

from dataeff_core import Recipe
from dataeff_core.nn import exact_float32
from dataeff_core.nn.model import logits_of
from dataeff_core.nn.optimizers import Optimizer
from dataeff_mnist import Mnist
from dataeff_nets.architectures import cnn

DEVICE = sys.argv[1] if sys.argv[1:] else "cpu"
EPOCHS, TRAIN, HELD_OUT = 2, 2000, 10_000


def network_of(repeat):
    torch.manual_seed(repeat)
    return cnn((1, 28, 28), 10, (8, 16, 16), 0)


class Stack(nn.Module):
    """Channel r of the input is repeat r's image. It returns (N, classes, repeats)."""

    def __init__(self, networks):
        super().__init__()
        self.count = len(networks)
        joined = (torch.cat(same).detach() for same in zip(*(n.parameters() for n in networks), strict=True))
        self.tensors = nn.ParameterList(joined)

    def forward(self, maps):
        *filters, weight, bias = self.tensors
        maps = maps.contiguous(memory_format=torch.channels_last)
        for kernel, offset in zip(filters[::2], filters[1::2], strict=True):
            maps = functional.conv2d(maps, kernel, offset, padding=kernel.shape[-1] // 2, groups=self.count)
            maps = functional.max_pool2d(maps, 2).relu()
        features = maps.reshape(len(maps), self.count, -1)
        logits = torch.einsum("nrf,rcf->nrc", features, weight.view(self.count, 10, -1))
        return (logits + bias.view(self.count, 10)).transpose(1, 2)


@exact_float32()
def trained(network, images, labels):
    """The seconds for each repeat, and the first repeat's logits. Every epoch ends with a validation pass."""
    network, count = network.to(DEVICE), images.shape[1]
    optimizer, started = Optimizer(network.parameters(), Recipe(epochs=EPOCHS)), time.perf_counter()
    for _ in range(EPOCHS):
        for x, y in zip(images[:TRAIN].split(32), labels[:TRAIN].split(32), strict=True):
            optimizer.step(count * functional.cross_entropy(network(x).view(len(x), 10, count), y))
        logits = logits_of(network, images[TRAIN:]).view(HELD_OUT, 10, count).cpu()
    return (time.perf_counter() - started) / count, logits[..., 0]


if __name__ == "__main__":
    torch.set_num_threads(1)
    data = Mnist().load().train.for_learner()
    rows = torch.stack([torch.randperm(len(data))[: TRAIN + HELD_OUT] for _ in range(8)], 1)
    images, labels = (torch.as_tensor(array)[rows].to(DEVICE) for array in (data.images[:, 0], data.labels))
    first = images[:, :1].contiguous(), labels[:, :1]
    trained(network_of(0), *first)  # warms the kernels' caches
    alone, own = trained(network_of(0), *first)
    for count in (4, 8):
        stack = Stack([network_of(repeat) for repeat in range(count)])
        seconds, logits = trained(stack, images[:, :count], labels[:, :count])
        print(
            f"{count} stacked: {seconds:.2f} s a repeat against {alone:.2f} s alone, {alone / seconds:.2f}×; "
            f"its logits move by up to {float((logits - own).abs().max()):.1g}"
        )
