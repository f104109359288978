"""A model's own resizing, cropping and scaling, on tensors: the library's way needs torchvision or files."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import attrs
import torch
from torch import Tensor
from torch.nn.functional import interpolate

_BICUBIC = 3


@attrs.frozen
class Preprocessing:
    """`resized` is the shorter side before the centre is cropped; None stretches the whole image."""

    shape: tuple[int, int]
    resized: int | None
    mode: str
    mean: Sequence[float]
    deviation: Sequence[float]

    @classmethod
    def read(cls, folder: Path, side: int | None) -> "Preprocessing":
        settings = json.loads((folder / "preprocessor_config.json").read_bytes())
        shape, resized = _shape(settings.get("size", 224)), None
        if settings.get("crop_pct") and shape[0] < 384:  # from there on, that family stretches
            resized = int(shape[0] / settings["crop_pct"])
        elif settings.get("do_center_crop"):
            shape, resized = _shape(settings["crop_size"]), min(shape)
        if side:
            shape, resized = (side, side), resized and round(resized * side / min(shape))
        is_scaled = settings.get("do_normalize", True)
        mean, deviation = (
            (settings.get(key, [0.5]) for key in ("image_mean", "image_std")) if is_scaled else ([0], [1])
        )
        return cls(
            shape, resized, "bicubic" if settings.get("resample") == _BICUBIC else "bilinear", mean, deviation
        )

    def __call__(self, images: Tensor) -> Tensor:
        size = self.shape
        if self.resized:
            height, width = (side * self.resized // min(images.shape[2:]) for side in images.shape[2:])
            size = max(height, size[0]), max(width, size[1])
        large = images
        for shape in ((images.shape[2], size[1]), size):  # as Pillow does: across, then down, each to 8 bits
            large = (
                interpolate(large, shape, mode=self.mode, antialias=True).clamp(0, 1).mul(255).round() / 255
            )
        top, left = ((whole - kept) // 2 for whole, kept in zip(size, self.shape, strict=True))
        cropped = large[:, :, top : top + self.shape[0], left : left + self.shape[1]].expand(-1, 3, -1, -1)
        mean, deviation = (
            torch.tensor(v, device=images.device).view(-1, 1, 1) for v in (self.mean, self.deviation)
        )
        return (cropped - mean) / deviation


def _shape(size: Any) -> tuple[int, int]:
    if isinstance(size, int):
        return size, size
    return (size["height"], size["width"]) if "height" in size else _shape(size["shortest_edge"])
