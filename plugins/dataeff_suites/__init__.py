"""Named suites: the two papers' experiments, and dataeff's own leaderboards."""

import attrs

from dataeff_core import Suite, hookimpl
from dataeff_suites import belharbi, domains, hlynsson, leaderboards, standard
from dataeff_suites.published import FIGURES

_MAIN = (
    "standard",
    "standard-active",
    "standard-robust",
    "mnist-strict",
    "domains",
    "mnist-pool",
    "choose-labels",
    "cifar-probe",
)


@hookimpl
def dataeff_suites() -> dict[str, Suite]:
    suites = standard.SUITES | leaderboards.SUITES | domains.SUITES | hlynsson.SUITES | belharbi.SUITES
    return {
        name: attrs.evolve(suite, published=(*suite.published, *FIGURES.get(name, ())), main=name in _MAIN)
        for name, suite in suites.items()
    }
