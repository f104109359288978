"""Takes inputs, labels and groups out of the containers that Python's libraries use."""

from collections.abc import Mapping
from os import PathLike
from typing import Any, NamedTuple

import numpy as np

from dataeff_core import Array, InputError
from dataeff_core.base import unknown

_INPUT_KEYS = ("image", "img", "pixel_values", "embedding", "features", "x", "text", "sentence")
_LABEL_KEYS = ("label", "labels", "target", "y")


class Unpacked(NamedTuple):
    inputs: Any
    labels: Any
    groups: Any


def is_frame(value: Any) -> bool:
    """Return whether this is a pandas DataFrame."""
    return hasattr(value, "iloc") and value.ndim == 2


def is_picture(value: Any) -> bool:
    """Return whether this is a PIL image."""
    return hasattr(value, "getbands")


def is_missing(value: Any) -> bool:
    """Return whether this is None, NaN, or pandas' NA or NaT."""
    if value is None or type(value).__name__ == "NAType":
        return True
    return not np.ndim(value) and bool(value != value)


def index_of(source: Any) -> Array | None:
    """Return the index of a DataFrame or a Series."""
    return source.index.to_numpy(object) if hasattr(source, "iloc") else None


def require_same_order(x: Any, *others: Any) -> None:
    """Refuse values whose pandas index is that of `x` in another order, since either pairing may be meant."""
    for other in others:
        if not (hasattr(x, "iloc") and hasattr(other, "iloc")) or x.index.equals(other.index):
            continue
        if len(x) == len(other) and x.index.is_unique and x.index.isin(other.index).all():
            raise InputError(
                "The items and the values for them have the same index in different orders. Pair them by "
                "index, as in y.loc[x.index], or by position, as in y.set_axis(x.index)."
            )


def as_values(inputs: Any, what: str) -> Array:
    """Return a tensor, a sparse matrix or nested lists as an array."""
    if hasattr(inputs, "detach"):
        inputs = inputs.detach().cpu()
    try:
        return np.asarray(inputs.toarray() if hasattr(inputs, "toarray") else inputs)
    except ValueError:
        raise InputError(f"{what} holds items of different sizes. Resize them, or give PIL images.") from None


def unpack(x: Any, y: Any = None, groups: Any = None) -> Unpacked:
    """Return the inputs, a label or None for each, and the groups. `y` and `groups` may name columns."""
    if isinstance(x, str | PathLike | Mapping) or not hasattr(x, "__getitem__"):
        raise InputError(
            f"Give arrays, a DataFrame or an indexable dataset, not {type(x).__name__}. "
            "The datasets folder, table and npz read files."
        )
    require_same_order(x, y, groups)
    if hasattr(x, "toarray"):
        x = as_values(x, "x")
    if not len(x):
        raise InputError("The data has no items.")
    if isinstance(x, list) and isinstance(x[0], Mapping) and not any(key in x[0] for key in _INPUT_KEYS):
        import pandas as pd

        x = pd.DataFrame(x)

    if is_frame(x):
        x, y = take_column(x, y)
        x, groups = take_column(x, groups)
    elif hasattr(x, "iloc"):
        x, y, groups = _from_items(x.tolist(), y, groups)
    elif not hasattr(x, "dtype"):
        x, y, groups = _from_items(x, y, groups)
    if np.isscalar(y) or np.isscalar(groups):
        raise InputError(
            "Give y and groups with one value per item, or as the names of columns if x has any."
        )
    return Unpacked(x, [None] * len(x) if y is None else _plain(y), _plain(groups))


def take_column(x: Any, given: Any) -> tuple[Any, Any]:
    """If `given` names a column of the DataFrame `x`, return the other columns and that one."""
    if not (is_frame(x) and isinstance(given, str)):
        return x, given
    column = _field(x, given)
    return x.drop(columns=given), column


def names_columns(x: Any, y: Any) -> bool:
    """Return whether `y` names one column of `x` or several, and so is no label for each item."""
    if not (is_frame(x) and isinstance(y, list | tuple)):
        return isinstance(y, str)
    return len(y) != len(x) and any(isinstance(name, str) and name in x for name in y)


def take_labels(x: Any, y: Any) -> tuple[Any, Any]:
    """If `y` names one or several columns of the DataFrame `x`, return the other columns and those."""
    if isinstance(y, str) or not names_columns(x, y):
        return take_column(x, y)
    for name in y:
        _field(x, name)
    return x.drop(columns=list(y)), x[list(y)]


def headings_of(y: Any) -> list[str]:
    """Return the names of a DataFrame's columns, or the name of a Series."""
    if is_frame(y):
        return list(map(str, y.columns))
    return [y.name] if hasattr(y, "iloc") and isinstance(y.name, str) else []


def _plain(values: Any) -> Any:
    if np.ma.isMaskedArray(values):
        return np.array(values.tolist(), object) if np.ma.is_masked(values) else values.data
    if hasattr(values, "iloc"):
        return values.astype(object).where(values.notna(), None).to_numpy()
    return as_values(values, "y") if hasattr(values, "detach") or hasattr(values, "toarray") else values


def _field(record: Any, name: str) -> Any:
    if name not in record:
        raise unknown("column", name, map(str, record))
    return record[name]


def _from_items(dataset: Any, y: Any, groups: Any) -> Unpacked:
    """Unpack a dataset that gives dicts, as Hugging Face's do; or tuples, as torch's do; or bare items."""
    items = [dataset[index] for index in range(len(dataset))]
    first = items[0]
    if isinstance(first, Mapping):
        return _from_records(items, y, groups, features=getattr(dataset, "features", None) or {})
    is_tuple = isinstance(first, tuple) or (type(first) is list and len(first) == 2 and not np.ndim(first[1]))
    begins_with_input = (
        is_tuple and first and (is_picture(first[0]) or isinstance(first[0], str) or np.ndim(first[0]))
    )
    if not begins_with_input:
        return Unpacked(items, y, groups)
    if y is None and len(first) > 1:
        y = _named([item[1] for item in items], getattr(dataset, "classes", None))
    return Unpacked([item[0] for item in items], y, groups)


def _from_records(records: list[Any], y: Any, groups: Any, features: Mapping[str, Any]) -> Unpacked:
    def column(name: str) -> list[Any]:
        return [_field(record, name) for record in records]

    if y is None:
        y = next((key for key in _LABEL_KEYS if key in records[0]), None)
    if isinstance(y, str):
        feature = features.get(y)
        labels, names_in_lists = column(y), getattr(getattr(feature, "feature", None), "names", None)
        if names_in_lists:
            y = [None if tags is None else _named(tags, names_in_lists) for tags in labels]
        else:
            y = _named(labels, getattr(feature, "names", None))
    if isinstance(groups, str):
        groups = column(groups)
    input_key = next((key for key in _INPUT_KEYS if key in records[0]), _INPUT_KEYS[0])
    return Unpacked(column(input_key), y, groups)


def _named(labels: list[Any], names: Any) -> list[Any]:
    """Turn class numbers into their names, if they have any. There, -1 is the usual mark for no label."""
    labels = [label.tolist() if hasattr(label, "tolist") else label for label in labels]
    if names is None or not all(label is None or type(label) is int for label in labels):
        return labels
    return [None if label is None or label < 0 else str(names[label]) for label in labels]
