"""Pictures of any depth, with or without transparency, brought to one size and one look."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import attrs
import numpy as np

from dataeff_core import Array, InputError
from dataeff_core.base import notices
from dataeff_core.contract import to_unit_floats
from dataeff_own_data.reading.arrays import Levels, extent, inverted, scaled

if TYPE_CHECKING:
    from PIL.Image import Image

CONTACT_SHEET_MARK = "dataeff contact sheet"
_LUMA = np.array([299, 587, 114], np.uint32)
_FAINT = 32
"""A shape within this of its background's brightness is as good as lost."""


@attrs.frozen(eq=False)
class Picture:
    """A scaled image. `pixels` are (3, H, W): uint8 and laid on white, or else a deeper file's own values."""

    pixels: Array
    depth: str = "8-bit"
    clear: Array | None = None
    """How much of the background shows, from 0 to 255."""
    shade: float = 128
    """The mean brightness of what is not clear."""
    side: int = 0
    """The shorter side before it was scaled."""

    @classmethod
    def of(cls, image: "Image", size: tuple[int, int]) -> "Picture":
        from PIL import Image

        if image.mode.startswith(("I", "F")):  # Pillow's own conversion would clip them at 255
            return cls.deep(np.asarray(image)[None], size)
        clear, shade = None, 128.0
        if image.mode == "P" and image.palette is None:  # Pillow loses it after a GIF's plain grey first page
            raise ValueError("the colours of this page cannot be read")
        if image.has_transparency_data:
            image = image.convert("RGBA")
            alpha, grey = image.getchannel("A"), np.asarray(image.convert("L"))
            if (opacity := np.asarray(alpha)).any() and opacity.min() < 255:
                shade = float(np.average(grey, weights=opacity.astype(np.float32)))
                clear = 255 - np.asarray(alpha.resize(size, Image.Resampling.BILINEAR))
            image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image)
        pixels = np.asarray(image.convert("RGB").resize(size, Image.Resampling.BILINEAR))
        return cls(pixels.transpose(2, 0, 1), clear=clear, shade=shade, side=min(image.size))

    @classmethod
    def deep(cls, planes: Array, size: tuple[int, int]) -> "Picture":
        from PIL import Image

        if not np.isfinite(planes).all():
            raise ValueError("it holds NaN or infinity")
        low = np.float64(planes.min())  # Pillow resizes in float32, whose digits an offset would use up
        parts = (Image.fromarray((plane - low).astype(np.float32)) for plane in planes)
        small = np.stack([np.asarray(part.resize(size, Image.Resampling.BILINEAR)) for part in parts]) + low
        depth = "float" if planes.dtype.kind == "f" else "deep"
        return cls(np.broadcast_to(small, (3, *small.shape[1:])), depth, side=min(planes.shape[1:]))


@attrs.frozen
class Look:
    """How all pictures of a dataset are shown, and any new ones after them."""

    grey: bool
    background: int
    levels: dict[str, Levels]
    invert: bool = False

    @classmethod
    def of(
        cls, pictures: Sequence[Picture], grey: bool | None = None, levels: Levels | None = None
    ) -> "Look":
        depths = {picture.depth for picture in pictures}
        found = {}
        for depth in sorted(depths - {"8-bit"}):
            low, high = extent([p.pixels for p in pictures if p.depth == depth], "An image")
            if len(depths) > 1 and low >= 0:  # each kind's full range, to match the others
                tops = (1, 255, 65535) if depth == "float" else (255, 1023, 4095, 16383, 65535)
                low, high = 0, next((top for top in tops if high <= top * (1 + 1e-6)), high)
            found[depth] = levels or (low, high if high > low else low + 1)
        shades = np.array([picture.shade for picture in pictures if picture.clear is not None])
        background = max((255, 0, 128), key=lambda shade: -np.sum(abs(shades - shade) < _FAINT))
        if grey is None:
            grey = all(np.all(picture.pixels == picture.pixels[0]) for picture in pictures)
        return cls(grey, background, found)

    def render(self, pictures: Sequence[Picture]) -> Array:
        images = [self._rendered(picture) for picture in pictures]
        if any(image.dtype != np.uint8 for image in images):
            images = list(map(to_unit_floats, images))
        return inverted(np.stack(images)) if self.invert else np.stack(images)

    def _rendered(self, picture: Picture) -> Array:
        pixels = picture.pixels
        if picture.depth not in ("8-bit", *self.levels):
            raise InputError("Some of these images have more bits than the dataset's. Save them alike.")
        if picture.depth != "8-bit":
            pixels = np.tensordot(_LUMA / 1000, pixels, 1)[None] if self.grey else pixels
            return scaled(pixels, self.levels[picture.depth])
        if picture.clear is not None:
            darker = np.rint(picture.clear * (1 - self.background / 255))
            pixels = np.maximum(pixels - darker, 0).astype(np.uint8)
        return (
            ((np.tensordot(_LUMA, pixels, 1)[None] + 500) // 1000).astype(np.uint8) if self.grey else pixels
        )


def warn_of_shrinking(where: str, sides: Sequence[int] | Array, size: int) -> None:
    """Give a notice if images with these shorter `sides` lose much at a `size` that nobody asked for."""
    if (side := int(np.median(sides))) >= 1.5 * size:
        notices.warning(
            "The images of %s are shrunk from about %d to %d pixels. A pre-trained learner such as backbone "
            "does better with size=%d.",
            *(where, side, size, min(side, 224)),
        )


def is_contact_sheet(path: Path) -> bool:
    """Return whether `suggest` wrote this picture, by the mark that follows the header of the PNG."""
    with suppress(OSError), path.open("rb") as file:
        return CONTACT_SHEET_MARK.encode() in file.read(100)
    return False
