"""The head `tag-kernel`."""

from collections.abc import Mapping
from typing import ClassVar

import attrs
import numpy as np

from dataeff_core import Array, InputError, Samples, Task
from dataeff_heads.models import Sphere, exponential_kernel
from dataeff_heads.vectors import lift_for
from dataeff_tags.calibration import best_threshold, calibrate
from dataeff_tags.model import TagModel
from dataeff_tags.names import Names, scaled_names
from dataeff_tags.ridge import centre_count, fit_ridges
from dataeff_tags.self_training import self_trained

_MOST_POOL_ITEMS = 3000
_MOST_TO_COMPARE_ON = 600
"""The settings are compared on at most so many labelled items."""
_NAME_TARGET = 2
"""A name is an example of its own tag. It speaks of nothing else, so it has this target in place of 1."""


@attrs.frozen
class TagKernel:
    """Learns all tags at once from the labelled items that an item is like, and from the tags' names.

    It is a kernel ridge regression, in which each name is one more example. A logistic curve turns its
    left-out scores into probabilities. Names that the labels contradict are dropped, and with names it needs
    no label.
    """

    title: ClassVar[str] = "Kernel for tags"
    paper: ClassVar[str] = "dataeff's own"
    inputs: ClassVar[tuple[str, ...]] = ("vectors",)
    targets: ClassVar[tuple[str, ...]] = ("tags",)
    gives_features: ClassVar[bool] = False
    uses_unlabelled: ClassVar[bool] = True
    uses_class_features: ClassVar[bool] = True

    def fit(self, task: Task) -> TagModel:
        if not task.train and task.class_features is None:
            raise InputError("tag-kernel needs labels, or an encoder with names=True.")
        # The first items serve as a sample of all, and a file may be sorted.
        train = task.train.select(np.random.RandomState(task.seed).permutation(len(task.train)))
        unlabelled = train.items[:0] if task.unlabelled is None else task.unlabelled[:_MOST_POOL_ITEMS]
        sample = np.concatenate([unlabelled, train.items[: _MOST_POOL_ITEMS - len(unlabelled)]])

        setting = _best(_settings(task, sample), train)
        model, _ = setting.fit(train)
        if not len(sample):
            return model
        model = attrs.evolve(model, threshold=best_threshold(model.probabilities(sample)))
        # Only where names work are the features known to suit a linear model.
        return self_trained(model, train, unlabelled) if setting.names else model

    @staticmethod
    def restore(state: Mapping[str, Array]) -> TagModel:
        return TagModel(**{field.name: state[field.name] for field in attrs.fields(TagModel)})


@attrs.frozen(eq=False, kw_only=True)
class _Setting:
    """One way to fit the regression."""

    sphere: Sphere
    names: Names | None = None
    sharpness: float = 1.0
    penalty: float = 0.05
    handicap: float = 0.0
    """It is added to the log loss, so that a few labels do not overturn the usual choice."""

    def fit(self, train: Samples) -> tuple[TagModel, float]:
        """Return the model, and the log loss of its left-out answers."""
        points, targets = self.sphere.points(train.items), train.labels
        n_tags = targets.shape[1]
        if self.names:
            points = np.concatenate([self.names.points, points])
            targets = np.concatenate([_NAME_TARGET * np.eye(n_tags, dtype=np.uint8), targets])
        n_names = len(points) - len(train)
        centres = points[: n_names + centre_count(len(train))].astype(float)

        def kernel(rows: slice) -> Array:
            return exponential_kernel(points[rows].astype(float), centres, self.sharpness)

        [ridge] = fit_ridges(kernel, targets, n_centres=len(centres), penalties=[self.penalty])
        name_weights = self.names.weights if self.names else np.zeros((points.shape[1], n_tags))
        name_biases = self.names.biases if self.names else np.zeros(n_tags)
        n_scored = min(len(ridge.left_out), len(train))  # the names are no test
        name_scores = points[len(points) - n_scored :] @ name_weights + name_biases
        calibration = calibrate(train.labels, ridge.left_out[len(ridge.left_out) - n_scored :], name_scores)
        model = TagModel(
            centre=self.sphere.centre,
            lift=self.sphere.lift,
            labelled=centres.astype(np.float32),
            sharpness=self.sharpness,
            dual_weights=ridge.dual_weights * calibration.score_factors,
            weights=name_weights * calibration.name_factors,
            biases=name_biases * calibration.name_factors + calibration.biases,
        )
        return model, calibration.loss


def _settings(task: Task, sample: Array) -> list[_Setting]:
    """Return the settings to choose from. `sample` has features of the pool and of labelled items."""
    name_features = scaled_names(task, sample)
    # The names count as one item, so that there is a centre even if there is no other.
    around = sample if name_features is None else np.vstack([sample, name_features.mean(0)])
    sphere = Sphere(centre=around.mean(0, dtype=float).astype(np.float32), lift=lift_for(around))

    settings = []
    if name_features is not None:
        names = Names.of(name_features, sphere.centre, sphere.points(sample))
        settings.append(_Setting(sphere=sphere, names=names, handicap=-2))
    if task.train:
        settings += [
            _Setting(sphere=sphere),
            _Setting(sphere=sphere, penalty=0.5, handicap=2),
            _Setting(sphere=sphere, sharpness=4, handicap=2),
        ]
    return settings


def _best(settings: list[_Setting], train: Samples) -> _Setting:
    few = train.select(slice(_MOST_TO_COMPARE_ON))
    return min(settings, key=lambda setting: setting.fit(few)[1] + setting.handicap)
