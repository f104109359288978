"""One picture of the images to label, in the order of their list."""

import io
import math
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from dataeff_core import Array, InputError
from dataeff_core.base import printable
from dataeff_core.contract import to_unit_floats
from dataeff_own_data.reading.pictures import CONTACT_SHEET_MARK, is_contact_sheet

if TYPE_CHECKING:
    from PIL import Image

SIDE = 192
MOST_IMAGES = 200
_GAP, _CAPTION_HEIGHT = 8, 20


def require_no_other_picture(path: Path) -> None:
    if path.exists() and not is_contact_sheet(path):
        raise InputError(f"The contact sheet would overwrite {path}. Choose another name for the list.")


def draw(names: Sequence[object], images: Array) -> bytes:
    """Return the picture as PNG. Each image is headed by its row in a spreadsheet, whose header is row 1."""
    from matplotlib import font_manager
    from PIL import Image, ImageDraw, ImageFont, PngImagePlugin

    n_columns = min(len(names), 5 if len(names) <= 50 else 10)
    n_rows = math.ceil(len(names) / n_columns)
    width, height = SIDE + _GAP, SIDE + _GAP + _CAPTION_HEIGHT
    sheet = Image.new("RGB", (_GAP + n_columns * width, _GAP + n_rows * height), "#e8e8e8")
    pen = ImageDraw.Draw(sheet)
    font = ImageFont.truetype(font_manager.findfont("DejaVu Sans"), 12)
    for place, name in enumerate(names):
        row, column = divmod(place, n_columns)
        left, top = _GAP + column * width, _GAP + row * height
        sheet.paste(_enlarged(images[place]), (left, top + _CAPTION_HEIGHT))
        prefix, text = f"row {place + 2}: ", printable(str(name))
        while pen.textlength(prefix + text, font) > SIDE:
            text = "…" + text[2:]
        pen.text((left, top + 3), prefix + text, "black", font)

    notes = PngImagePlugin.PngInfo()
    notes.add_text("Software", CONTACT_SHEET_MARK)
    content = io.BytesIO()
    sheet.save(content, "PNG", pnginfo=notes)
    return content.getvalue()


def _enlarged(image: Array) -> "Image.Image":
    from PIL import Image

    planes = np.rint(255 * to_unit_floats(image)).astype(np.uint8)
    picture = Image.fromarray(planes[:3].transpose(1, 2, 0) if len(planes) >= 3 else planes[0])
    width, height = (max(1, SIDE * side // max(picture.size)) for side in picture.size)
    return picture.resize((width, height), Image.Resampling.NEAREST)
