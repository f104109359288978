"""The same work as plain PyTorch, on all cores: `cnn TRIALS`, `lenet EPOCHS` or `mlp EPOCHS`."""

import sys

import numpy as np
import torch
from torch import nn
from torch.nn.functional import cross_entropy
from torch.utils.data import DataLoader, TensorDataset

data = np.load("mnist.npz")
images, labels, test = (
    torch.tensor(data["x"]) / 255,
    torch.tensor(data["y"]),
    torch.tensor(data["x_test"]) / 255,
)


def step(optimizer, loss):
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()


def cnn_trial():
    blocks = [
        (nn.Conv2d(a, b, k, padding=k // 2), nn.ReLU(), nn.MaxPool2d(2))
        for a, b, k in ((1, 8, 7), (8, 16, 5), (16, 16, 5))
    ]
    network = nn.Sequential(*(layer for block in blocks for layer in block), nn.Flatten(), nn.Linear(144, 10))
    optimizer = torch.optim.Adam(network.parameters(), eps=1e-7)
    train, held_out = (
        TensorDataset(images[r], labels[r]) for r in torch.randperm(60_000)[:12_000].split([2000, 10_000])
    )
    for _ in range(10):
        for x, y in DataLoader(train, 32, shuffle=True):
            step(optimizer, cross_entropy(network(x), y))
        with torch.no_grad():
            sum(float(cross_entropy(network(x), y)) for x, y in DataLoader(held_out, 256))
    with torch.no_grad():
        return [network(x).argmax(1) for (x,) in DataLoader(TensorDataset(test), 256)]


def hinted(name, epochs):
    """Both sides of every same-class pair go through the network, as in the code of Belharbi et al."""
    if name == "lenet":
        layers = [
            nn.Conv2d(1, 20, 5),
            nn.MaxPool2d(2),
            nn.Tanh(),
            nn.Conv2d(20, 50, 5),
            nn.MaxPool2d(2),
            nn.Tanh(),
        ]
        body, head = nn.Sequential(*layers, nn.Flatten(), nn.Linear(800, 500), nn.Tanh()), nn.Linear(500, 10)
    else:
        layers = [
            m for a, b in ((784, 1200), (1200, 1200), (1200, 200)) for m in (nn.Linear(a, b), nn.Sigmoid())
        ]
        body, head = nn.Sequential(nn.Flatten(), *layers), nn.Linear(200, 10)
    supervised, hint = (
        torch.optim.Adadelta(m.parameters(), rho=0.95, eps=1e-7) for m in (nn.Sequential(body, head), body)
    )
    for _ in range(epochs):
        for x, y in DataLoader(TensorDataset(images[:1000], labels[:1000]), 100, shuffle=True):
            first, second = (y[:, None] == y).triu(1).nonzero(as_tuple=True)
            step(hint, (body(x[first]) - body(x[second])).square().sum(1).mean())
            step(supervised, cross_entropy(head(body(x)), y))


if sys.argv[1] == "cnn":
    for _ in range(int(sys.argv[2])):
        cnn_trial()
else:
    hinted(sys.argv[1], int(sys.argv[2]))
