"""Lake's baseline: nearest neighbour under the modified Hausdorff distance (Dubuisson and Jain, 1994)."""

from typing import ClassVar

import attrs
import numpy as np

from dataeff_core import Array, Task


def _ink(image: Array) -> Array:
    """The centred coordinates of the pixels above half ink. A blank image is one point."""
    points = np.argwhere(image.mean(0) > 0.5)
    return np.asarray(points - points.mean(0)) if len(points) else np.zeros((1, 2))


def _directed(sources: list[Array], targets: list[Array]) -> Array:
    """For each source and target, the mean distance from the source's points to the target's nearest."""
    from scipy.spatial import KDTree

    sizes = np.array([len(points) for points in sources])
    points, starts = np.concatenate(sources), np.cumsum(sizes) - sizes
    return np.stack(
        [np.add.reduceat(KDTree(target).query(points)[0], starts) / sizes for target in targets], 1
    )


@attrs.frozen(eq=False)
class Shapes:
    examples: list[Array]
    labels: Array

    def predict(self, images: Array) -> Array:
        shapes = [_ink(image) for image in images]
        distances = np.maximum(_directed(shapes, self.examples), _directed(self.examples, shapes).T)
        return np.asarray(self.labels[distances.argmin(1)])


@attrs.frozen
class Hausdorff:
    """The label of the closest drawing, by the modified Hausdorff distance between centred ink."""

    paper: ClassVar[str] = "Dubuisson and Jain (1994), modified Hausdorff distance"
    gives_features: ClassVar[bool] = False

    def fit(self, task: Task) -> Shapes:
        return Shapes([_ink(image) for image in task.train.images], task.train.labels)
