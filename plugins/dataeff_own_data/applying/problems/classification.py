"""Each item has one class."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Self

import attrs
import numpy as np

from dataeff_core import Array
from dataeff_core.base import notices
from dataeff_core.contract import TARGETS, Predicted
from dataeff_own_data.applying.calibration import Calibration, are_alike, calibrate, classes_differ_in_size
from dataeff_own_data.applying.held_out import HeldOut
from dataeff_own_data.applying.learner_setup import Fit
from dataeff_own_data.applying.problems.problem import (
    Columns,
    CrossValidate,
    Problem,
    Suspects,
    rounded_shares,
)
from dataeff_own_data.applying.problems.wrong_classes import class_margins, class_means
from dataeff_own_data.applying.sure import SureThresholds

if TYPE_CHECKING:
    from dataeff_own_data.applying.setting import Setting
    from dataeff_own_data.applying.training import Training

_LEAST_POOL_TO_CALIBRATE = 200


@attrs.frozen(eq=False, kw_only=True)
class Classification(Problem):
    """Classes. Their probabilities are corrected where the classes differ in size."""

    target = TARGETS["class"]
    singular = "class"
    default_head = "consensus"
    head_for_many_labels = "kernel"
    plain_image_learners = ("patches", "raw(head=kernel)")

    calibration: Calibration | None = None

    def obstacle_to_fitting(self, setting: "Setting") -> str | None:
        if len(self.classes) < 2:
            return (
                "Labels of two or more classes are needed, or the classes' names in classes=[...]. "
                "`dataeff suggest` says what to label."
            )
        learner = setting.setup.learner
        needs_labels = learner.traits.needs_labels and not setting.learns_from_guesses
        if needs_labels and len(np.unique(setting.labelled.labels)) < 2:
            return (
                f"{learner} needs labels of two or more classes, and `dataeff suggest` says what to label. "
                "Without labels, it takes a learner that reads the classes' names, which the default for "
                "texts and images does if they are words."
            )
        return None

    def calibrated(self, setting: "Setting", training: "Training", fit: Fit) -> Self:
        return attrs.evolve(self, calibration=_calibration(setting, training, fit))

    @property
    def calibration_state(self) -> dict[str, Array]:
        return attrs.asdict(self.calibration, recurse=False) if self.calibration else {}

    def with_calibration(self, state: Mapping[str, Array]) -> Self:
        return attrs.evolve(self, calibration=Calibration(**state) if state else None)

    def corrected(self, predicted: Predicted) -> Predicted:
        _, probabilities = predicted
        if self.calibration and probabilities is not None:
            return self.calibration.apply(probabilities)
        return predicted

    def corrected_held_out(self, held: HeldOut) -> HeldOut:
        return self.calibration.apply_to(held) if self.calibration else held

    def in_own_type(self, predictions: Array) -> Array:
        return np.asarray(self.label_values[predictions])

    def answer_columns(self, predicted: Predicted) -> Columns:
        labels, probabilities = predicted
        columns = {"label": self.label_values[labels].tolist()}
        if probabilities is not None:
            columns["confidence"] = rounded_shares(_of_labels(probabilities, labels))
        return columns

    def further_columns(self, predicted: Predicted) -> Columns:
        labels, probabilities = predicted
        if probabilities is None:
            return {}
        others = probabilities.copy()
        others[np.arange(len(labels)), labels] = -1
        seconds = others.argmax(1)
        return {
            "second_label": self.label_values[seconds].tolist(),
            "second_confidence": rounded_shares(_of_labels(probabilities, seconds)),
        }

    def are_sure(self, predictions: Array, probabilities: Array, held: HeldOut, precision: float) -> Array:
        thresholds = SureThresholds.of(held, precision)
        for sentence in thresholds.explain(self.classes):
            notices.warning("%s", sentence)
        return thresholds.are_met(predictions, _of_labels(probabilities, predictions))

    def suspects(self, labels: Array, cross_validate: CrossValidate) -> Suspects:
        held = cross_validate(labels, np.ones(len(labels), bool))
        scores = _of_labels(held.probabilities, labels)
        margins, guesses = class_margins(held)
        columns = {
            "label": self.label_values[labels].tolist(),
            "guess": self.label_values[guesses].tolist(),
            "score": rounded_shares(scores),
            "usual_score": rounded_shares(class_means(scores, labels)),
        }
        return Suspects(margins, columns)

    def spot_answers(self, predicted: Predicted, labels: Array) -> Array:
        guesses, probabilities = predicted
        if probabilities is None:
            return np.asarray(guesses[:, None] == np.arange(guesses.max() + 1), np.float32)
        return probabilities


def _of_labels(probabilities: Array, labels: Array) -> Array:
    return np.asarray(probabilities[np.arange(len(labels)), labels])


def _calibration(setting: "Setting", training: "Training", fit: Fit) -> Calibration | None:
    """Return the correction for uneven classes, if the random labels show such."""
    labels = setting.labelled.labels
    counts = np.bincount(labels[setting.is_random], minlength=len(setting.data.classes))
    # A network learns the shares from its labels, and each fold would train it once more.
    is_network = bool(fit.setup.learner.traits.layers)
    if is_network or not classes_differ_in_size(counts[np.unique(labels)]):
        return None
    pool = setting.unlabelled_sample
    has_pool = len(pool) >= _LEAST_POOL_TO_CALIBRATE
    _, probabilities = fit.classify(pool if has_pool else setting.labelled.items[:1])
    if probabilities is None or not len(training.held_out.labels):
        return None
    held = training.held_out
    if not has_pool:
        return calibrate(counts, held.probabilities, held)
    if not are_alike(probabilities, held):
        notices.warning(
            "The unlabelled items seem to have another mix of classes than the labelled ones, so the labels' "
            "shares are not imposed on them. `dataeff suggest -s random` lists a fair sample."
        )
        return None
    return calibrate(counts, probabilities, held)
