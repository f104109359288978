"""Toolkit for readers of a user's own data: pixels, columns, texts and labels become a dataset."""

from dataeff_own_data.reading.arrays import Levels, arranged, extent, inverted, scaled, usual_levels
from dataeff_own_data.reading.cells import Decimal, decimal_mark, plain_text
from dataeff_own_data.reading.collection import Collection, UserData
from dataeff_own_data.reading.columns import TableReader, reader_for_table, require_table_fits, warn_of_groups
from dataeff_own_data.reading.holdout import TEST_SHARE, carve, content_keys
from dataeff_own_data.reading.labels import (
    MULTI_LABEL,
    NoLabel,
    array_labels,
    folded,
    spellings,
    tidy,
    typed_labels,
    without_marks,
    without_zero_fraction,
)
from dataeff_own_data.reading.new_items import Items, LabellableData
from dataeff_own_data.reading.pictures import Look, Picture, is_contact_sheet, warn_of_shrinking
from dataeff_own_data.reading.readers import ArrayReader, PictureReader, Reader, RowReader, TextReader

__all__ = [
    "MULTI_LABEL",
    "TEST_SHARE",
    "ArrayReader",
    "Collection",
    "Decimal",
    "Items",
    "LabellableData",
    "Levels",
    "Look",
    "NoLabel",
    "Picture",
    "PictureReader",
    "Reader",
    "RowReader",
    "TableReader",
    "TextReader",
    "UserData",
    "arranged",
    "array_labels",
    "carve",
    "content_keys",
    "decimal_mark",
    "extent",
    "folded",
    "inverted",
    "is_contact_sheet",
    "plain_text",
    "reader_for_table",
    "require_table_fits",
    "scaled",
    "spellings",
    "tidy",
    "typed_labels",
    "usual_levels",
    "warn_of_groups",
    "warn_of_shrinking",
    "without_marks",
    "without_zero_fraction",
]
