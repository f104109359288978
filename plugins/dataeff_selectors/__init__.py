"""Selectors, which choose the items to label. `random`, the default in trials, is the core's."""

from dataeff_core import Selector, hookimpl
from dataeff_selectors.badge import Badge
from dataeff_selectors.coreset import Coreset
from dataeff_selectors.entropy import Entropy
from dataeff_selectors.herding import Herding
from dataeff_selectors.margin import Margin
from dataeff_selectors.probcover import ProbCover
from dataeff_selectors.typical import Typical
from dataeff_selectors.unsure_herding import UnsureHerding


@hookimpl
def dataeff_selectors() -> dict[str, type[Selector]]:
    return {
        "typical": Typical,
        "coreset": Coreset,
        "margin": Margin,
        "entropy": Entropy,
        "badge": Badge,
        "probcover": ProbCover,
        "herding": Herding,
        "unsure-herding": UnsureHerding,
    }
