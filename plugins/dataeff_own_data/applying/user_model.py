"""A model on all of a user's labels, with what is known of how far it can be trusted."""

from functools import cached_property

import attrs
import numpy as np

from dataeff_core import Array, InputError
from dataeff_core.base import notices, stream
from dataeff_core.contract import Predicted
from dataeff_core.fitting import FitRequest
from dataeff_own_data.applying.calibration import Calibration, are_alike, calibrate, classes_differ_in_size
from dataeff_own_data.applying.familiarity import Familiarity
from dataeff_own_data.applying.held_out import HeldOut, cross_validate
from dataeff_own_data.applying.learner_setup import Fit, LearnerSetup
from dataeff_own_data.applying.setting import Setting
from dataeff_own_data.reading import Reader

_FOLDS, _FOLDS_BESIDE_CHOSEN = 5, 10
_LEAST_POOL_TO_CALIBRATE = 200


@attrs.frozen(eq=False, kw_only=True, slots=False)
class Training:
    """What a model was fitted on, which is enough to test its learner on held-out labels."""

    setup: LearnerSetup
    request: FitRequest
    tested: Array
    """Which of the labels a score may rest on."""
    folds: int = _FOLDS
    n_chosen: int = 0
    """How many labels are not tested because a selector chose their items."""

    @classmethod
    def of(cls, setting: Setting) -> "Training":
        """Test on the data's own test set, or else on all labels that no selector chose."""
        tested, data = setting.is_random.copy(), setting.data
        n_chosen = int(np.sum(~tested))
        folds = _FOLDS_BESIDE_CHOSEN if n_chosen else _FOLDS
        if data.test and data.has_own_test:
            tested[: -len(data.test)] = False
            folds, n_chosen = 1, 0
        return cls(
            setup=setting.setup, request=setting.request, tested=tested, folds=folds, n_chosen=n_chosen
        )

    @cached_property
    def held_out(self) -> HeldOut:
        """The learner's answers, before any calibration."""
        return cross_validate(self.setup, self.request, self.tested, folds=self.folds)

    def testing_all(self) -> "Training":
        return attrs.evolve(self, tested=np.ones(len(self.tested), bool), folds=_FOLDS, n_chosen=0)


@attrs.frozen(eq=False, kw_only=True, slots=False)
class UserModel:
    """All that a `Predictor` answers with, and that a saved model holds."""

    classes: tuple[str, ...]
    label_values: Array
    """The classes in the labels' own type."""
    reader: Reader
    fit: Fit
    calibration: Calibration | None = None
    training: Training | None = None
    """None if the model was loaded from a file that lacks the items."""
    saved_held_out: HeldOut | None = None
    saved_familiarity: Familiarity | None = None
    made_up_items: Array | None = None
    """The items by which a loaded model's file checks its encoder."""

    @classmethod
    def of(cls, setting: Setting) -> "UserModel":
        """Fit the learner on every label."""
        training = Training.of(setting)
        fit = setting.setup.fit(training.request, stream(setting.seed, 0, "tuning", 1))
        return cls(
            classes=setting.data.classes,
            label_values=np.array(setting.label_values),
            reader=setting.reader,
            fit=fit,
            calibration=_calibration(setting, training, fit),
            training=training,
        )

    def classify(self, items: Array) -> Predicted:
        """Return class numbers, and probabilities if the learner gives them."""
        labels, probabilities = self.fit.classify(items)
        if self.calibration and probabilities is not None:
            return self.calibration.apply(probabilities)
        return labels, probabilities

    def held_out(self, *, with_chosen: bool = False) -> HeldOut:
        """Return the held-out answers, calibrated as the model's own are."""
        if self.saved_held_out:
            return self.saved_held_out
        assert self.training
        held = (self.training.testing_all() if with_chosen else self.training).held_out
        return self.calibration.apply_to(held) if self.calibration else held

    @cached_property
    def familiarity(self) -> Familiarity:
        return self.saved_familiarity or Familiarity.of(self.fit)

    def require(self, probabilities: Array | None) -> Array:
        if probabilities is None:
            raise InputError(f"{self.fit.setup.learner} gives no probabilities. Choose another learner.")
        return probabilities


def _calibration(setting: Setting, training: Training, fit: Fit) -> Calibration | None:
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
