"""Random affine distortions of a batch."""

import torch
from torch import Tensor

from dataeff_core.nn import Effect, random_affine


class Distortion(Effect):
    def __init__(self, rotation: float, shear: float, scale: float, shift: float, seed: int) -> None:
        super().__init__()
        self._ranges = {"rotation": rotation, "shear": shear, "scale": scale, "shift": shift}
        self._random = torch.Generator().manual_seed(seed + 1)

    def transform(self, images: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
        return random_affine(images, self._random, **self._ranges), targets
