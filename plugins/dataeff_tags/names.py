"""The tags' names as points among the items, and the scores that they give without any label."""

import attrs
import numpy as np

from dataeff_core import Array, Task
from dataeff_heads.committee import joined_parts
from dataeff_heads.vectors import unit

_CENTRE_WORTH = 4
"""Names are centred on their own mean, in which the items' centre counts as so many further names."""


def scaled_names(task: Task, items: Array) -> Array | None:
    """Return the names' features at the length of these items' features, in each part of `joined`."""
    if task.class_features is None:
        return None
    names = task.class_features.astype(float)
    for part in joined_parts(task.columns) or [slice(None)]:
        length = np.linalg.norm(items[:, part], axis=1).mean() if len(items) else 1
        names[:, part] = length * unit(names[:, part])
    return names


@attrs.frozen(eq=False, kw_only=True)
class Names:
    """What the names say of the tags."""

    points: Array
    """(tags, dimensions): each name as a unit vector, in float32 like the items' points."""
    weights: Array
    """(dimensions, tags). With the biases, they give scores of mean 0 and variance 1 on the pool."""
    biases: Array

    @classmethod
    def of(cls, features: Array, centre: Array, pool_points: Array) -> "Names":
        # What all names share is their manner of speech, which no item has.
        own_centre = (features.sum(0) + _CENTRE_WORTH * centre) / (len(features) + _CENTRE_WORTH)
        is_embedded = features.any(0)  # a part of `joined` may give no names
        points = np.zeros((len(features), pool_points.shape[1]), np.float32)
        points[:, : features.shape[1]] = unit((features - own_centre) * is_embedded)

        # A regression on the names keeps what tells each from similar ones, such as "credit" from "debit".
        weights = np.linalg.solve(points @ points.T + np.eye(len(points)), points).T
        scores = np.concatenate([pool_points, points]) @ weights
        deviations = scores.std(0).clip(min=1e-6)
        return cls(points=points, weights=weights / deviations, biases=-scores.mean(0) / deviations)
