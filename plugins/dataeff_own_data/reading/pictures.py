"""Pictures of any depth, with or without transparency, brought to one size and one look."""

import functools
import hashlib
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import attrs
import numpy as np

from dataeff_core import Array, InputError
from dataeff_core.contract import is_deferred, to_unit_floats
from dataeff_own_data.reading.arrays import Levels, extent, inverted, scaled

if TYPE_CHECKING:
    from PIL.Image import Image

CONTACT_SHEET_MARK = "dataeff contact sheet"
THUMBNAIL_SIZE = (32, 32)
"""What pictures are scaled to for a learner that asks for no other size."""
_LUMA = np.array([299, 587, 114], np.uint32)
_FAINT = 32
"""A shape within this of its background's brightness is as good as lost."""
_MOST_AT_ONCE = 4
"""Each picture that is being read takes its full size in memory."""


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
    """The longer side before it was scaled."""

    @classmethod
    def of(cls, image: "Image", size: tuple[int, int]) -> "Picture":
        """Scale a PIL image to this width and height."""
        from PIL import Image

        if image.mode.startswith(("I", "F")):  # Pillow's own conversion would clip them at 255
            return cls.deep(np.asarray(image)[None], size)
        if image.mode == "P" and image.palette is None:  # Pillow loses it after a GIF's plain grey first page
            raise ValueError("the colours of this page cannot be read")
        clear = None
        shade = 128.0
        if image.has_transparency_data:
            image = image.convert("RGBA")
            alpha = image.getchannel("A")
            opacity = np.asarray(alpha)
            if opacity.any() and opacity.min() < 255:
                shade = float(np.average(np.asarray(image.convert("L")), weights=opacity.astype(np.float32)))
                clear = 255 - np.asarray(alpha.resize(size, Image.Resampling.BILINEAR))
            image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image)
        pixels = np.asarray(image.convert("RGB").resize(size, Image.Resampling.BILINEAR))
        return cls(pixels.transpose(2, 0, 1), clear=clear, shade=shade, side=max(image.size))

    @classmethod
    def deep(cls, planes: Array, size: tuple[int, int]) -> "Picture":
        """Scale one or three planes of more than 8 bits."""
        from PIL import Image

        if not np.isfinite(planes).all():
            raise ValueError("it holds NaN or infinity")
        low = np.float64(planes.min())  # Pillow resizes in float32, whose digits an offset would use up
        images = (Image.fromarray((plane - low).astype(np.float32)) for plane in planes)
        small = (
            np.stack([np.asarray(image.resize(size, Image.Resampling.BILINEAR)) for image in images]) + low
        )
        depth = "float" if planes.dtype.kind == "f" else "deep"
        return cls(np.broadcast_to(small, (3, *small.shape[1:])), depth, side=max(planes.shape[1:]))


Opener = Callable[[tuple[int, int]], Picture]
"""Reads one picture at a width and height."""


def open_all(openers: Sequence[Opener], size: tuple[int, int]) -> list[Picture]:
    with warnings.catch_warnings(action="ignore"), ThreadPoolExecutor(_MOST_AT_ONCE) as threads:
        return list(threads.map(lambda open_at: open_at(size), openers))


@attrs.frozen
class Original:
    """A picture that can be read again at any size, with a digest of its content and its longer side."""

    open: Opener
    key: str
    side: int

    @classmethod
    def of(cls, image: "Image") -> "Original":
        form = repr((image.mode, image.size, image.getpalette(), image.info.get("transparency")))
        key = hashlib.sha256(form.encode() + image.tobytes()).hexdigest()[:32]
        return cls(functools.partial(Picture.of, image), key, max(image.size))


@attrs.frozen
class Look:
    """How all pictures of a dataset are shown, and any new ones after them."""

    grey: bool
    background: int
    levels: dict[str, Levels]
    """Black and white for each depth beyond 8 bits."""
    invert: bool = False

    @classmethod
    def of(
        cls, pictures: Sequence[Picture], grey: bool | None = None, levels: Levels | None = None
    ) -> "Look":
        """Return the look that hides least of these pictures."""
        depths = {picture.depth for picture in pictures}
        levels_by_depth = {}
        for depth in sorted(depths - {"8-bit"}):
            low, high = extent([picture.pixels for picture in pictures if picture.depth == depth], "An image")
            if len(depths) > 1 and low >= 0:  # each depth gets its full range, to match the others
                tops = (1, 255, 65535) if depth == "float" else (255, 1023, 4095, 16383, 65535)
                low = 0
                high = next((top for top in tops if high <= top * (1 + 1e-6)), high)
            levels_by_depth[depth] = levels or (low, high if high > low else low + 1)
        shades = np.array([picture.shade for picture in pictures if picture.clear is not None])
        background = min((255, 0, 128), key=lambda shade: int(np.sum(abs(shades - shade) < _FAINT)))
        if grey is None:
            grey = all(np.all(picture.pixels == picture.pixels[0]) for picture in pictures)
        return cls(grey, background, levels_by_depth)

    def render(self, pictures: Sequence[Picture]) -> Array:
        """Return the pictures as items, (N, C, H, W)."""
        images = [self._rendered(picture) for picture in pictures]
        if any(image.dtype != np.uint8 for image in images):
            images = list(map(to_unit_floats, images))
        return inverted(np.stack(images)) if self.invert else np.stack(images)

    def _rendered(self, picture: Picture) -> Array:
        pixels = picture.pixels
        if picture.depth not in ("8-bit", *self.levels):
            raise InputError("Some of these images have more bits than the dataset's. Save them alike.")
        if picture.depth != "8-bit":
            if self.grey:
                pixels = np.tensordot(_LUMA / 1000, pixels, 1)[None]
            return scaled(pixels, self.levels[picture.depth])
        if picture.clear is not None:
            darkening = np.rint(picture.clear * (1 - self.background / 255))
            pixels = np.maximum(pixels - darkening, 0).astype(np.uint8)
        if self.grey:
            pixels = ((np.tensordot(_LUMA, pixels, 1)[None] + 500) // 1000).astype(np.uint8)
        return pixels


def thumbnails(items: Array) -> Array:
    """Return small pictures in place of deferred images, and any other items as they are."""
    return np.stack([item.thumbnail for item in items]) if is_deferred(items) else items


def is_contact_sheet(path: Path) -> bool:
    """Return whether `suggest` wrote this picture, by the mark that follows the header of the PNG."""
    with suppress(OSError), path.open("rb") as file:
        return CONTACT_SHEET_MARK.encode() in file.read(100)
    return False
