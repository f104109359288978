"""A model on all of a user's labels, with what is known of how far it can be trusted."""

from functools import cached_property

import attrs

from dataeff_core import Array, InputError
from dataeff_core.base import stream
from dataeff_core.contract import Predicted
from dataeff_own_data.applying.familiarity import Familiarity
from dataeff_own_data.applying.held_out import HeldOut
from dataeff_own_data.applying.learner_setup import Fit
from dataeff_own_data.applying.problems.problem import Problem
from dataeff_own_data.applying.setting import Setting
from dataeff_own_data.applying.training import Training
from dataeff_own_data.reading import Reader


@attrs.frozen(eq=False, kw_only=True, slots=False)
class UserModel:
    """All that a `Predictor` answers with, and that a saved model holds."""

    problem: Problem
    reader: Reader
    fit: Fit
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
            problem=setting.problem.calibrated(setting, training, fit),
            reader=setting.reader,
            fit=fit,
            training=training,
        )

    @property
    def classes(self) -> tuple[str, ...]:
        return self.problem.classes

    def classify(self, items: Array) -> Predicted:
        """Return the predictions, with intervals for numbers, and else any probabilities."""
        return self.problem.corrected(self.fit.classify(items))

    def held_out(self, *, with_chosen: bool = False) -> HeldOut:
        """Return the held-out answers, calibrated as the model's own are."""
        if self.saved_held_out:
            return self.saved_held_out
        assert self.training
        held = (self.training.testing_all() if with_chosen else self.training).held_out
        return self.problem.corrected_held_out(held)

    @cached_property
    def familiarity(self) -> Familiarity:
        return self.saved_familiarity or Familiarity.of(self.fit)

    def require(self, probabilities: Array | None) -> Array:
        if probabilities is None:
            raise InputError(f"{self.fit.setup.learner} gives no probabilities. Choose another learner.")
        return probabilities
