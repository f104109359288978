"""Takes inputs, labels and groups out of the containers that Python's libraries use."""

from collections.abc import Mapping
from os import PathLike
from typing import Any

import numpy as np

from dataeff_core import Array, InputError
from dataeff_core.base import unknown

_INPUT_KEYS = ("image", "img", "pixel_values", "embedding", "features", "x", "text", "sentence")
_LABEL_KEYS = ("label", "labels", "target", "y")


def is_frame(value: Any) -> bool:
    """Return whether this is a pandas DataFrame."""
    return hasattr(value, "iloc") and value.ndim == 2


def is_picture(value: Any) -> bool:
    """Return whether this is a PIL image."""
    return hasattr(value, "getbands")


def is_missing(value: Any) -> bool:
    """Return whether this is None, NaN, or pandas' NA or NaT."""
    return value is None or type(value).__name__ == "NAType" or (not np.ndim(value) and bool(value != value))


def index_of(source: Any) -> Array | None:
    """Return the index of a DataFrame or a Series."""
    return source.index.to_numpy(object) if hasattr(source, "iloc") else None


def as_values(inputs: Any, what: str) -> Array:
    if hasattr(inputs, "detach"):
        inputs = inputs.detach().cpu()
    try:
        return np.asarray(inputs.toarray() if hasattr(inputs, "toarray") else inputs)
    except ValueError:
        raise InputError(f"{what} holds items of different sizes. Resize them, or give PIL images.") from None


def unpack(x: Any, y: Any = None, groups: Any = None) -> tuple[Any, Any, Any]:
    """Return the inputs, a label or None for each, and the groups."""
    if isinstance(x, str | PathLike | Mapping) or not hasattr(x, "__getitem__"):
        raise InputError(
            f"Give arrays, a DataFrame or an indexable dataset, not {type(x).__name__}. "
            "The datasets folder, table and npz read files."
        )
    x = as_values(x, "x") if hasattr(x, "toarray") else x
    if not len(x):
        raise InputError("The data has no items.")
    if isinstance(x, list) and isinstance(x[0], Mapping) and not any(key in x[0] for key in _INPUT_KEYS):
        import pandas as pd

        x = pd.DataFrame(x)
    if is_frame(x):
        named = [name for name in (y, groups) if isinstance(name, str)]
        y, groups = (_field(x, part) if isinstance(part, str) else part for part in (y, groups))
        x = x.drop(columns=named)
    elif not hasattr(x, "dtype") or hasattr(x, "iloc"):
        x, y, groups = _from_items(x.tolist() if hasattr(x, "iloc") else x, y, groups)
    if np.isscalar(y) or np.isscalar(groups):
        raise InputError(
            "Give y and groups with one value per item, or as the names of columns if x has any."
        )
    return x, [None] * len(x) if y is None else _plain(y), _plain(groups)


def _plain(values: Any) -> Any:
    if hasattr(values, "iloc"):
        return values.astype(object).where(values.notna(), None).to_numpy()
    return as_values(values, "y") if hasattr(values, "detach") else values


def _field(record: Any, name: str) -> Any:
    if name not in record:
        raise unknown("column", name, map(str, record))
    return record[name]


def _from_items(dataset: Any, y: Any, groups: Any) -> tuple[Any, Any, Any]:
    items = [dataset[index] for index in range(len(dataset))]
    first, names = items[0], getattr(dataset, "classes", None)
    if isinstance(first, Mapping):
        if isinstance(groups, str):
            groups = [_field(item, groups) for item in items]
        if key := y if isinstance(y, str) else y is None and next((k for k in _LABEL_KEYS if k in first), ""):
            feature = (getattr(dataset, "features", None) or {}).get(key)
            y = _named([_field(item, key) for item in items], getattr(feature, "names", None))
        key = next((key for key in _INPUT_KEYS if key in first), _INPUT_KEYS[0])
        return [_field(item, key) for item in items], y, groups
    is_tuple = isinstance(first, tuple) or (type(first) is list and len(first) == 2 and not np.ndim(first[1]))
    if is_tuple and first and (is_picture(first[0]) or isinstance(first[0], str) or np.ndim(first[0])):
        labels = _named([item[1] for item in items], names) if y is None and len(first) > 1 else y
        return [item[0] for item in items], labels, groups
    return items, y, groups


def _named(labels: list[Any], names: Any) -> list[Any]:
    """Where classes have names, -1 is the usual mark of an item without one."""
    labels = [label.tolist() if hasattr(label, "tolist") else label for label in labels]
    if names is None or not all(label is None or type(label) is int for label in labels):
        return labels
    return [None if label is None or label < 0 else str(names[label]) for label in labels]
