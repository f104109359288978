"""Puts samples that are already numbered together as a dataset, cutting a test set where they have none."""

from collections.abc import Sequence

import attrs
import numpy as np

from dataeff_core import Data, Samples
from dataeff_own_data.reading import TEST_SHARE, carve, content_keys

__all__ = ["TEST_SHARE", "assemble"]


def assemble(classes: Sequence[str], splits: dict[str, Samples], fingerprint: str) -> Data:
    train, test = splits["train"], splits.get("test")
    if test is None:
        is_test = carve(train.labels, content_keys(train.images) if train.groups is None else train.groups)
        train, test = (
            attrs.evolve(train.select(side), rows=np.arange(side.sum())) for side in (~is_test, is_test)
        )
    carved = "test" not in splits
    return Data(
        classes, train, test or None, splits.get("validation"), carved_test=carved, fingerprint=fingerprint
    )
