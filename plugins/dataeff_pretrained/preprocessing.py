"""Prepares images with a model's own processor, or on their device where that gives the same pixels."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import attrs
import torch
import transformers
from torch import Tensor
from torch.nn.functional import interpolate
from transformers.image_utils import SizeDict

from dataeff_pretrained.files import processor_settings

Preprocessing = Callable[[Tensor], dict[str, Tensor]]
"""From images (N, C, H, W) in [0, 1] to the arguments of a model."""

_MODES = {2: "bilinear", 3: "bicubic"}


def preprocessing(folder: Path, side: int | None) -> Preprocessing:
    """Return the model's own preprocessing, scaled so that it gives images of that side."""
    processor = load_processor(folder, side)
    return OnDevice.like(processor) or partial(by_library, processor)


def load_processor(folder: Path, side: int | None) -> Any:
    # Pillow's, so that the features do not depend on whether torchvision is installed.
    processor = transformers.AutoImageProcessor.from_pretrained(
        folder, backend="pil", trust_remote_code=False, local_files_only=True
    )
    named = {"image_processor_type", "feature_extractor_type", "do_center_crop", "crop_size"}
    if not named & processor_settings(folder).keys():
        processor.do_center_crop = False  # a crop that nobody asked for may be larger than the image
    if side:
        size = dict(processor.size)
        if processor.do_center_crop:
            scale = side / min(dict(processor.crop_size).values())
            processor.size = SizeDict(**{key: round(n * scale) for key, n in size.items()})
            processor.crop_size = SizeDict(height=side, width=side)
        else:
            processor.size = SizeDict(**dict.fromkeys(size, side))
    return processor


def by_library(processor: Any, images: Tensor) -> dict[str, Tensor]:
    pixels = images.detach().clamp(0, 1).mul(255).round().byte().expand(-1, 3, -1, -1).cpu().numpy()
    inputs = processor(list(pixels), input_data_format="channels_first", return_tensors="pt")
    inputs["pixel_values"] = inputs["pixel_values"].float()
    return {name: values.to(images.device) for name, values in inputs.items() if name != "pixel_mask"}


@attrs.frozen
class OnDevice:
    """Resizes, crops and scales a whole batch as the processors of DINOv2, ViT and ResNet do.

    `resized` is the shorter side before the centre is cropped to `shape`; None stretches the whole image.
    """

    shape: tuple[int, int]
    resized: int | None
    mode: str
    mean: Sequence[float]
    deviation: Sequence[float]

    @classmethod
    def like(cls, processor: Any) -> "OnDevice | None":
        """Return the equal of a processor, or None unless it is one of those three in a usual setting."""
        family, size = type(processor).__name__.removesuffix("ImageProcessorPil"), dict(processor.size or {})
        if family not in ("Bit", "ViT", "ConvNext") or processor.resample not in _MODES or processor.do_pad:
            return None
        is_scaled = processor.do_rescale and processor.rescale_factor == 1 / 255 and processor.do_normalize
        if not (processor.do_resize and is_scaled):
            return None
        edge = size["shortest_edge"] if len(size) == 1 and "shortest_edge" in size else 0
        crop = (processor.crop_size.height, processor.crop_size.width) if processor.do_center_crop else None
        rest = _MODES[processor.resample], processor.image_mean, processor.image_std
        if family == "ConvNext":  # from 384 on, it stretches
            resized = int(edge / processor.crop_pct) if edge < 384 else None
            return (
                cls((edge, edge), resized, *rest) if edge and not crop and processor.crop_pct <= 1 else None
            )
        if crop:
            return cls(crop, edge, *rest) if edge >= max(crop) else None
        return cls((size["height"], size["width"]), None, *rest) if "height" in size else None

    def __call__(self, images: Tensor) -> dict[str, Tensor]:
        size = self.shape
        if self.resized:
            height, width = (side * self.resized // min(images.shape[2:]) for side in images.shape[2:])
            size = height, width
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
        return {"pixel_values": (cropped - mean) / deviation}
