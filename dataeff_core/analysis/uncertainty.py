"""The uncertainty of a score, or of a difference of scores: from the draws and from the test items."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import reduce
from statistics import fmean
from typing import Any

import attrs
import numpy as np

from dataeff_core.analysis import stats
from dataeff_core.analysis.curves import area_weights
from dataeff_core.analysis.stats import Estimate, Share
from dataeff_core.analysis.tracks import Draw, Row, Track, common_draws, on_draws
from dataeff_core.contract.metrics import FRACTION, Metric
from dataeff_core.contract.samples import Array
from dataeff_core.store.reading import metric_of, sampling_of
from dataeff_core.store.record import Sampling

LEAST_REPEATS = 3
_Weighted = list[tuple[Row, float]]


@attrs.frozen
class Term:
    """A row's mean at one point, times a weight."""

    row: Row
    point: bytes
    weight: float


@attrs.frozen
class Measured:
    """A score or a difference with its two errors. `on_new_data` is None where the records cannot tell."""

    on_this_test_set: Estimate
    on_new_data: Estimate | None

    @property
    def p_value(self) -> float | None:
        """The p-value of the test that the true value on new data is 0. None where it cannot be tested."""
        new = self.on_new_data
        return new.p_value if new and new.is_testable and new.n >= LEAST_REPEATS else None

    @property
    def is_real(self) -> bool:
        """Whether it differs from 0 on new data. This is the one test behind every verdict."""
        return self.p_value is not None and self.p_value < stats.ALPHA

    def as_dict(self) -> dict[str, Any]:
        return {
            "difference": self.on_this_test_set.as_dict(),
            "difference_on_new_data": self.on_new_data and self.on_new_data.as_dict(),
            "p_value": self.p_value,
        }


@attrs.frozen
class _TestLuck:
    variance: float
    freedom: float
    least_of_draws: float = 0.0
    """What the scatter within blocks alone gives the draws. A few repeats may show less by chance."""


def paired_draws(rows: Sequence[Row], point: bytes, metric: str) -> list[Draw]:
    """Return the draws that gave all these rows the same samples, or the same pool to select from."""
    draws = sorted(common_draws(row.column(point, metric) for row in rows))
    if len(rows) < 2 or any("selector" in first for row in rows for first in row.records[:1]):
        return draws
    return [draw for draw in draws if len({row.finished[point][draw]["draw"] for row in rows}) == 1]


def measure(terms: Iterable[Term], metric: str) -> Measured | None:
    """Measure the sum of the terms, on the draws that the rows at each point share. None without any."""
    by_point: dict[bytes, _Weighted] = defaultdict(list)
    for term in terms:
        by_point[term.point].append((term.row, term.weight))
    draws = {point: paired_draws([row for row, _ in rows], point, metric) for point, rows in by_point.items()}
    if not draws or not all(draws.values()):
        return None
    columns, weights, samplings = [], [], []
    for point, rows in by_point.items():
        for row, weight in rows:
            columns.append(on_draws(row.column(point, metric), set(draws[point])))
            weights.append(weight)
            samplings.append(sampling_of(row.finished[point][draws[point][-1]]))
    summary = rows[0][0].records[0]["summary"]
    is_share = is_a_share(
        metric_of(summary, metric), (value for column in columns for value in column.values())
    )
    here = stats.weighted_estimate(columns, weights, summary["trim"])
    if is_share:
        here = attrs.evolve(here, bounds=(sum(min(w, 0) for w in weights), sum(max(w, 0) for w in weights)))
    episodes = min(sampling.get("episodes", 0) for sampling in samplings)
    if episodes and (by_episode := _by_episodes(here, by_point, draws, metric, episodes)):
        return Measured(by_episode, by_episode)
    items = max(1, min(sampling["items"] for sampling in samplings))
    if metric.startswith("validation_"):
        items = max(1, row.finished[point][draws[point][0]]["n_validation"])
    of_test = _by_blocks(by_point, draws, metric) or (is_share and _bound(by_point, draws, metric, items))
    if not of_test or here.standard_error is None:
        return Measured(here, None)
    # A share moves in steps of one item, so no spread among the blocks does not make it exact.
    least = is_share * (max(map(abs, weights)) / items) ** 2
    new = _together(here, attrs.evolve(of_test, variance=max(of_test.variance, least)), samplings)
    new = _no_narrower(new, here)
    if is_share and min(weights) > 0:
        new = Share(**attrs.asdict(new, recurse=False), items=items, least_margin=here.margin or 0)
    return Measured(here, new)


def _no_narrower(new: Estimate, here: Estimate) -> Estimate:
    """Widen `new` to the margin of `here`. Its extra degrees of freedom could otherwise make it narrower."""
    if not (new.standard_error and new.margin and here.margin and new.margin < here.margin):
        return new
    return attrs.evolve(new, standard_error=new.standard_error * here.margin / new.margin)


def is_a_share(metric: Metric, values: Iterable[float]) -> bool:
    """Return whether the metric is a fraction. One with no stated unit is, if its values lie from 0 to 1."""
    return metric.unit in (FRACTION, "") and all(0 <= value <= 1 for value in values)


def _together(here: Estimate, test: _TestLuck, samplings: Sequence[Sampling]) -> Estimate:
    """Add the variances of the draws, the test items and the finite pool (Nadeau and Bengio, 2003)."""
    share = fmean(sampling["share"] for sampling in samplings)
    of_draws = max((here.standard_error or 0) ** 2, test.least_of_draws)
    of_pool, of_test, overlap = of_draws * here.n * share, test.variance, 0.0
    if any(sampling.get("crossed") for sampling in samplings):  # a lucky item is lucky on both sides
        of_test, overlap = of_test * (1 + share), 2 * math.sqrt(of_test * of_pool)
    total, doubt = (
        of_draws + of_pool + of_test,
        (of_draws + of_pool) ** 2 / here.freedom + of_test**2 / test.freedom,
    )
    freedom = total**2 / doubt if doubt else here.freedom  # Satterthwaite's
    return attrs.evolve(here, standard_error=math.sqrt(total + overlap), freedom=freedom)


def _block_tables(
    by_point: Mapping[bytes, _Weighted], draws: Mapping[bytes, list[Draw]], metric: str
) -> list[tuple[list[Draw], Array]]:
    """Return for each point its draws, and the terms' sum by draw and block. Empty if a point has none."""
    tables: list[tuple[list[Draw], Array]] = []
    for point, rows in by_point.items():
        each = [row.blocks(point, metric) for row, _ in rows]
        known = [draw for draw in draws[point] if all(draw in blocks for blocks in each)]
        counts = {len(blocks[draw]) for blocks in each for draw in known} | {t.shape[1] for _, t in tables}
        if not known or len(counts) > 1:
            return []
        values = [[blocks[draw] for draw in known] for blocks in each]
        weighted = (weight * np.array(each) for (_, weight), each in zip(rows, values, strict=True))
        tables.append((known, reduce(np.add, weighted)))
    return tables


def _by_episodes(
    here: Estimate,
    by_point: Mapping[bytes, _Weighted],
    draws: Mapping[bytes, list[Draw]],
    metric: str,
    episodes: int,
) -> Estimate | None:
    """Take the error from the blocks of whole episodes, which are independent within and across repeats."""
    by_draw: dict[Draw, Any] = defaultdict(float)
    for known, table in _block_tables(by_point, draws, metric):
        for draw, deviations in zip(known, table / len(known), strict=True):
            by_draw[draw] += deviations
    if not by_draw:
        return None
    count = len(next(iter(by_draw.values())))
    variance = sum(float(np.square(blocks).sum()) for blocks in by_draw.values()) / (count * (count - 1))
    error = max(math.sqrt(variance), 1e-9)  # rows with the same answers are tied, not untested
    return Estimate(here.mean, error, here.n * episodes, here.n * (count - 1), here.bounds)


def _by_blocks(
    by_point: Mapping[bytes, _Weighted], draws: Mapping[bytes, list[Draw]], metric: str
) -> _TestLuck | None:
    """Estimate the variance from the test items, by the table of repeats and blocks."""
    tables = _block_tables(by_point, draws, metric)
    if not tables or any(len(known) < 2 for known, _ in tables):
        return None
    places = {draw: n for n, draw in enumerate(dict.fromkeys(draw for known, _ in tables for draw in known))}
    count = tables[0][1].shape[1]
    means, residuals = np.zeros(count), np.zeros((len(places), count))
    for known, table in tables:
        mean = table.sum(0) / len(known)
        means += mean
        residuals[[places[draw] for draw in known]] += (table - mean) / math.sqrt(
            len(known) * (len(known) - 1)
        )
    spread, noise = (float(np.vdot(each, each)) / (count * (count - 1)) for each in (means, residuals))
    return _TestLuck(max(0.0, spread - noise), count - 1, noise)


def _bound(
    by_point: Mapping[bytes, _Weighted], draws: Mapping[bytes, list[Draw]], metric: str, items: int
) -> _TestLuck:
    """Bound the variance from the test items, as if no two rows erred on one item and all points did."""
    deviation = 0.0
    for point, rows in by_point.items():
        shares = np.array(
            [fmean(on_draws(row.column(point, metric), set(draws[point])).values()) for row, _ in rows]
        )
        weights = np.abs([weight for _, weight in rows])
        if len(rows) == 1:
            deviation += weights[0] * math.sqrt(shares[0] * (1 - shares[0]))
        else:
            deviation += math.sqrt(weights.sum() / 2 * min(weights @ shares, weights @ (1 - shares)))
    return _TestLuck(deviation**2 / items, max(1, items - 1))


def curve_terms(track: Track, row: Row, points: Sequence[bytes], sign: float = 1) -> list[Term]:
    """Return the terms of the area under the row's curve, or of the mean where the points form no curve."""
    sizes = track.sizes
    points = sorted(points, key=lambda point: sizes.get(point, 0))
    weights = area_weights([sizes[point] for point in points]) if sizes else [1 / len(points)] * len(points)
    return [Term(row, point, sign * weight) for point, weight in zip(points, weights, strict=True)]


def gap(track: Track, first: Row, second: Row, points: Sequence[bytes], metric: str) -> Measured | None:
    """Measure the first row's area less the second's."""
    return measure([*curve_terms(track, first, points), *curve_terms(track, second, points, -1)], metric)
