"""Named suites: the two papers' experiments, and dataeff's own leaderboards."""

from dataeff_core import Suite, hookimpl
from dataeff_suites import assess, belharbi, domains, hlynsson, leaderboards


@hookimpl
def dataeff_suites() -> dict[str, Suite]:
    return leaderboards.SUITES | domains.SUITES | hlynsson.SUITES | belharbi.SUITES | assess.SUITES
