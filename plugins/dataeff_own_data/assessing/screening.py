"""Runs `assess` in rounds, so that the time goes to the learners that may turn out best.

Each learner gets one trial on all labels. Those that are close get the other repeats, and the best its curve.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from dataeff_core import Record
from dataeff_core.planning import Trial
from dataeff_own_data.assessing.contenders import rankings

_CLOSE_GAP, _CLOSE_STANDARD_ERRORS = 0.02, 1.0
"""Repeats test the same items, so they move a gap by much less than its standard error over the items."""
_TIED_GAP = 0.005


def wanted_trials(trials: Sequence[Trial], records: Mapping[str, Record]) -> list[Trial]:
    """Return the trials of all rounds up to the first that is not done."""
    by_entries: dict[object, list[Trial]] = defaultdict(list)
    for trial in trials:
        by_entries[trial.combination].append(trial)
    if len(by_entries) < 2:
        return list(trials)
    series = list(by_entries.values())

    wanted = {_at_largest_size(each)[0].id for each in series}
    if wanted <= records.keys():
        behind = _behind([records[key] for key in wanted], _CLOSE_GAP, _CLOSE_STANDARD_ERRORS)
        series = [each for each in series if behind.isdisjoint(trial.id for trial in each)]
        repeats = {trial.id for each in series for trial in _at_largest_size(each)}
        wanted |= repeats
        if wanted <= records.keys():
            behind = _behind([records[key] for key in repeats], _TIED_GAP, standard_errors=0)
            series = [each for each in series if behind.isdisjoint(trial.id for trial in each)]
            wanted |= {trial.id for each in series for trial in each}
    return [trial for trial in trials if trial.id in wanted]


def _behind(records: list[Record], gap: float, standard_errors: float) -> set[str]:
    """Return the ids of these records whose learner trails the best on its data by both measures."""
    return {
        record["id"]
        for best, *others in rankings(sorted(records, key=lambda record: record["id"]))
        for other in others
        if other.trails(best, gap, standard_errors)
        for record in other.row.records
    }


def _at_largest_size(trials: list[Trial]) -> list[Trial]:
    largest = max(map(_size, trials))
    return [trial for trial in trials if _size(trial) == largest]


def _size(trial: Trial) -> float:
    size = trial.point.get(trial.combination.protocol.traits.summary.axis or "")
    return size if isinstance(size, int | float) else 0
