"""What `assess` prints: the best learner, its expected score and weak classes, and what more labels buy."""

import logging
import shlex
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from statistics import fmean
from typing import Any

import attrs
import numpy as np

from dataeff_core import Array, Record, RunResult
from dataeff_core.analysis import (
    Row,
    Term,
    Track,
    Unsupported,
    curve_of,
    fit_power_law,
    level_among,
    measure,
    spec_of,
    tracks_of,
)
from dataeff_core.data import notices
from dataeff_own_data.applying.predicting import fit
from dataeff_own_data.applying.predictor import Predictor
from dataeff_own_data.applying.trust import HeldOut
from dataeff_own_data.assessing.winner import LEAST_LABELS, Expected, optimism

Arguments = Callable[[Record], dict[str, Any]]
_WEAKEST = 3
_WORTHWHILE_GAIN = 0.01


@attrs.frozen(eq=False)
class _Entrant:
    """A row at its largest size."""

    track: Track
    row: Row
    point: bytes

    @property
    def metric(self) -> str:
        is_balanced = "balanced_accuracy" in self.row.records[0]["metrics"]
        return "balanced_accuracy" if is_balanced else self.track.summary["metric"]

    @property
    def mean(self) -> float:
        return self._mean_at(self.point)

    @property
    def standing(self) -> list[float]:
        """Its means from the largest size down, so that a tie goes to the quicker learner."""
        sizes = self.track.sizes
        return [self._mean_at(point) for point in sorted(sizes, key=sizes.__getitem__, reverse=True)]

    def _mean_at(self, point: bytes) -> float:
        return fmean(self.row.column(point, self.metric).values() or [0])

    def by_block(self) -> Array:
        blocks = list(self.row.blocks(self.point, self.metric).values())
        return self.mean + np.mean(blocks, 0) if len(set(map(len, blocks))) == 1 else np.empty(0)


def advice(result: RunResult) -> str:
    """Return the text that ends a run of `assess`."""
    trials = {trial.id: trial for trial in result.plan.trials}

    def arguments(record: Record) -> dict[str, Any]:
        trial = trials[record["id"]]
        entries = {kind: getattr(trial.combination, kind) for kind in ("dataset", "learner", "regularizer")}
        return entries | {"seed": trial.seed, "device": result.device}

    by_data: dict[str, list[_Entrant]] = defaultdict(list)
    for track in tracks_of(result.records, split_pretraining=False):
        if track.sizes and track.summary["metric"].endswith("accuracy"):
            point = max(track.sizes, key=track.sizes.__getitem__)
            rows = [row for row in track.rows if not row.failed.total()]
            by_data[track.sample["identity"]["fingerprint"]] += [_Entrant(track, row, point) for row in rows]
    return "\n\n".join("\n".join(_lines(entrants, arguments)) for entrants in by_data.values() if entrants)


def _lines(entrants: list[_Entrant], arguments: Arguments) -> Iterator[str]:
    by_label: dict[str, _Entrant] = {}  # a learner that -l names runs both with and without the pool
    for entrant in sorted(entrants, key=lambda entrant: entrant.standing, reverse=True):
        by_label.setdefault(entrant.row.label, entrant)
    best, *others = ranked = list(by_label.values())
    record = best.row.records[0]
    model, repeated = _fit_quietly(arguments(record))
    held, n_chosen = model.held_out(), model.n_chosen
    yield f"Best learner for {spec_of(record, 'dataset')}: {best.row.title}."
    expected = Expected.of(held, len(model.classes))
    if expected is None or (n_chosen and len(held.labels) < LEAST_LABELS):
        yield (
            f"No score can be estimated. That takes {LEAST_LABELS} or more labels drawn at random, from most "
            f"classes, and there are {len(held.labels)}. The {n_chosen} that a selector chose, or whose list "
            "lacks the column chosen_by, would mislead. Label a list from `dataeff suggest -s random`."
        )
        held = model.held_out(with_chosen=True)
    elif n_chosen:
        yield _expected(expected.score, expected.interval())
        yield (
            f"It rests on {len(held.labels):,} labels that no selector chose. The other {n_chosen:,} "
            "only train the model, since they are no fair sample."
        )
    else:
        by_block = [entrant.by_block() for entrant in ranked]
        sizes = set(map(len, by_block))
        luck = optimism(np.array(by_block)) if others and len(sizes) == 1 and all(sizes) else 0.0
        low, high = attrs.evolve(expected, score=best.mean).interval(len(ranked))
        yield _expected(max(best.mean - luck, low), (low, high))
        picked = f", and allows for the luck of being the best of {len(ranked)}" if others else ""
        yield f"It rests on {len(held.labels):,} labels{picked}."
    yield from (f"Caution: {text}" for text in repeated if 'groups="' in text)
    yield from _weakest(held, model.classes)
    yield _more_labels(best) + (" This counts the chosen labels too, so it is rough." if n_chosen else "")
    words = ["-l", str(spec_of(record, "learner"))]
    yield f"To use it: dataeff suggest, predict or fit, with the same -d and {shlex.join(words)}."
    if others:
        tied = [other.row.label for other in others if not _is_behind(other, best, len(ranked))]
        yield (
            f"\nThese labels cannot tell it from {', '.join(tied)}."
            if tied
            else "\nIt is ahead of all others."
        )
        yield "Points behind it" + (", chosen labels included:" if n_chosen else ":")
        yield from (f"{100 * (best.mean - other.mean):6.1f}  {other.row.title}" for other in others)
    yield "`dataeff leaderboard` shows the curves."


def _fit_quietly(arguments: dict[str, Any]) -> tuple[Predictor, list[str]]:
    """Return the model and, unprinted, the dataset's notices, which the run has given already."""
    texts = []

    def keep(notice: logging.LogRecord) -> bool:
        texts.append(notice.getMessage())
        return False

    notices.addFilter(keep)
    try:
        return fit(**arguments), texts
    finally:
        notices.removeFilter(keep)


def _expected(score: float, interval: tuple[float, float]) -> str:
    low, high = interval
    return (
        f"Expected balanced accuracy on new data: {score:.1%} (95% interval {100 * low:.1f} to {high:.1%})."
    )


def _weakest(held: HeldOut, classes: Sequence[str]) -> Iterator[str]:
    confusions = np.zeros((len(classes), len(classes)), int)
    np.add.at(confusions, (held.labels, held.guesses), 1)
    right, counts = confusions.diagonal().copy(), confusions.sum(1)
    np.fill_diagonal(confusions, 0)
    # Smoothed, so that 1 right of 8 comes before 0 of 1.
    weak = [c for c in np.argsort((right + 1) / (counts + 2), kind="stable") if right[c] < counts[c]]
    yield "Weakest classes:" if weak else "Weakest classes: none, since no tested item was missed."
    for c in weak[:_WEAKEST]:
        taken = [other for other in np.argsort(-confusions[c], kind="stable")[:2] if confusions[c, other]]
        confused = " and ".join(f"{classes[other]!r} ({confusions[c, other]})" for other in taken)
        recall = f"{right[c] / counts[c]:.0%} recall ({right[c]} of {counts[c]})"
        yield f"  {classes[c]!r}: {recall}, confused with {confused}"
    if untested := [repr(name) for name, count in zip(classes, counts, strict=True) if not count]:
        yield f"  {len(untested)} could not be tested, such as {', '.join(untested[:_WEAKEST])}"


def _is_behind(other: _Entrant, best: _Entrant, count: int) -> bool:
    lead = measure([Term(best.row, best.point, 1), Term(other.row, best.point, -1)], best.metric)
    return bool(lead and lead.p_value is not None and lead.p_value < level_among(count))


def _more_labels(best: _Entrant) -> str:
    sizes, unit = best.track.sizes, best.track.unit
    if best.mean >= 1:
        return "More labels: it made no mistake here, so they could only narrow the interval."
    try:
        law, size = fit_power_law(*curve_of(best.track, best.row)), sizes[best.point]
    except Unsupported:
        before = sorted(sizes, key=sizes.__getitem__)[-2:][0]
        if before == best.point:
            return "More labels: worth it, since these are too few for a curve."
        gain = best.standing[0] - best.standing[1]
        verdict = "probably worth it" if gain >= _WORTHWHILE_GAIN else "unclear"
        step = f"From {sizes[before]:,.0f} to {sizes[best.point]:,.0f} {unit}"
        return f"More labels: {verdict}. {step}, the score moved by {100 * gain:+.1f} points."
    now, gains = law.accuracy_at(size).value, []
    for factor in (2, 4):
        then = law.accuracy_at(factor * size)
        gain, low, high = (100 * (end - now) for end in (then.value, then.low or 0, then.high or 1))
        gains.append(f"{factor}× as many would add {gain:.1f} points ({low:.1f} to {high:.1f})")
    doubled = law.accuracy_at(2 * size)
    low, high = (doubled.low or 0) - now, (doubled.high or 1) - now
    verdict = "worth it" if low > 0 else "probably worth it" if high > -low else "unclear"
    if doubled.value - now < _WORTHWHILE_GAIN:
        verdict = "of little use"
    return f"More labels: {verdict}. By forecast, {'; '.join(gains)}."
