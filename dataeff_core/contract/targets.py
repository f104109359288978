"""The one place that knows the kinds of labels: how to check, split, predict and score them.

An item's label is one class, one number, or any number of tags. The type and shape of the labels tell which.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar

import attrs
import numpy as np

from dataeff_core.base.errors import ContractError
from dataeff_core.contract.items import Array
from dataeff_core.contract.metrics import CLASS_METRICS, Metric, balanced_accuracy, calibration_error
from dataeff_core.contract.number_metrics import NUMBER_METRICS
from dataeff_core.contract.protocol import Summary
from dataeff_core.contract.tag_metrics import TAG_METRICS

INTERVAL_LEVEL = 0.9
"""The share of the labels that the intervals of trials and predictions should cover."""
Predicted = tuple[Array, Array | None]
"""Predictions, and their uncertainty if the model tells it: probabilities, or intervals for numbers."""
Outputs = Callable[..., Array | None]
"""Returns what a model's method gives for some items, or None if the model lacks that method.

It takes the method's name, its output's number of axes, that output in words, and any further arguments.
"""


class Target(str):
    """A kind of label. It is also its own name, so `task.target == "number"` tells which it is."""

    plural: ClassVar[str]
    """What messages call such labels."""
    metrics: ClassVar[Mapping[str, Metric]]
    headline: ClassVar[str]
    """The metric by which rows are ranked, unless the protocol has one of its own."""
    also: ClassVar[tuple[str, ...]] = ()
    """The further metrics that tables show."""
    uncertainty: ClassVar[str] = "probabilities"
    """The method by which a model tells how sure it is."""
    probe: ClassVar[str]
    """The linear head of a frozen learner that names no other."""
    is_stratified: ClassVar[bool] = False
    """Whether draws and folds go class by class. If not, all items are one stratum, and sizes count them."""
    fewest_classes: ClassVar[int] = 1

    def names(self, classes: tuple[str, ...]) -> tuple[str, ...]:
        """Return the `classes` of a dataset that gives these."""
        return classes

    def no_labels(self, n_classes: int) -> Array:
        """Return an empty array of labels."""
        raise NotImplementedError

    def checked(self, split: str, labels: Array, n_items: int, n_classes: int | None) -> Array:
        """Return a split's labels in their standard type, or raise a ContractError."""
        raise NotImplementedError

    def from_classes(self, labels: Array, n_classes: int) -> Array:
        """Return made-up labels that follow from these classes, for toy data."""
        raise NotImplementedError

    def readable(self, labels: Array, classes: Sequence[str]) -> list[Any]:
        """Return each label as a person would write it: a name, a number, or a list of names."""
        raise NotImplementedError

    def counts(self, labels: Array, n_classes: int) -> Array:
        """Return how many labels each of the `classes` has."""
        raise NotImplementedError

    def strata(self, labels: Array) -> Array:
        """Return the number of each item's stratum. Draws and folds keep the strata in proportion."""
        return np.zeros(len(labels), np.int64)

    def n_strata(self, n_classes: int) -> int:
        return n_classes if self.is_stratified else 1

    def predicted(self, outputs: Outputs, n_classes: int) -> Predicted | None:
        """Return a model's checked answers, or None if the standard probe is to classify its features."""
        raise NotImplementedError

    def uncertainty_without_labels(self, n_items: int, n_classes: int) -> Array:
        """Return the probabilities or intervals of a model that knows nothing."""
        raise NotImplementedError

    def score(self, labels: Array, predictions: Array) -> float:
        """Return the headline metric."""
        by_item = self.metrics[self.headline].by_item
        assert by_item
        return float(np.mean(np.asarray(by_item(labels, predictions, None))))

    def balanced_score(self, labels: Array, predictions: Array) -> tuple[str, float]:
        """Return the name and value of the headline in which all strata weigh the same."""
        return self.headline, self.score(labels, predictions)

    def further_metrics(self) -> tuple[str, ...]:
        """Return the metrics that the bench adds to those of a protocol."""
        return tuple(self.metrics)

    def calibration(self, labels: Array, predictions: Array, uncertainty: Array) -> dict[str, float]:
        """Return the metrics of the uncertainty that are no mean over items."""
        return {}

    def summary(self, stated: Summary) -> Summary:
        """Return a protocol's summary with these metrics in place of those of another kind of label."""

        def applies(name: str) -> bool:
            is_standard = any(name in target.metrics for target in TARGETS.values())
            return name in self.metrics or name in stated.metrics or not is_standard

        metric = stated.metric if applies(stated.metric) else self.headline
        also = dict.fromkeys([*filter(applies, stated.also), self.headline, *self.also])
        standard = None if metric in stated.metrics else self.metrics.get(metric)
        on_validation = {f"validation_{self.headline}": Metric(unit=self.metrics[self.headline].unit)}
        return attrs.evolve(
            stated,
            metric=metric,
            metrics={**self.metrics, **on_validation, **stated.metrics},
            higher_is_better=standard.higher_is_better if standard else stated.higher_is_better,
            also=tuple(name for name in also if name != metric),
            axis_unit="labels" if stated.axis_unit == "labels per class" else stated.axis_unit,
        )


class _Classes(Target):
    """Each item has one class, as an int64 from 0."""

    plural = "classes"
    metrics = CLASS_METRICS
    headline = "accuracy"
    probe = "probe"
    is_stratified = True
    fewest_classes = 2

    def no_labels(self, n_classes: int) -> Array:
        return np.empty(0, np.int64)

    def checked(self, split: str, labels: Array, n_items: int, n_classes: int | None) -> Array:
        if labels.shape != (n_items,) or labels.dtype != np.int64 or not n_items:
            other = target_of(labels)
            advice = "" if other is self else f' For {other.plural}, give target="{other}".'
            raise _misshapen(split, labels, n_items, f"one integer per item.{advice}")
        if n_classes is not None and not 0 <= labels.min() <= labels.max() < n_classes:
            raise ContractError(
                f"The {split} labels run from {labels.min()} to {labels.max()}, with {n_classes} classes. "
                f"Number them from 0 to {n_classes - 1}."
            )
        return labels

    def from_classes(self, labels: Array, n_classes: int) -> Array:
        return labels

    def readable(self, labels: Array, classes: Sequence[str]) -> list[Any]:
        return [classes[label] for label in labels]

    def counts(self, labels: Array, n_classes: int) -> Array:
        return np.bincount(labels, minlength=n_classes)

    def strata(self, labels: Array) -> Array:
        return labels

    def predicted(self, outputs: Outputs, n_classes: int) -> Predicted | None:
        wanted = f"shape (N, {n_classes}), with rows of 0 or more that sum to 1"
        probabilities = outputs("probabilities", 2, wanted)
        if probabilities is not None:
            sums, least = probabilities.sum(1, dtype=float), probabilities.min()
            if probabilities.shape[1] != n_classes or least < 0 or np.abs(sums - 1).max() > 0.01:
                raise ContractError(
                    f"probabilities() returned shape {probabilities.shape}, with rows that sum to "
                    f"{sums.min():.3g} to {sums.max():.3g} and a least value of {least:.3g}. Return {wanted}."
                )
        labels = outputs("predict", 1, "one label per item, shape (N,)")
        if labels is None:
            return None if probabilities is None else (probabilities.argmax(1), probabilities)
        if np.any(labels != labels.round()) or labels.min() < 0 or labels.max() >= n_classes:
            raise ContractError(
                f"predict() returned values from {labels.min()} to {labels.max()}. "
                f"Return whole class numbers from 0 to {n_classes - 1}."
            )
        return labels.astype(np.int64), probabilities

    def uncertainty_without_labels(self, n_items: int, n_classes: int) -> Array:
        return np.full((n_items, n_classes), 1 / n_classes)

    def balanced_score(self, labels: Array, predictions: Array) -> tuple[str, float]:
        return "balanced_accuracy", balanced_accuracy(labels, predictions)

    def further_metrics(self) -> tuple[str, ...]:
        return ("log_loss", "macro_f1", "auroc")

    def calibration(self, labels: Array, predictions: Array, uncertainty: Array) -> dict[str, float]:
        confidences = uncertainty[np.arange(len(labels)), predictions]
        return {"ece": calibration_error(predictions == labels, confidences)}

    def summary(self, stated: Summary) -> Summary:
        return stated


class _Numbers(Target):
    """Each item has one number, as a float64. The dataset's `classes` hold the quantity's name."""

    plural = "numbers"
    metrics = NUMBER_METRICS
    headline = "r2"
    also = ("rmse", "mae", "spearman")
    uncertainty = "intervals"
    probe = "ridge"

    def names(self, classes: tuple[str, ...]) -> tuple[str, ...]:
        if len(classes) > 1:
            raise ContractError("Numbers have no classes. Give none, or the one name of what is measured.")
        return classes or ("value",)

    def no_labels(self, n_classes: int) -> Array:
        return np.empty(0)

    def checked(self, split: str, labels: Array, n_items: int, n_classes: int | None) -> Array:
        if labels.shape != (n_items,) or labels.dtype.kind not in "if" or not n_items:
            raise _misshapen(split, labels, n_items, "one number per item.")
        if not np.isfinite(labels).all():
            raise ContractError(
                f"The {split} labels hold NaN or infinity. Give the items that have no label as `unlabelled`."
            )
        return labels.astype(np.float64, copy=False)

    def from_classes(self, labels: Array, n_classes: int) -> Array:
        return np.asarray(2.5 * labels - 1 + np.arange(len(labels)) % 7 / 10)

    def readable(self, labels: Array, classes: Sequence[str]) -> list[Any]:
        return list(labels.tolist())

    def counts(self, labels: Array, n_classes: int) -> Array:
        return np.array([len(labels)])

    def predicted(self, outputs: Outputs, n_classes: int) -> Predicted:
        numbers = outputs("predict", 1, "one number per item, shape (N,)")
        if numbers is None:
            raise ContractError("A model of numbers needs predict(items).")
        return numbers.astype(np.float64), checked_intervals(outputs, INTERVAL_LEVEL)

    def uncertainty_without_labels(self, n_items: int, n_classes: int) -> Array:
        return np.tile([-np.inf, np.inf], (n_items, 1))


class _Tags(Target):
    """Each item has a row of bools, with one for each of the tags that the dataset's `classes` name."""

    plural = "tags"
    metrics = TAG_METRICS
    headline = "micro_f1"
    also = ("macro_f1", "mean_average_precision")
    probe = "tag-logistic"

    def no_labels(self, n_classes: int) -> Array:
        return np.empty((0, n_classes), bool)

    def checked(self, split: str, labels: Array, n_items: int, n_classes: int | None) -> Array:
        has_shape = labels.ndim == 2 and len(labels) == n_items > 0 and n_classes in (None, labels.shape[1])
        if not (has_shape and labels.dtype.kind in "bif" and _are_flags(labels)):
            raise _misshapen(
                split, labels, n_items, f"a 0 or a 1 for each item and each of {n_classes} tags."
            )
        return labels.astype(bool, copy=False)

    def from_classes(self, labels: Array, n_classes: int) -> Array:
        tags = labels[:, None] == np.arange(n_classes)
        tags[:, 0] |= labels == 1
        return np.asarray(tags)

    def readable(self, labels: Array, classes: Sequence[str]) -> list[Any]:
        return [[classes[tag] for tag in np.flatnonzero(row).tolist()] for row in labels]

    def counts(self, labels: Array, n_classes: int) -> Array:
        return np.asarray(labels.sum(0))

    def predicted(self, outputs: Outputs, n_classes: int) -> Predicted:
        wanted = f"shape (N, {n_classes}), with a value from 0 to 1 for each tag"
        probabilities = outputs("probabilities", 2, wanted)
        if probabilities is not None:
            least, most = probabilities.min(), probabilities.max()
            if probabilities.shape[1] != n_classes or least < 0 or most > 1:
                raise ContractError(
                    f"probabilities() returned shape {probabilities.shape}, with values from {least:.3g} to "
                    f"{most:.3g}. Return {wanted}."
                )
        wanted = f"shape (N, {n_classes}), with True or False for each tag"
        tags = outputs("predict", 2, wanted)
        if tags is None:
            if probabilities is None:
                raise ContractError("A model of tags needs predict(items) or probabilities(items).")
            return probabilities >= 0.5, probabilities
        if tags.shape[1] != n_classes or not _are_flags(tags):
            raise ContractError(
                f"predict() returned shape {tags.shape}, with values from {tags.min():.3g} to "
                f"{tags.max():.3g}. Return {wanted}."
            )
        return tags.astype(bool), probabilities

    def uncertainty_without_labels(self, n_items: int, n_classes: int) -> Array:
        return np.full((n_items, n_classes), 0.5)


CLASS, NUMBER, TAGS = _Classes("class"), _Numbers("number"), _Tags("tags")
TARGETS: dict[str, Target] = {target: target for target in (CLASS, NUMBER, TAGS)}


def target_named(name: str) -> Target:
    """Return the kind of label that is called "class", "number" or "tags"."""
    if not isinstance(name, str) or name not in TARGETS:
        raise ContractError(f'target must be "class", "number" or "tags", not {name!r}.')
    return TARGETS[name]


def target_of(labels: Array) -> Target:
    """Return the kind of these labels."""
    if labels.ndim == 2:
        return TAGS
    return NUMBER if labels.dtype.kind == "f" else CLASS


def checked_intervals(outputs: Outputs, level: float) -> Array | None:
    """Return a model's intervals at this level, or None if it gives none."""
    wanted = "a low and a high end for each item, shape (N, 2)"
    intervals = outputs("intervals", 2, wanted, level)
    if intervals is None:
        return None
    if intervals.shape[1] != 2 or not np.all(intervals[:, 0] <= intervals[:, 1]):
        raise ContractError(
            f"intervals() returned shape {intervals.shape}, or ends out of order. Return {wanted}."
        )
    return intervals.astype(np.float64)


def _are_flags(values: Array) -> bool:
    return bool(np.all((values == 0) | (values == 1)))


def _misshapen(split: str, labels: Array, n_items: int, wanted: str) -> ContractError:
    return ContractError(
        f"The {n_items} {split} items have labels of shape {labels.shape} and type {labels.dtype}. "
        f"Give at least one item, and {wanted}"
    )
