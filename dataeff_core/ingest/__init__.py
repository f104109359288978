"""Toolkit for readers of a user's own data: pixels, columns, texts and labels become a dataset."""

from dataeff_core.ingest.arrays import Levels, arranged, extent, inverted, scaled, usual_levels
from dataeff_core.ingest.cells import Decimal, decimal_mark, plain_text
from dataeff_core.ingest.collection import Collection, UserData
from dataeff_core.ingest.columns import TableReader, reader_for_table, require_table_fits, warn_of_groups
from dataeff_core.ingest.holdout import TEST_SHARE, carve, content_keys
from dataeff_core.ingest.labels import (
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
from dataeff_core.ingest.pictures import Look, Picture, is_contact_sheet, warn_of_shrinking
from dataeff_core.ingest.readers import ArrayReader, PictureReader, Reader, RowReader, TextReader

__all__ = [
    "MULTI_LABEL",
    "TEST_SHARE",
    "ArrayReader",
    "Collection",
    "Decimal",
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
