"""Reads one image file as people see it."""

import io
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from dataeff_core import InputError
from dataeff_core.data import MAX_FILE_PIXELS
from dataeff_own_data.reading.pictures import Picture

if TYPE_CHECKING:
    from PIL.Image import Image
    from PIL.ImageFile import ImageFile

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
_PNG = b"\x89PNG\r\n\x1a\n"
_PNG_METADATA = (b"tEXt", b"zTXt", b"iTXt", b"iCCP")
_DRAFT_MARGIN = 2
"""A draft keeps so many times the wanted side, so that scaling it loses nothing visible."""
_ORIENTATION, _PHOTOMETRIC, _SUBFILE_TYPE = 0x0112, 0x0106, 0x00FE
_TURNS = {2: 0, 3: 3, 4: 1, 5: 5, 6: 4, 7: 6, 8: 2}
"""From EXIF's orientation to Pillow's `Transpose`."""
_OTHER_END = {"B": "L", "L": "B", "N": "B" if sys.byteorder == "little" else "L"}


def open_picture(path: Path, size: tuple[int, int], page: int | None = None, drafts: bool = False) -> Picture:
    """Read a picture upright, and scale it to this width and height. See `PictureReader` for `drafts`."""
    from PIL import Image, UnidentifiedImageError

    try:
        with _opened(path, page) as image:
            low_bytes = _low_byte_tiles(image)
            if low_bytes is None:
                side = max(image.size)
                if drafts:
                    image.draft(None, (_DRAFT_MARGIN * max(size),) * 2)
                picture = Picture.of(_with_black_lowest(image, _upright(image)), size)
                return attrs.evolve(picture, side=side)
            high_bytes = np.asarray(_upright(image))
        with _opened(path, page) as image:
            image.tile = low_bytes
            values = high_bytes.astype(np.uint16) * 256 + np.asarray(_upright(image))
        has_transparency = values.shape[2] == 4 and values[..., 3].min() < 65535
        if has_transparency:
            return Picture.of(Image.fromarray(high_bytes), size)
        return Picture.deep(values.transpose(2, 0, 1)[:3], size)
    except Image.DecompressionBombError:
        raise InputError(f"The image {path} has more pixels than the limit of {MAX_FILE_PIXELS:,}.") from None
    except UnidentifiedImageError:
        raise InputError(f"Cannot read the image {path}: unknown format. Mend it or move it away.") from None
    except InputError:
        raise
    except Exception as error:  # what a damaged file makes Pillow raise has no bounds
        raise InputError(f"Cannot read the image {path}: {error}. Mend it or move it away.") from None


def _opened(path: Path, page: int | None) -> "ImageFile":
    from PIL import Image

    image = Image.open(io.BytesIO(_without_metadata(path.read_bytes())), formats=list(_FORMATS))
    pages = _count_pages(image)
    if pages > 1:
        if page is None or page > pages:
            raise InputError(f"The image {path} has {pages} pages. Choose one, from page=1 to page={pages}.")
        image.seek(page - 1)
    if image.width * image.height > MAX_FILE_PIXELS:
        raise ValueError(f"it has {image.width}×{image.height} pixels; the limit is {MAX_FILE_PIXELS:,}")
    return image


def _count_pages(image: "ImageFile") -> int:
    """A camera's second frame, and a TIFF's smaller copies, are previews and no pages."""
    count = 1 if image.format == "MPO" else getattr(image, "n_frames", 1)
    if count == 1 or image.format != "TIFF":
        return count
    full_size = image.size
    image.seek(1)
    is_preview = image.getexif().get(_SUBFILE_TYPE, 0) & 1 and image.size < full_size
    image.seek(0)
    return 1 if is_preview else count


def _without_metadata(content: bytes) -> bytes:
    """Pillow refuses a whole PNG for a long or damaged comment or colour profile."""
    if not content.startswith(_PNG):
        return content
    kept = [_PNG]
    start = len(_PNG)
    while start < len(content):
        end = start + 12 + int.from_bytes(content[start : start + 4])
        if content[start + 4 : start + 8] not in _PNG_METADATA:
            kept.append(content[start:end])
        start = end
    return b"".join(kept)


def _upright(image: "Image") -> "Image":
    """Not `exif_transpose`, which writes all tags again and fails on an odd one."""
    from PIL.Image import Transpose

    image.load()  # which turns a TIFF already
    with suppress(Exception):  # no orientation, or none that can be read
        return image.transpose(Transpose(_TURNS[image.getexif()[_ORIENTATION]]))
    return image


def _with_black_lowest(file: "ImageFile", image: "Image") -> "Image":
    """Pillow inverts a WhiteIsZero TIFF only up to 8 bits."""
    from PIL import Image

    tags = getattr(file, "tag_v2", {})
    if tags.get(_PHOTOMETRIC) != 0 or not image.mode.startswith(("I", "F")):
        return image
    return Image.fromarray((1 if image.mode == "F" else 65535) - np.asarray(image))


def _low_byte_tiles(image: "ImageFile") -> list[Any] | None:
    """Of 16-bit colour, Pillow keeps the high bytes. Told of the other byte order, it keeps the low ones."""
    tiles = []
    for tile in image.tile:
        mode, *rest = tile.args if isinstance(tile.args, tuple) and tile.args else (tile.args,)
        if not isinstance(mode, str) or mode[:-1] not in ("RGB;16", "RGBA;16", "RGBX;16"):
            return None
        tiles.append(tile._replace(args=(mode[:-1] + _OTHER_END[mode[-1]], *rest)))
    return tiles or None
