"""What `assess` ends with: the best learner, the score to expect of it, and what more labels would buy."""

import shlex
from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean

import attrs
import numpy as np

from dataeff_core import Array, Record
from dataeff_core.analysis import (
    Estimate,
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
from dataeff_suites.winner import Expected


@attrs.frozen(eq=False)
class _Entrant:
    """A row at its largest size."""

    track: Track
    row: Row
    point: bytes

    @property
    def metric(self) -> str:
        return self.track.summary["metric"]

    @property
    def mean(self) -> float:
        return self._mean_at(self.point)

    @property
    def standing(self) -> list[float]:
        """From the largest size down, so that a tie goes to the row that needs fewer labels."""
        sizes = self.track.sizes
        return [self._mean_at(point) for point in sorted(sizes, key=sizes.__getitem__, reverse=True)]

    def _mean_at(self, point: bytes) -> float:
        return fmean(self.row.column(point, self.metric).values() or [0])

    def by_block(self) -> Array:
        blocks = list(self.row.blocks(self.point, self.metric).values())
        return self.mean + np.mean(blocks, 0) if len(set(map(len, blocks))) == 1 else np.empty(0)


def advice(records: Sequence[Record]) -> str:
    by_data: dict[str, list[_Entrant]] = defaultdict(list)
    for track in tracks_of(records, split_pretraining=False):
        if track.sizes and track.summary["metric"].endswith("accuracy"):
            point = max(track.sizes, key=track.sizes.__getitem__)
            rows = [row for row in track.rows if not row.failed.total()]
            by_data[track.sample["identity"]["fingerprint"]] += [_Entrant(track, row, point) for row in rows]
    return "\n\n".join("\n".join(_lines(entrants)) for entrants in by_data.values() if entrants)


def _lines(entrants: list[_Entrant]) -> Iterator[str]:
    best, *others = sorted(entrants, key=lambda entrant: entrant.standing, reverse=True)
    record, size = best.row.records[0], best.track.sizes[best.point]
    yield f"Best learner for {spec_of(record, 'dataset')}: {best.row.title}."
    if tied := [other.row.label for other in others if not _is_behind(other, best, len(entrants))]:
        yield f"These labels cannot tell it from {', '.join(tied)}."
    measured = measure([Term(best.row, best.point, 1)], best.metric)
    estimate = (measured and measured.on_new_data) or Estimate(best.mean, None, 1, 0)
    expected = Expected.of(estimate, [entrant.by_block() for entrant in entrants])
    interval = (
        f"95% interval {_span(*expected.interval)}" if expected.interval else "add --repeats for an interval"
    )
    yield f"Expected {best.metric.replace('_', ' ')} on new data: {expected.score:.1%} ({interval})."
    picked = f"; the above allows for its being the best of {len(entrants)}" if others else ""
    yield f"It scored {best.mean:.1%} when trained on {size:,.0f} {best.track.unit}{picked}."
    yield _more_labels(best, estimate)
    words = ["-l", str(spec_of(record, "learner"))]
    yield f"To use it: dataeff suggest or dataeff predict, with the same -d and {shlex.join(words)}."


def _is_behind(other: _Entrant, best: _Entrant, count: int) -> bool:
    lead = measure([Term(best.row, best.point, 1), Term(other.row, best.point, -1)], best.metric)
    return bool(lead and lead.p_value is not None and lead.p_value < level_among(count))


def _more_labels(best: _Entrant, estimate: Estimate) -> str:
    sizes, unit = best.track.sizes, best.track.unit
    if estimate.mean >= 1:
        return "More labels: it made no mistake here, so they could only narrow the interval."
    try:
        law, size = fit_power_law(*curve_of(best.track, best.row)), sizes[best.point]
        now, gains = law.accuracy_at(size).value, []
        for factor in (2, 4):
            then = law.accuracy_at(factor * size)
            low, high = (100 * (end - now) for end in (then.low or 0, then.high or 1))
            gains.append(
                f"{factor}× as many would add {100 * (then.value - now):.1f} points ({low:.1f} to {high:.1f})"
            )
        return f"More labels, by forecast: {'; '.join(gains)}."
    except Unsupported as reason:
        text = f"More labels: the curve gives no forecast, since {reason}."
    before = sorted(sizes, key=sizes.__getitem__)[-2:][0]
    step = measure([Term(best.row, best.point, 1), Term(best.row, before, -1)], best.metric)
    if before == best.point or not (step and step.on_new_data and step.on_new_data.interval):
        return text
    low, high = (100 * end for end in step.on_new_data.interval)
    return (
        f"{text} From {sizes[before]:,.0f} to {sizes[best.point]:,.0f} {unit} it gained "
        f"{100 * step.on_new_data.mean:.1f} points ({low:.1f} to {high:.1f})."
    )


def _span(low: float, high: float) -> str:
    return f"{100 * low:.1f} to {high:.1%}"
