"""Datasets from a user's own files."""

from dataeff_core import Dataset, hookimpl
from dataeff_files.folder import Folder
from dataeff_files.npz import Npz
from dataeff_files.table import Table


@hookimpl
def dataeff_datasets() -> dict[str, type[Dataset]]:
    return {"folder": Folder, "npz": Npz, "table": Table}
