"""Runs `assess` in two rounds, so that a learner without a chance gets a single trial."""

from collections.abc import Mapping, Sequence

from dataeff_core import Record
from dataeff_core.planning import Trial
from dataeff_own_data.assessing.contenders import rankings


def wanted_trials(trials: Sequence[Trial], records: Mapping[str, Record]) -> list[Trial]:
    """Return each learner's first trial on all labels; and once those are done, the rest of the hopeful."""
    first = {}
    for trial in sorted(trials, key=lambda trial: (trial.repeat, -_size(trial))):
        first.setdefault(trial.combination, trial)
    if len(first) < 2:
        return list(trials)
    if not all(trial.id in records for trial in first.values()):
        return list(first.values())

    hopeless = set()
    for best, *others in rankings(records[trial.id] for trial in first.values()):
        hopeless |= {other.row.records[0]["id"] for other in others if other.is_hopeless(best)}
    return [trial for trial in trials if trial.id in hopeless or first[trial.combination].id not in hopeless]


def _size(trial: Trial) -> float:
    size = trial.point.get(trial.combination.protocol.traits.summary.axis or "")
    return size if isinstance(size, int | float) else 0
