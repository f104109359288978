"""Reads an .npz without unpickling, and checks each array's size before it is allocated."""

import zipfile
import zlib
from collections.abc import Container
from pathlib import Path

from numpy.lib import format as npy

from dataeff_core.base.errors import InputError
from dataeff_core.base.limits import require_array_fits
from dataeff_core.contract.samples import Array


def read_npz(path: Path, wanted: Container[str]) -> tuple[dict[str, Array], list[str]]:
    """Return those of the wanted arrays that the file has, and the names of all its arrays."""
    try:
        with zipfile.ZipFile(path) as archive:
            names = [name.removesuffix(".npy") for name in archive.namelist() if name.endswith(".npy")]
            for name in names:
                if name in wanted:
                    _check_header(archive, name, f"{name} in {path}")
            return {
                name: npy.read_array(archive.open(f"{name}.npy")) for name in names if name in wanted
            }, names
    except (OSError, ValueError, EOFError, zlib.error, zipfile.BadZipFile) as error:
        raise InputError(f"Cannot read {path} as an .npz file: {error}.") from None


def _check_header(archive: zipfile.ZipFile, name: str, what: str) -> None:
    with archive.open(f"{name}.npy") as member:
        read = npy.read_array_header_1_0 if npy.read_magic(member) == (1, 0) else npy.read_array_header_2_0
        shape, _, dtype = read(member)
    if dtype.hasobject:
        raise InputError(
            f"{what} holds pickled Python objects, which are never loaded. "
            "Save it as numbers or as text, such as labels.astype(str)."
        )
    require_array_fits(what, (*shape, dtype.itemsize) if dtype.kind in "SUV" else shape)
