"""What a dataset gives: its arrays, and a description that is enough for planning."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from dataeff_core.base import digests
from dataeff_core.base.errors import ContractError
from dataeff_core.contract.items import Grouping, Items
from dataeff_core.contract.samples import Array, Samples


@attrs.frozen(kw_only=True)
class DataInfo:
    """A dataset without its pixels. `fingerprint` is None where only the data can tell it."""

    fingerprint: str | None
    shape: tuple[int, ...]
    classes: tuple[str, ...]
    train_counts: tuple[int, ...]
    n_test: int
    n_validation: int = 0
    validation_in_pool: bool = False
    carved_test: bool = False
    extras: tuple[str, ...] = ()
    sorted_until: int | None = attrs.field(default=None, eq=False)
    n_unlabelled: int = 0
    grouping: Grouping | None = attrs.field(default=None, eq=False)
    """Of the samples that cross-validation takes."""

    @property
    def inputs(self) -> str:
        return "vectors" if len(self.shape) == 1 else "images"

    def lacks_test_set(self) -> str | None:
        """The reason to skip it, for a protocol that scores on the test set."""
        return None if self.n_test else "the dataset has no test set of its training classes"


def _as_names(names: Any) -> tuple[str, ...]:
    return tuple(map(str, names))


@attrs.frozen(eq=False)
class Data:
    """A loaded dataset.

    `validation_in_pool` says that `validation` is also the tail of `train`. `carved_test` says that the
    source had no test set and one was cut from it, so that cross-validation may take it back. `extras` are
    further splits for special protocols. `fingerprint` is of the raw data, and defaults to these arrays.
    `unlabelled` are items without a label, which join the pool; `train` may then be empty.

    For `predict` and `suggest`: `read_new` turns a path, or data in memory, into items like these, and
    `preview` shows the named items at a given side, as uint8.
    """

    classes: tuple[str, ...] = attrs.field(converter=_as_names)
    train: Samples
    test: Samples | None
    validation: Samples | None = None
    validation_in_pool: bool = attrs.field(default=False, kw_only=True)
    carved_test: bool = attrs.field(default=False, kw_only=True)
    extras: Mapping[str, Samples] = attrs.field(factory=dict, kw_only=True)
    fingerprint: str | None = attrs.field(default=None, kw_only=True)
    unlabelled: Array | None = attrs.field(default=None, kw_only=True)
    unlabelled_names: Array | None = attrs.field(default=None, kw_only=True)
    unlabelled_groups: Array | None = attrs.field(default=None, kw_only=True)
    read_new: Callable[[Any], Items] | None = attrs.field(default=None, kw_only=True, repr=False)
    preview: Callable[[Sequence[str], int], Array] | None = attrs.field(
        default=None, kw_only=True, repr=False
    )

    def __attrs_post_init__(self) -> None:
        if self.unlabelled is not None:
            _check_inputs("unlabelled", self.unlabelled, self.train)
        for name, split in self.splits().items():
            if split or name != "train" or self.unlabelled is None:
                _check_split(name, split, self.train, None if name in self.extras else len(self.classes))

    def crossable(self) -> list[Samples]:
        """What cross-validation may take: a test set that came with the data is left alone."""
        return [self.train, self.test] if self.carved_test and self.test else [self.train]

    def splits(self) -> dict[str, Samples]:
        named = {"train": self.train, "validation": self.validation, "test": self.test, **self.extras}
        return {name: split for name, split in named.items() if split is not None}

    def content_digest(self) -> str:
        parts = (
            part
            for name, split in self.splits().items()
            for part in (name, split.images, split.labels, split.groups)
            if part is not None
        )
        return digests.fingerprint(*parts, *([] if self.unlabelled is None else [self.unlabelled]))

    def info(self) -> DataInfo:
        return DataInfo(
            fingerprint=self.fingerprint or self.content_digest(),
            shape=self.train.images.shape[1:],
            classes=self.classes,
            train_counts=tuple(np.bincount(self.train.labels, minlength=len(self.classes)).tolist()),
            n_test=len(self.test or ()),
            n_validation=len(self.validation or ()),
            validation_in_pool=self.validation_in_pool,
            carved_test=self.carved_test,
            extras=tuple(sorted(self.extras)),
            sorted_until=self.train.sorted_until(),
            n_unlabelled=0 if self.unlabelled is None else len(self.unlabelled),
            grouping=Grouping.of(self.crossable(), self.classes),
        )


def _check_inputs(name: str, images: Array, train: Samples) -> None:
    if images.ndim not in (2, 4) or images.shape[1:] != train.images.shape[1:]:
        raise ContractError(
            f"The {name} images have shape {images.shape}. Give (N, channels, height, width), "
            "or (N, D) for vectors, alike in every split; images[:, None] adds the axis for grey images."
        )
    if images.ndim == 2:
        if images.dtype.kind not in "biuf" or not np.isfinite(images).all():
            raise ContractError(f"The {name} vectors must be finite numbers.")
        return
    if images.dtype != np.uint8 and images.dtype.kind != "f":
        raise ContractError(f"The {name} images are {images.dtype}. Give uint8, or floats in [0, 1].")
    if images.dtype.kind == "f" and images.size and not 0 <= images.min() <= images.max() <= 1:
        raise ContractError(
            f"The {name} images range from {images.min():g} to {images.max():g}. Scale floats to [0, 1]."
        )


def _check_split(name: str, split: Samples, train: Samples, n_classes: int | None) -> None:
    images, labels = split.images, split.labels
    _check_inputs(name, images, train)
    if labels.shape != images.shape[:1] or labels.dtype != np.int64 or not len(labels):
        raise ContractError(
            f"The {len(images)} {name} images have labels of shape {labels.shape} and type {labels.dtype}. "
            "Give at least one image, and one integer per image."
        )
    if n_classes is not None and not 0 <= labels.min() <= labels.max() < n_classes:
        raise ContractError(
            f"The {name} labels run from {labels.min()} to {labels.max()}, with {n_classes} classes. "
            f"Number them from 0 to {n_classes - 1}."
        )
    if split.groups is not None and (split.groups.shape != labels.shape or split.groups.dtype.hasobject):
        raise ContractError(f"The {name} groups must be one integer or string per image.")
