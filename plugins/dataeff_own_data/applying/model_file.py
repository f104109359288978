"""The file of a saved model: an .npz of plain arrays, of which `model` holds a description as JSON.

From format 2 on, the description lists every other array with its digest, and `digest` is that of the
description. Nothing is ever unpickled.
"""

import io
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

import attrs
import cattrs
import numpy as np

from dataeff_core import Array, InputError
from dataeff_core.base import fingerprint
from dataeff_core.contract import Column, as_items, kind_of, loaded
from dataeff_core.data import read_npz
from dataeff_own_data.applying.saved_entry import SavedEntry
from dataeff_own_data.reading import ArrayReader, PictureReader, Reader, TableReader, TextReader

FORMAT = 2
READERS: dict[str, type[Reader]] = {
    "table": TableReader,
    "texts": TextReader,
    "pictures": PictureReader,
    "arrays": ArrayReader,
    "other": Reader,
}
Arrays = Mapping[str, Array]
Holds = Literal["state", "features", "items"]
"""What was fitted; or the features to fit a head to again; or the items to fit a learner to again."""


@attrs.frozen(kw_only=True)
class Description:
    """All of a saved model that is no array. Format 1 lacks the fields that have a default."""

    format: int
    learner: SavedEntry
    regularizer: SavedEntry
    inputs: str
    classes: tuple[str, ...]
    seed: int
    reader_kind: str
    reader: dict[str, Any]
    target: str = "class"
    notation: dict[str, Any] = attrs.Factory(dict)
    """How the user writes a label, such as the sign between tags."""
    holds: Holds = "items"
    has_encoder: bool = False
    descriptions: dict[str, str] = attrs.Factory(dict)
    columns: tuple[Column, ...] = ()
    """Those of the items or the features that the file holds."""
    folds: int = 5
    renumber: bool = True
    expects_words: bool = False
    arrays: dict[str, str] = attrs.Factory(dict)
    """The digest of each array, by its name."""


def as_bytes(description: Description, arrays: Arrays) -> bytes:
    """Return the content of the file."""
    for name, array in arrays.items():
        if array.dtype.hasobject:
            raise InputError(f"{description.learner.text} cannot be saved: {name} holds Python objects.")
    digests = {name: fingerprint(array) for name, array in arrays.items()}
    text = _as_json(cattrs.unstructure(attrs.evolve(description, arrays=digests)))
    members: dict[str, Any] = {"model": text, "digest": np.array(fingerprint(text)), **arrays}
    content = io.BytesIO()
    np.savez_compressed(content, **members)
    return content.getvalue()


def read(path: Path) -> tuple[Description, Arrays]:
    """Return the file's description and its arrays, if all are whole."""
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    with reporting_damage(path):
        header, names = read_npz(path, ("model", "digest"))
        fields = json.loads(header["model"].tobytes())
        is_newer = fields["format"] > FORMAT
    if is_newer:
        raise InputError(
            f"{path} has format {fields['format']}, and this dataeff reads up to {FORMAT}. Upgrade it."
        )
    with reporting_damage(path):
        description = cattrs.structure(fields, Description)
        if description.format == 1:
            return _upgraded(description, read_npz(path, names)[0])
        if fingerprint(header["model"]) != header["digest"]:
            raise ValueError("its description has changed")
        arrays, _ = read_npz(path, description.arrays)
        for name, digest in description.arrays.items():
            if name not in arrays or fingerprint(arrays[name]) != digest:
                raise ValueError(f"its array {name} is missing or has changed")
        return description, arrays


def _upgraded(description: Description, arrays: dict[str, Array]) -> tuple[Description, Arrays]:
    """Add what a file of format 1 leaves unsaid. Only that of a frozen learner has a scale."""
    if "scale" not in arrays:
        return description, arrays
    arrays |= prefixed("encoding", {"centre": arrays["centre"], "scale": arrays["scale"]})
    return attrs.evolve(description, holds="features", has_encoder=True), arrays


@contextmanager
def reporting_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # what a damaged archive makes zipfile raise has no bounds
        raise InputError(
            f"{path} is damaged, or is not a saved model. ({type(error).__name__}: {error})"
        ) from None


def prefixed(prefix: str, arrays: Arrays) -> dict[str, Array]:
    return {f"{prefix}.{name}": array for name, array in arrays.items()}


def under(prefix: str, arrays: Arrays) -> dict[str, Array]:
    """Return the arrays that were `prefixed` with this, by their own names."""
    start = f"{prefix}."
    return {name.removeprefix(start): array for name, array in arrays.items() if name.startswith(start)}


def packed(name: str, items: Array) -> dict[str, Array]:
    """Return items as arrays that need no pickle: texts become JSON, and other objects an array each."""
    items = loaded(items)
    if not items.dtype.hasobject:
        return {name: items}
    if kind_of(items) == "texts":
        return {f"{name}_json": _as_json(items.tolist())}
    return {
        f"{name}.{number}": np.asarray(np.void(item) if isinstance(item, bytes) else item)
        for number, item in enumerate(items)
    }


def unpacked(name: str, arrays: Arrays) -> Array | None:
    """Return the items that were `packed` under this name, if any."""
    if f"{name}_json" in arrays:
        return as_items(json.loads(arrays[f"{name}_json"].tobytes()))
    each = [item.tobytes() if item.dtype.kind == "V" else item for item in under(name, arrays).values()]
    return np.fromiter(each, object) if each else arrays.get(name)


def _as_json(value: Any) -> Array:
    return np.frombuffer(json.dumps(value).encode(), np.uint8)
