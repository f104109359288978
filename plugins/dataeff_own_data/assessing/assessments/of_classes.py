"""`assess` on classes: the balanced accuracy, the weakest classes, and the classes' shares."""

import math
from collections.abc import Iterator

import numpy as np

from dataeff_core import DataInfo, InputError
from dataeff_own_data.applying.held_out import HeldOut
from dataeff_own_data.applying.recommended import recommended, text_learners
from dataeff_own_data.assessing.assessments.assessment import (
    LEAST_LABELS,
    Assessment,
    Forecast,
    against_baseline,
)
from dataeff_own_data.assessing.expected import ExpectedScore
from dataeff_own_data.assessing.shares import class_shares
from dataeff_own_data.reading.wording import counted

_MOST_WEAK_CLASSES, _MOST_SHARES = 3, 30
_MOST_VALUES_FOR_LOGISTIC = {"vectors": 4096, "images": 1024}
_MOST_LABELS_AT_FULL_SIZE = 500
"""Beyond this many labels, the backbone gets smaller images."""


class ClassAssessment(Assessment):
    """The assessment of a model of classes."""

    labels_for_a_score = f"{Assessment.labels_for_a_score}, from most classes"

    @classmethod
    def rivals(cls, info: DataInfo, n_labels: int) -> list[str]:
        if info.inputs in ("texts", "rows"):
            on_numbers = ["forest"] if "vectors" in info.other_kinds else []
            return ["tfidf", *on_numbers, text_learners(info, "probe")[0], *text_learners(info, "kernel")]
        if info.inputs not in ("vectors", "images"):
            return [
                "nearest-neighbour"
            ]  # it is skipped with the reason, unless -l names a learner for this kind

        learners = [
            "nearest-neighbour",
            "columns(head=kernel)" if info.inputs == "vectors" else "raw(head=kernel)",
        ]
        if math.prod(info.shape) <= _MOST_VALUES_FOR_LOGISTIC[info.inputs]:
            learners.append("logistic")
        if info.inputs == "vectors":
            return [*learners, "columns", "forest", "sparse-logistic"]
        if _is_grey(info):
            learners.append("outline(head=kernel)")
        return [
            *learners,
            "patches",
            "backbone" if n_labels <= _MOST_LABELS_AT_FULL_SIZE else "backbone(size=112)",
        ]

    @classmethod
    def pool_learners(cls, info: DataInfo) -> list[str]:
        default = recommended(info)[:1]
        return ["outline(head=consensus)", *default] if _is_grey(info) else default

    @classmethod
    def smallest_size(cls, info: DataInfo) -> int:
        return len(info.classes)

    @classmethod
    def require_enough_labels(cls, info: DataInfo, n_labels: int, n_train: int) -> None:
        lacks_a_class = 0 in info.train_counts
        if n_train < len(info.classes) or (lacks_a_class and n_labels < LEAST_LABELS):
            raise InputError(
                f"No score can be estimated from {counted(n_labels, 'label')} "
                f"for {len(info.classes)} classes. " + cls.how_to_get_a_score()
            )

    @property
    def headline(self) -> ExpectedScore | None:
        if self.n_chosen and len(self.held.labels) < LEAST_LABELS:
            return None
        return ExpectedScore.balanced(self.held, len(self.model.classes))

    def scores(self) -> Iterator[str]:
        assert self.headline
        balanced, labels = self.forecast(self.headline), self.held.labels
        yield f"Expected balanced accuracy on new data: {balanced}."
        yield from against_baseline(balanced, 1 / len(np.unique(labels)), "guessing")
        commonest = np.bincount(labels).max() / len(labels)
        yield (
            f"Plain accuracy: {self.forecast(ExpectedScore.plain(self.held))}. "
            f"Always giving the commonest class scores {commonest:.1%}."
        )

    def weaknesses(self, held: HeldOut) -> Iterator[str]:
        classes = self.model.classes
        confusions = np.zeros((len(classes), len(classes)), int)
        np.add.at(confusions, (held.labels, held.guesses), 1)
        n_right, n_true, n_given = confusions.diagonal().copy(), confusions.sum(1), confusions.sum(0)
        np.fill_diagonal(confusions, 0)
        smoothed_recalls = (n_right + 1) / (n_true + 2)  # so that 1 right of 8 comes before 0 of 1
        weak = [
            label for label in np.argsort(smoothed_recalls, kind="stable") if n_right[label] < n_true[label]
        ]

        yield "Weakest classes:" if weak else "Weakest classes: none, since no tested item was missed."
        for label in weak[:_MOST_WEAK_CLASSES]:
            right, mistaken_for = n_right[label], confusions[label]
            others = [other for other in np.argsort(-mistaken_for, kind="stable")[:2] if mistaken_for[other]]
            confused = " and ".join(f"{classes[other]!r} ({mistaken_for[other]})" for other in others)
            recall = f"{right / n_true[label]:.0%} recall ({right} of {n_true[label]})"
            precision = "no precision, as it was never predicted"
            if n_given[label]:
                precision = f"{right / n_given[label]:.0%} precision ({right} of {n_given[label]})"
            yield f"  {classes[label]!r}: {recall}, confused with {confused}; {precision}"
        untested = [repr(name) for name, count in zip(classes, n_true, strict=True) if not count]
        if untested:
            yield f"  {len(untested)} could not be tested, such as {', '.join(untested[:_MOST_WEAK_CLASSES])}"

    def about_unlabelled(self) -> Iterator[str]:
        unlabelled, sample = self.setting.data.unlabelled, self.setting.unlabelled_sample
        if unlabelled is None or not len(sample):
            return
        classes = self.model.classes
        labels, probabilities = self.model.classify(sample)
        if probabilities is None:
            probabilities = (labels[:, None] == np.arange(len(classes))).astype(float)
        shares = class_shares(probabilities, self.held, len(unlabelled))
        largest_first = sorted(zip(classes, shares, strict=True), key=lambda pair: -pair[1].share)
        yield f"Shares of the {len(unlabelled):,} unlabelled items, if the tested are like them:"
        for name, share in largest_first[:_MOST_SHARES]:
            yield f"  {name!r}: {Forecast(*share)}"
        if len(shares) > _MOST_SHARES:
            yield f"  and {len(shares) - _MOST_SHARES} smaller classes"

    def more_labels(self) -> str:
        classes, labelled = self.model.classes, set(self.setting.labelled.labels.tolist())
        without_labels = [repr(name) for number, name in enumerate(classes) if number not in labelled]
        if not without_labels:
            return super().more_labels()
        names = ", ".join(without_labels[:_MOST_WEAK_CLASSES])
        text = f"More labels: worth it, since some classes have none, such as {names}."
        if self.setting.setup.learner.traits.needs_labels:
            text += " Until then, this learner cannot learn those."
        return text


def _is_grey(info: DataInfo) -> bool:
    return info.inputs == "images" and info.shape[:1] == (1,)
