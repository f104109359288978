"""Toolkit for dataset plugins: download, verify, decode once, memory-map."""

from dataeff_core.base.digests import fingerprint
from dataeff_core.base.errors import near_matches, notices
from dataeff_core.base.limits import MAX_FILE_PIXELS, MAX_IMAGE_SIDE, MAX_TABLE_BYTES, require_array_fits
from dataeff_core.base.seeding import stream
from dataeff_core.data.blank import all_alike, blankness
from dataeff_core.data.cache import Arrays, cache_folder, cached_arrays, file_stamp, stamped_digest
from dataeff_core.data.download import RemoteFile, data_folder
from dataeff_core.data.groups import deal_folds, group_members
from dataeff_core.data.npz import read_npz
from dataeff_core.data.source import Source
from dataeff_core.data.toys import toy_data, toy_samples

__all__ = [
    "MAX_FILE_PIXELS",
    "MAX_IMAGE_SIDE",
    "MAX_TABLE_BYTES",
    "Arrays",
    "RemoteFile",
    "Source",
    "all_alike",
    "blankness",
    "cache_folder",
    "cached_arrays",
    "data_folder",
    "deal_folds",
    "file_stamp",
    "fingerprint",
    "group_members",
    "near_matches",
    "notices",
    "read_npz",
    "require_array_fits",
    "stamped_digest",
    "stream",
    "toy_data",
    "toy_samples",
]
