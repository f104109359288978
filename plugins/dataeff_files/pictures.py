"""Reads one image file as people see it."""

import warnings
from pathlib import Path

import numpy as np

from dataeff_core import Array, InputError
from dataeff_core.data import MAX_FILE_PIXELS

_FORMATS = {
    "JPEG": (".jpg", ".jpeg", ".jpe", ".jfif"),
    "PNG": (".png",),
    "BMP": (".bmp",),
    "GIF": (".gif",),
    "TIFF": (".tif", ".tiff"),
    "WEBP": (".webp",),
    "PPM": (".ppm", ".pgm", ".pbm", ".pnm"),
}
SUFFIXES = {suffix for suffixes in _FORMATS.values() for suffix in suffixes}


def read_picture(path: Path, size: int) -> Array:
    """uint8 of shape (3, size, size): upright, laid on white, and scaled to a square."""
    from PIL import Image, ImageOps

    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=list(_FORMATS)) as opened:
            if opened.width * opened.height > MAX_FILE_PIXELS:
                raise ValueError(
                    f"it has {opened.width}×{opened.height} pixels; the limit is {MAX_FILE_PIXELS:,}"
                )
            image = ImageOps.exif_transpose(opened)
            if image.mode.startswith(("I", "F")):  # Pillow's own conversion would clip them at 255
                image = Image.fromarray(_to_bytes(np.asarray(image)))
            elif image.has_transparency_data:
                image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
            return np.asarray(image.convert("RGB").resize((size, size), Image.Resampling.BILINEAR)).transpose(
                2, 0, 1
            )
    except Image.DecompressionBombError:
        raise InputError(f"The image {path} has more pixels than the limit of {MAX_FILE_PIXELS:,}.") from None
    except (OSError, ValueError, SyntaxError, EOFError) as error:
        raise InputError(f"Cannot read the image {path}: {error}. Mend it or move it away.") from None


def _to_bytes(values: Array) -> Array:
    full = 1 if values.dtype.kind == "f" else 65535
    if not 0 <= values.min() <= values.max() <= full:
        raise ValueError(f"its values run from {values.min():g} to {values.max():g}, outside 0 to {full}")
    return np.asarray(np.rint(values * (255 / full)), np.uint8)
