"""One picture of the images to label, in the order of their list."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from dataeff_core import Array, InputError
from dataeff_core.base import printable
from dataeff_core.contract import to_unit_floats
from dataeff_own_data.reading.pictures import CONTACT_SHEET_MARK, is_contact_sheet

SIDE = 192
MOST_IMAGES = 200
_GAP, _CAPTION, _COLUMNS = 8, 20, 5


def require_no_other_picture(path: Path) -> None:
    if path.exists() and not is_contact_sheet(path):
        raise InputError(f"The contact sheet would overwrite {path}. Choose another name for the list.")


def save_contact_sheet(path: Path, names: Sequence[object], images: Array) -> None:
    """Write the picture. Each image is headed by its row in a spreadsheet, where the header is row 1."""
    from matplotlib import font_manager
    from PIL import Image, ImageDraw, ImageFont, PngImagePlugin

    columns = min(len(names), _COLUMNS if len(names) <= 50 else 2 * _COLUMNS)
    width, height = SIDE + _GAP, SIDE + _GAP + _CAPTION
    sheet = Image.new("RGB", (_GAP + columns * width, _GAP + -(-len(names) // columns) * height), "#e8e8e8")
    pen, font = ImageDraw.Draw(sheet), ImageFont.truetype(font_manager.findfont("DejaVu Sans"), 12)
    for place, name in enumerate(names):
        planes = np.rint(255 * to_unit_floats(images[place])).astype(np.uint8)
        picture = Image.fromarray(planes[:3].transpose(1, 2, 0) if len(planes) >= 3 else planes[0])
        sides = tuple(max(1, SIDE * side // max(picture.size)) for side in picture.size)
        left, top = _GAP + place % columns * width, _GAP + place // columns * height
        sheet.paste(picture.resize((sides[0], sides[1]), Image.Resampling.NEAREST), (left, top + _CAPTION))
        text = printable(str(name))
        while pen.textlength(caption := f"row {place + 2}: {text}", font) > SIDE:
            text = "…" + text[2:]
        pen.text((left, top + 3), caption, "black", font)
    notes = PngImagePlugin.PngInfo()
    notes.add_text("Software", CONTACT_SHEET_MARK)
    sheet.save(path, pnginfo=notes)
