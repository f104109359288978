"""Protocols: how samples are drawn and a learner is scored."""

from dataeff_core import Protocol, hookimpl
from dataeff_protocols.active_curve import ActiveCurve
from dataeff_protocols.budget_curve import BudgetCurve
from dataeff_protocols.cv_curve import CvCurve
from dataeff_protocols.episodes import Episodes
from dataeff_protocols.fixed_subset import FixedSubset
from dataeff_protocols.lake_runs import LakeRuns
from dataeff_protocols.learning_curve import LearningCurve
from dataeff_protocols.one_shot import OneShot
from dataeff_protocols.standard import StandardActiveCurve, StandardCurve, StandardLabelsCurve


@hookimpl
def dataeff_protocols() -> dict[str, type[Protocol]]:
    return {
        "learning-curve": LearningCurve,
        "fixed-subset": FixedSubset,
        "cv-curve": CvCurve,
        "budget-curve": BudgetCurve,
        "active-curve": ActiveCurve,
        "episodes": Episodes,
        "standard-curve": StandardCurve,
        "standard-active-curve": StandardActiveCurve,
        "standard-labels-curve": StandardLabelsCurve,
        "one-shot": OneShot,
        "lake-runs": LakeRuns,
    }
