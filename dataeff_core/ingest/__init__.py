"""Toolkit for readers of a user's own data: pixels, columns and labels become a dataset."""

from dataeff_core.ingest.arrays import Levels, arranged, extent, inverted, scaled, usual_levels
from dataeff_core.ingest.cells import Decimal, decimal_mark, plain_text
from dataeff_core.ingest.collection import Collection
from dataeff_core.ingest.columns import Columns, require_table_fits
from dataeff_core.ingest.holdout import TEST_SHARE, carve, content_keys
from dataeff_core.ingest.labels import array_labels, folded, spellings, tidy, typed_labels
from dataeff_core.ingest.pictures import Look, Picture, is_contact_sheet
from dataeff_core.ingest.unpacking import is_frame, is_picture

__all__ = [
    "TEST_SHARE",
    "Collection",
    "Columns",
    "Decimal",
    "Levels",
    "Look",
    "Picture",
    "arranged",
    "array_labels",
    "carve",
    "content_keys",
    "decimal_mark",
    "extent",
    "folded",
    "inverted",
    "is_contact_sheet",
    "is_frame",
    "is_picture",
    "plain_text",
    "require_table_fits",
    "scaled",
    "spellings",
    "tidy",
    "typed_labels",
    "usual_levels",
]
