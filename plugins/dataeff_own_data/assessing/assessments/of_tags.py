"""`assess` on tags: the micro F1, and how each tag fares."""

from collections.abc import Iterator

import numpy as np

from dataeff_core import Array
from dataeff_own_data.applying.held_out import HeldOut
from dataeff_own_data.assessing.assessments.assessment import LEAST_LABELS, Assessment, against_baseline
from dataeff_own_data.assessing.expected import ExpectedScore

_MOST_TAGS_SHOWN, _MOST_TAGS_NAMED = 12, 3


class TagAssessment(Assessment):
    """The assessment of a model of tags."""

    rival_heads = ("tag-logistic", "mteb-knn")
    labels_for_a_score = f"{Assessment.labels_for_a_score}, of which some have a tag"

    @property
    def headline(self) -> ExpectedScore | None:
        labels = self.held.labels
        return ExpectedScore.micro_f1(self.held) if len(labels) >= LEAST_LABELS and labels.any() else None

    def scores(self) -> Iterator[str]:
        assert self.headline
        f1, held = self.forecast(self.headline), self.held
        yield f"Expected micro F1 on new data: {f1}."
        yield from against_baseline(f1, _f1_of_commonest_tags(held.labels), "guessing the commonest tags")
        n_right = int(np.sum(held.labels & held.guesses))
        n_wholly_right = np.all(held.labels == held.guesses, axis=1).sum()
        yield (
            f"It found {_share(n_right, held.labels.sum())} of the true tags, and "
            f"{_share(n_right, held.guesses.sum())} of those that it gave were right."
        )
        yield f"All tags were right on {_share(n_wholly_right, len(held.labels))} of the items."

    def weaknesses(self, held: HeldOut) -> Iterator[str]:
        names = self.model.classes
        n_right = np.sum(held.labels & held.guesses, axis=0)
        n_true, n_given = held.labels.sum(0), held.guesses.sum(0)
        n_mistakes = n_true + n_given - 2 * n_right
        tested = [tag for tag in np.argsort(-n_mistakes, kind="stable") if n_true[tag] or n_given[tag]]
        if len(tested) > _MOST_TAGS_SHOWN:
            yield f"The {_MOST_TAGS_SHOWN} tags with most mistakes, of {len(tested):,} that were tested:"
        elif tested:
            yield "By tag, most mistakes first:"
        for tag in tested[:_MOST_TAGS_SHOWN]:
            f1 = 2 * n_right[tag] / (n_true[tag] + n_given[tag])
            yield (
                f"  {names[tag]!r}: {f1:.0%} F1; {n_right[tag]} of {n_true[tag]} found, "
                f"{n_given[tag] - n_right[tag]} wrongly given"
            )
        untested = [repr(name) for tag, name in enumerate(names) if tag not in tested]
        if untested:
            yield f"  {len(untested)} could not be tested, such as {', '.join(untested[:_MOST_TAGS_NAMED])}"

    def more_labels(self) -> str:
        counts = self.setting.labelled.labels.sum(0)
        unused = [repr(name) for name, count in zip(self.model.classes, counts, strict=True) if not count]
        if not unused:
            return super().more_labels()
        names = ", ".join(unused[:_MOST_TAGS_NAMED])
        return f"{super().more_labels()} No labelled item has {len(unused)} of the tags yet, such as {names}."


def _f1_of_commonest_tags(labels: Array) -> float:
    """Return the best micro F1 of giving every item the same tags."""
    n_right = np.sort(labels.sum(0))[::-1].cumsum()
    n_given = len(labels) * np.arange(1, len(n_right) + 1)
    return float(np.max(2 * n_right / (labels.sum() + n_given)))


def _share(part: int, whole: int) -> str:
    return f"{part / whole:.0%} ({part:,} of {whole:,})" if whole else "none"
