"""Each item has any number of tags."""

import json
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from dataeff_core import Array, InputError
from dataeff_core.base import notices
from dataeff_core.contract import TARGETS, Predicted
from dataeff_own_data.applying.held_out import HeldOut
from dataeff_own_data.applying.problems.problem import (
    Columns,
    CrossValidate,
    Problem,
    Suspects,
    rounded_shares,
)
from dataeff_own_data.applying.sure import ONLY_RANDOM_LABELS, ranked_answers, shortfall, sure_threshold
from dataeff_own_data.reading.notation import LabelArray
from dataeff_own_data.reading.tag_labels import TagNotation
from dataeff_own_data.reading.unpacking import headings_of, unpack

if TYPE_CHECKING:
    from dataeff_own_data.applying.setting import Setting

_LEAST_PROBABILITY = 1e-4
_NEARLY_AS_DOUBTFUL = 0.25
"""Beside an item's most doubtful tag, a review names those with this share of its odds."""


@attrs.frozen(eq=False, kw_only=True)
class Tagging(Problem):
    """Tags. An answer is a whole set of them, and is right only if none is missing or wrong."""

    target = TARGETS["tags"]
    is_multi_label = True
    singular = "tag"
    default_head = "tag-kernel"
    head_for_many_labels = "tag-kernel"
    plain_image_learners = ("raw(head=tag-kernel)",)

    def obstacle_to_fitting(self, setting: "Setting") -> str | None:
        if not self.classes:
            return (
                "Items with tags are needed, or the tags' names in classes=[...]. "
                "`dataeff suggest` says what to label."
            )
        learner, labels = setting.setup.learner, setting.labelled.labels
        if learner.traits.needs_labels and len(np.unique(labels, axis=0)) < 2:
            return (
                f"{learner} needs two or more labelled items that differ in their tags, and "
                "`dataeff suggest` says what to label. Without labels, it takes a learner that reads the "
                "tags' names, which the default for texts and images does if they are words."
            )
        return None

    def score(self, labels: Any, predictions: Array, sample_weight: Any) -> float:
        """Return the share of items whose tags are all right. `labels` has any form that `fit` takes."""
        count = len(predictions)
        values = unpack(np.zeros(count), labels).labels  # the items do not matter here
        given = LabelArray(values=values, count=count, what="y", headings=headings_of(labels))
        assert isinstance(self.notation, TagNotation)
        true, _ = attrs.evolve(self.notation, known=self.classes, columns=self.classes).read_values(given)
        if any(not label or self.notation.is_mark(label, None) for label in true):
            raise InputError("Every item needs a label for a score. One without tags is written [].")
        answers = map(json.dumps, self.target.readable(predictions, self.classes))
        return float(np.average(list(map(self.notation.are_same, true, answers)), weights=sample_weight))

    def answer_columns(self, predicted: Predicted) -> Columns:
        tags, probabilities = predicted
        columns: Columns = {"label": self._cells(tags)}
        if probabilities is not None:
            columns["confidence"] = rounded_shares(_confidences(tags, probabilities))
        return columns

    def further_columns(self, predicted: Predicted) -> Columns:
        tags, probabilities = predicted
        if probabilities is None:
            return {}
        of_given = [
            "; ".join(f"{self.classes[tag]} {of_item[tag]:.2f}" for tag in np.flatnonzero(given))
            for given, of_item in zip(tags, probabilities, strict=True)
        ]
        of_others = np.where(tags, -1, probabilities)
        return {
            "tag_confidences": of_given,
            "next_tag": np.where(tags.all(1), "", np.array(self.classes)[of_others.argmax(1)]).tolist(),
            "next_confidence": rounded_shares(of_others.max(1).clip(min=0)),
        }

    def explain_how_to_label(self) -> None:
        example = self.notation.cell(["first", "second"])
        notices.warning("In `label`, write an item's tags as in %s, or [] if it has none.", example)

    def are_sure(self, predictions: Array, probabilities: Array, held: HeldOut, precision: float) -> Array:
        confidences, is_wrong = ranked_answers(
            _confidences(held.guesses, held.probabilities),
            is_wrong=np.any(held.guesses != held.labels, axis=1),
            groups=held.groups,
        )
        threshold = sure_threshold(confidences, is_wrong, precision)
        if np.isinf(threshold):
            reason = shortfall(is_wrong, precision, evidence="tested labels")
            notices.warning("The model marks no set of tags as sure: %s", reason)
            notices.warning("%s", ONLY_RANDOM_LABELS)
        else:
            is_lost = held.labels & ~held.guesses
            is_lost &= _confidences(held.guesses, held.probabilities)[:, None] >= threshold
            notices.warning(
                "Of the %d tags on the tested items, the sure answers miss %d.",
                held.labels.sum(),
                is_lost.sum(),
            )
        return np.asarray(_confidences(predictions, probabilities) >= threshold)

    def suspects(self, labels: Array, cross_validate: CrossValidate) -> Suspects:
        held = cross_validate(labels, np.ones(len(labels), bool))
        odds = _odds_of_mistakes(held)
        is_named = odds >= _NEARLY_AS_DOUBTFUL * odds.max(1, keepdims=True)
        scores = np.where(labels, held.probabilities, 1 - held.probabilities)
        columns: Columns = {
            "label": self._cells(labels),
            "guess": self._cells(held.guesses),
            "missing": self._cells(is_named & ~labels, if_none=""),
            "doubtful": self._cells(is_named & labels, if_none=""),
            "score": rounded_shares(scores[np.arange(len(labels)), odds.argmax(1)]),
        }
        return Suspects(-odds.max(1), columns)

    def spot_answers(self, predicted: Predicted, labels: Array) -> Array:
        tags, probabilities = predicted
        return tags.astype(np.float32) if probabilities is None else probabilities

    def _cells(self, tags: Array, if_none: str = "[]") -> list[str]:
        each = self.target.readable(tags, self.classes)
        return [self.notation.cell(names) if names else if_none for names in each]


def _confidences(tags: Array, probabilities: Array) -> Array:
    """Return the probability that each whole set is right, if the tags are independent."""
    return np.asarray(np.where(tags, probabilities, 1 - probabilities).prod(1, dtype=float))


def _odds_of_mistakes(held: HeldOut) -> Array:
    """Return, up to a factor, the odds that each tag of each item is missing or wrong.

    A model doubts a rare tag wherever it is given, so such odds are weighed by the root of the tag's own.
    """
    probabilities = held.probabilities.clip(_LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY)
    odds_of_tag = probabilities / (1 - probabilities)
    counts = held.labels.sum(0)
    usual_odds = (counts + 1) / (len(held.labels) - counts + 1)
    return np.asarray(np.where(held.labels, np.sqrt(usual_odds) / odds_of_tag, odds_of_tag))
