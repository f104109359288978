"""All that `suggest`, `review`, `predict` and a model do differently for classes, numbers and tags."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

import attrs
import numpy as np

from dataeff_core import Array, InputError, Target
from dataeff_core.base import unknown
from dataeff_core.contract import Predicted
from dataeff_own_data.applying.held_out import HeldOut
from dataeff_own_data.applying.learner_setup import Fit
from dataeff_own_data.reading import Notation
from dataeff_own_data.reading.labels import folded

if TYPE_CHECKING:
    from dataeff_own_data.applying.setting import Setting
    from dataeff_own_data.applying.training import Training

Columns = dict[str, list[Any]]
"""Some columns of a list, by their headings."""
CrossValidate = Callable[[Array, Array], HeldOut]
"""Answers every labelled item from the others. It takes the labels, and a mask of those to train on."""
_MOST_NAMES_SHOWN = 10


class Suspects(NamedTuple):
    """What a review finds. Both fields have an entry for every labelled item."""

    margins: Array
    """The lower one is, the likelier the label is wrong."""
    columns: Columns


@attrs.frozen(eq=False, kw_only=True)
class Problem:
    """A user's kind of label, with its names, and the correction that a model's answers need."""

    target: ClassVar[Target]
    estimator_type: ClassVar[str] = "classifier"
    """What scikit-learn calls a model of it."""
    is_multi_label: ClassVar[bool] = False
    singular: ClassVar[str]
    """What messages call one of the `classes`."""
    default_head: ClassVar[str]
    head_for_many_labels: ClassVar[str]
    """The head of a review, where the default one would take too long."""
    plain_image_learners: ClassVar[tuple[str, ...]]
    """The default learners for images that need no download, best first."""

    classes: tuple[str, ...]
    """The names of the classes or the tags, or the one name of what is measured."""
    label_values: Array
    """Those names in the labels' own type."""
    notation: Notation
    """How the user writes a label."""

    def __str__(self) -> str:
        names = ", ".join(self.classes[:_MOST_NAMES_SHOWN])
        if len(self.classes) > _MOST_NAMES_SHOWN:
            names += ", ..."
        return f"the {self.target.plural} {names}"

    def obstacle_to_fitting(self, setting: "Setting") -> str | None:
        """Return why no model can be fitted yet, if so."""
        raise NotImplementedError

    def calibrated(self, setting: "Setting", training: "Training", fit: Fit) -> Self:
        """Return the problem with the correction that this fit needs, if it needs one."""
        return self

    @property
    def calibration_state(self) -> dict[str, Array]:
        """That correction, as plain arrays."""
        return {}

    def with_calibration(self, state: Mapping[str, Array]) -> Self:
        """Return the problem with the correction that a saved model holds."""
        return self

    def corrected(self, predicted: Predicted) -> Predicted:
        """Return a learner's answers as the model gives them."""
        return predicted

    def corrected_held_out(self, held: HeldOut) -> HeldOut:
        """Return a learner's held-out answers as the model would give them."""
        return held

    def in_own_type(self, predictions: Array) -> Array:
        """Return predictions as a scikit-learn estimator gives them."""
        return predictions

    def score(self, labels: Any, predictions: Array, sample_weight: Any) -> float:
        """Return the score that scikit-learn's estimators of this kind give."""
        from sklearn.metrics import accuracy_score

        return float(accuracy_score(labels, predictions, sample_weight=sample_weight))

    def intervals(self, fit: Fit, items: Array, level: float) -> Array:
        """Return (N, 2) ends that should hold this share of the true numbers."""
        raise InputError(f"Only numbers have intervals. For {self.target.plural}, call predict_proba.")

    def answer_columns(self, predicted: Predicted) -> Columns:
        """Return the `label` of each prediction, and how sure that is."""
        raise NotImplementedError

    def further_columns(self, predicted: Predicted) -> Columns:
        """Return what else helps a person to judge each prediction."""
        return {}

    def explain_how_to_label(self) -> None:
        """Give a notice on how to fill in a list, where that is not obvious."""

    def require_sure_answers(self) -> None:
        """Refuse a precision, if predictions of this kind have none."""

    def are_sure(self, predictions: Array, probabilities: Array, held: HeldOut, precision: float) -> Array:
        """Return which predictions meet the precision, and explain that in notices."""
        raise NotImplementedError

    def number_to_find(self, name: str | int) -> int:
        """Return the number of the class or the tag that the user wants more of."""
        for spellings in (self.classes, self.label_values.tolist()):
            for number, spelling in enumerate(spellings):
                if folded(str(spelling)) == folded(str(name)):
                    return number
        raise unknown(self.singular, str(name), self.classes)

    def suspects(self, labels: Array, cross_validate: CrossValidate) -> Suspects:
        """Judge each label by the answer of a model that did not see it."""
        raise NotImplementedError

    def spot_answers(self, predicted: Predicted, labels: Array) -> Array:
        """Return answers on a scale of about 1, by which to tell that a learner still answers alike."""
        raise NotImplementedError


def rounded_shares(shares: Array) -> list[float]:
    """Return probabilities with the digits that a list shows."""
    return list(np.round(shares.astype(float), 4).tolist())
