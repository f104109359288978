"""Fits a learner and checks its model, for trials and for `predict` alike."""

from typing import TYPE_CHECKING

from dataeff_core.base.lazy import import_on_first_use

if TYPE_CHECKING:
    from dataeff_core.fitting.fitter import FitRequest as FitRequest, Fitter as Fitter
    from dataeff_core.fitting.model import TrainedModel as TrainedModel
    from dataeff_core.fitting.prior import Prior as Prior
    from dataeff_core.fitting.selecting import SelectorRunner as SelectorRunner
else:
    __getattr__, __dir__, __all__ = import_on_first_use(__name__)
