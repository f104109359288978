"""The network of `adapter`. It is apart because it loads torch."""

import torch
from torch import Tensor, nn

from dataeff_core import Array

_UNSEEN_BIAS = -30.0
"""It rules out a class without labels, and keeps the loss finite under label smoothing."""


class AdapterNetwork(nn.Module):
    """Standardized features, plus a correction that starts at 0, under a given linear classifier."""

    centre: Tensor

    def __init__(
        self, *, width: int, centre: Array, scale: float, weights: Array, biases: Array, is_seen: Array
    ) -> None:
        super().__init__()
        n_classes, n_features = weights.shape
        self.register_buffer("centre", torch.tensor(centre, dtype=torch.float32))
        self.scale = scale
        self.hidden = nn.Sequential(nn.Linear(n_features, width), nn.Tanh())
        self.correction = nn.Linear(width, n_features, bias=False)
        self.adapted = nn.Identity()  # names the sum, so that a regularizer can read it
        self.classifier = nn.Linear(n_features, n_classes)
        with torch.no_grad():
            self.correction.weight.zero_()
            self.classifier.weight.copy_(torch.tensor(weights))
            self.classifier.bias.copy_(torch.tensor(biases).where(torch.tensor(is_seen), _UNSEEN_BIAS))

    def forward(self, features: Tensor) -> Tensor:
        standardized = (features - self.centre) / self.scale
        adapted = self.adapted(standardized + self.correction(self.hidden(standardized)))
        logits: Tensor = self.classifier(adapted)
        return logits
