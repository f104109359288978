"""The contract of a dataset."""

from typing import Any

import attrs
import numpy as np

from dataeff_authoring.checks.findings import Check, Examples, Unmet, item_hashes, require
from dataeff_core import Data, Traits
from dataeff_core.data import blankness


def range_and_shape(dataset: Any, _: Examples) -> None:
    """load() takes no arguments and returns dataeff_core.Data."""
    for source in Traits.of(dataset, "dataset").sources or ():
        if source.missing():
            raise Unmet(f"the files of {source.name} are not here; `dataeff data fetch` downloads them")
    data = dataset.load()
    require(isinstance(data, Data), f"load() returned {type(data).__name__}. Return dataeff_core.Data.")
    flaw = blankness(data)
    require(not flaw, f"{flaw}.")
    if data.inputs != "images" or not data.train:
        return
    full = 255 if data.train.images.dtype == np.uint8 else 1
    brightest = data.train.images.max()
    require(
        brightest > full / 100,
        f"The brightest pixel is {brightest:g}. Scale uint8 images to 0 to 255, and floats to [0, 1], once.",
    )


def every_class_has_labels(dataset: Any, _: Examples) -> None:
    info = dataset.load().info()
    empty = [name for name, count in zip(info.classes, info.train_counts, strict=True) if not count]
    require(not empty, f"No training item has the class {empty[:3]}. Number the labels from 0, without gaps.")
    require(len(set(info.classes)) == len(info.classes), "Give the classes distinct names.")
    require(len(info.classes) >= info.target.fewest_classes, "Give two or more classes.")


def deterministic(dataset: Any, _: Examples) -> None:
    require(
        dataset.load().content_digest() == dataset.load().content_digest(),
        "Two loads differ. Sort file lists, and split with a fixed seed, as in np.random.RandomState(0).",
    )


def description_matches(dataset: Any, _: Examples) -> None:
    declared = Traits.of(dataset, "dataset").describe()
    if declared is None:
        return
    found = dataset.load().info()
    for name, value in attrs.asdict(declared, recurse=False).items():
        actual = getattr(found, name)
        require(value in (None, actual), f"describe() declares {name}={value}, and the data has {actual}.")


def no_test_image_in_training(dataset: Any, _: Examples) -> None:
    data = dataset.load()
    if data.test is None:
        return
    for name, known in (("training", data.train), ("validation", data.validation)):
        if known is not None:
            shared = len(item_hashes(known) & item_hashes(data.test))
            if known.groups is not None and data.test.groups is not None:
                groups = np.intersect1d(known.groups, data.test.groups).tolist()
                require(not groups, f"The groups {groups[:3]} are in both {name} and test. Split by group.")
            if shared and data.inputs == "vectors" and np.all(known.images % 1 == 0):
                raise Unmet(
                    f"{shared} test rows also occur in {name}; rows of whole numbers can be equal by chance"
                )
            require(
                not shared,
                f"{shared} test {data.inputs} also occur in {name}. Remove duplicates before splitting.",
            )


CHECKS: list[Check] = [
    range_and_shape,
    every_class_has_labels,
    deterministic,
    description_matches,
    no_test_image_in_training,
]
