"""Means over a benchmark's tasks, and the paired test over those tasks."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import attrs

from dataeff_core.analysis import (
    ALPHA,
    Estimate,
    Measured,
    Term,
    estimate_mean,
    measure,
    satterthwaite_freedom,
)
from dataeff_reports.benchmarks.entrants import CLEAN, Case, Entrant
from dataeff_reports.boards.curves import ROUNDING

_FEW_TASKS = 5
"""With no more tasks than these, even a win on every one could be chance by the sign test."""
_Weighted = tuple[tuple[Entrant, str, float], ...]
"""The areas that are summed within one task: each by its entrant, its condition and its weight."""


@attrs.frozen
class GapOverTasks(Measured):
    """A mean difference over several tasks. Its verdict is on new tasks of their kind.

    A few tasks can seldom tell that. A row that wins all of them is then judged on new data of those tasks.
    """

    on_new_tasks: Estimate
    wins: int
    """On how many tasks the first row is ahead."""
    losses: int
    n_tasks: int

    @property
    def is_about_these_tasks(self) -> bool:
        """Whether its verdict says nothing of other tasks."""
        if self.on_new_data is None or self.n_tasks > _FEW_TASKS:
            return False
        return self.n_tasks in (self.wins, self.losses) and self.on_new_tasks.p_value >= ALPHA

    @property
    def tested(self) -> Estimate | None:
        return self.on_new_data if self.is_about_these_tasks else self.on_new_tasks

    @property
    def on_these_tasks(self) -> Measured:
        """The same difference, with its verdict on new data of these very tasks."""
        return Measured(self.on_this_test_set, self.on_new_data)

    def as_dict(self) -> dict[str, Any]:
        return Measured.as_dict(self) | {
            "p_value_on_new_data": self.on_these_tasks.p_value,
            "difference_on_new_tasks": self.on_new_tasks.as_dict(),
            "verdict_on": "these tasks" if self.is_about_these_tasks else "new tasks",
            "wins": self.wins,
            "tasks": self.n_tasks,
        }


@attrs.define(eq=False)
class Averages:
    """Measures entrants on some cases. Conditions weigh alike, and so do the tasks of each."""

    sign: int
    """It is -1 where lower is better."""
    _within_task: dict[tuple[str, _Weighted], Measured | None] = attrs.field(init=False, factory=dict)
    _curves: dict[tuple[Entrant, tuple[str, ...]], dict[float, Estimate]] = attrs.field(
        init=False, factory=dict
    )

    def score(self, entrant: Entrant, cases: Sequence[Case]) -> Measured | None:
        """Return the mean of the entrant's areas, or None if it lacks one."""
        by_task = self._by_task({entrant: 1}, cases)
        return _over_fixed_tasks(by_task) if by_task else None

    def gap(self, first: Entrant, second: Entrant, cases: Sequence[Case]) -> Measured | None:
        """Return the first's score less the second's. With several tasks, it is tested over them."""
        by_task = self._by_task({first: 1, second: -1}, cases)
        if not by_task:
            return None
        fixed = _over_fixed_tasks(by_task)
        if len(by_task) == 1:
            return fixed
        return GapOverTasks(
            on_this_test_set=fixed.on_this_test_set,
            on_new_data=fixed.on_new_data,
            on_new_tasks=_over_new_tasks(by_task, fixed),
            wins=sum(self.sign * gap.on_this_test_set.mean > ROUNDING for _, gap in by_task),
            losses=sum(self.sign * gap.on_this_test_set.mean < -ROUNDING for _, gap in by_task),
            n_tasks=len(by_task),
        )

    def curve(self, entrant: Entrant, tasks: Sequence[str]) -> dict[float, Estimate]:
        """Return the mean over these tasks on clean data, at each size that all of them have."""
        key = entrant, tuple(tasks)
        if key not in self._curves:
            self._curves[key] = _mean_curve(entrant, tasks)
        return self._curves[key]

    def _by_task(self, signs: dict[Entrant, int], cases: Sequence[Case]) -> list[tuple[float, Measured]]:
        """Return each task's weight, and the signed sum of the entrants' areas there. Empty if one lacks."""
        if not all(entrant.has_all(cases) for entrant in signs):
            return []
        tasks_per_condition = Counter(condition for _, condition in cases)
        weights: dict[str, dict[str, float]] = defaultdict(dict)
        for task, condition in cases:
            weights[task][condition] = 1 / len(tasks_per_condition) / tasks_per_condition[condition]
        found = []
        for task, by_condition in weights.items():
            task_weight = sum(by_condition.values())
            areas = tuple(
                (entrant, condition, round(sign * weight / task_weight, 12))
                for entrant, sign in signs.items()
                for condition, weight in by_condition.items()
            )
            if (task, areas) not in self._within_task:
                self._within_task[task, areas] = _sum_of_areas(task, areas)
            measured = self._within_task[task, areas]
            if measured is None:
                return []
            found.append((task_weight, measured))
        return found


def _sum_of_areas(task: str, areas: _Weighted) -> Measured | None:
    terms = []
    for entrant, condition, weight in areas:
        curve = entrant.curves[task, condition]
        terms += [Term(term.row, term.point, weight * term.weight) for term in curve.area]
    return measure(terms, curve.metric)


def _over_fixed_tasks(by_task: Sequence[tuple[float, Measured]]) -> Measured:
    """Return the weighted mean. The tasks are independent of each other, so their variances add."""
    here = [(weight, measured.on_this_test_set) for weight, measured in by_task]
    new = [(weight, measured.on_new_data) for weight, measured in by_task if measured.on_new_data]
    return Measured(_independent_sum(here), _independent_sum(new) if len(new) == len(here) else None)


def _over_new_tasks(by_task: Sequence[tuple[float, Measured]], fixed: Measured) -> Estimate:
    """Estimate the mean from its scatter over the tasks, as the paired t-test does."""
    here = fixed.on_this_test_set
    deviations = [weight * (measured.on_this_test_set.mean - here.mean) for weight, measured in by_task]
    n_tasks = len(by_task)
    error = math.sqrt(n_tasks / (n_tasks - 1)) * math.hypot(*deviations)
    # A few tasks can agree by chance, and new tasks are no surer than these.
    return attrs.evolve(here, standard_error=error, freedom=n_tasks - 1).no_narrower_than(
        fixed.tested or here
    )


def _independent_sum(terms: Sequence[tuple[float, Estimate]]) -> Estimate:
    mean = math.fsum([weight * each.mean for weight, each in terms])
    n = min([each.n for _, each in terms])
    low = sum([weight * each.bounds[0] for weight, each in terms])
    high = sum([weight * each.bounds[1] for weight, each in terms])
    variances = [
        (weight * each.standard_error) ** 2 for weight, each in terms if each.standard_error is not None
    ]
    if len(variances) < len(terms):
        return Estimate(mean, standard_error=None, n=n, freedom=0, bounds=(low, high))
    freedom = satterthwaite_freedom(variances, [each.freedom for _, each in terms])
    return Estimate(mean, math.sqrt(sum(variances)), n=n, freedom=freedom, bounds=(low, high))


def _mean_curve(entrant: Entrant, tasks: Sequence[str]) -> dict[float, Estimate]:
    curves = [entrant.curves.get((task, CLEAN)) for task in tasks]
    present = [curve for curve in curves if curve]
    if len(present) < len(tasks) or entrant.mixture:
        return {}
    means = {}
    for size in sorted(set.intersection(*(set(curve.points) for curve in present))):
        columns = [curve.row.column(curve.points[size], curve.metric) for curve in present]
        means[size] = _independent_sum([(1 / len(tasks), estimate_mean(column)) for column in columns])
    return means
