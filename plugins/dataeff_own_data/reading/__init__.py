"""Toolkit for readers of a user's own data: pixels, columns, texts and labels become a dataset."""

from dataeff_own_data.reading.collection import Collection
from dataeff_own_data.reading.column_types import reader_for_table
from dataeff_own_data.reading.columns import TableReader
from dataeff_own_data.reading.new_items import Items, LabellableData
from dataeff_own_data.reading.notation import Notation
from dataeff_own_data.reading.notations import NOTATIONS, notation_of
from dataeff_own_data.reading.pictures import Look, Picture, thumbnails
from dataeff_own_data.reading.readers import ArrayReader, PictureReader, Reader, RowReader, TextReader
from dataeff_own_data.reading.user_data import UserData

__all__ = [
    "NOTATIONS",
    "ArrayReader",
    "Collection",
    "Items",
    "LabellableData",
    "Look",
    "Notation",
    "Picture",
    "PictureReader",
    "Reader",
    "RowReader",
    "TableReader",
    "TextReader",
    "UserData",
    "notation_of",
    "reader_for_table",
    "thumbnails",
]
