"""Finds data in which there is nothing to see, since a score on it would look like a learner's failure."""

import numpy as np

from dataeff_core.contract.dataset import Data
from dataeff_core.contract.samples import Array

_LOOKED_AT = 2000
_NOTABLE_SHARE = 0.1


def all_alike(images: Array) -> bool:
    """Return whether these items are all the same, or all blank."""
    return len(images) > 1 and all(np.array_equal(image, images[0]) for image in images)


def blankness(data: Data) -> str | None:
    """Say whether a split is blank or all alike. A large one is judged by an even sample."""
    splits = {"training": data.train.images, "test": data.test.images if data.test else None}
    for name, images in (splits | {"unlabelled": data.unlabelled}).items():
        if images is None or not len(images):
            continue
        if all_alike(images):
            return f"All {len(images):,} {name} items are alike"
        sample = images[:: -(-len(images) // _LOOKED_AT)]
        if data.inputs == "images" and sample.ndim == 4 and sample[0, 0].size > 1:
            share = np.mean(~np.ptp(sample, axis=(2, 3)).any(1))
            if share >= _NOTABLE_SHARE:
                return f"{share:.0%} of the {name} images are blank"
    return None
