"""What a model was fitted on, and which of those labels may test it."""

from functools import cached_property

import attrs
import numpy as np

from dataeff_core import Array
from dataeff_core.fitting import FitRequest
from dataeff_own_data.applying.held_out import HeldOut, cross_validate
from dataeff_own_data.applying.learner_setup import LearnerSetup
from dataeff_own_data.applying.setting import Setting

_FOLDS, _FOLDS_BESIDE_CHOSEN = 5, 10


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
