"""The uncertainty of a score, or of a difference of scores: from the draws and from the test items."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import Any

import attrs
import numpy as np

from dataeff_core.analysis.stats import ALPHA, Estimate, Share, satterthwaite_freedom, weighted_estimate
from dataeff_core.analysis.tracks import Draw, Row
from dataeff_core.contract.samples import Array
from dataeff_core.store.reading import metric_of, sampling_of
from dataeff_core.store.record import Sampling

LEAST_REPEATS = 3
_MOST_OVERLAP = 0.4
"""Beyond this share of the pool, further folds add no false winners. Simulations set it."""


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
    def tested(self) -> Estimate | None:
        """The estimate on which a verdict rests."""
        return self.on_new_data

    @property
    def p_value(self) -> float | None:
        """The p-value of the test that the true value is 0. None where it cannot be tested."""
        tested = self.tested
        return tested.p_value if tested and tested.is_testable and tested.n >= LEAST_REPEATS else None

    @property
    def is_real(self) -> bool:
        """Whether it differs from 0. This is the one test behind every verdict."""
        return self.p_value is not None and self.p_value < ALPHA

    def as_dict(self) -> dict[str, Any]:
        return {
            "difference": self.on_this_test_set.as_dict(),
            "difference_on_new_data": self.on_new_data and self.on_new_data.as_dict(),
            "p_value": self.p_value,
        }


@attrs.frozen
class _TermsAtPoint:
    """The terms at one point, with the draws that their rows share, and each row's values on those."""

    terms: list[Term]
    draws: list[Draw]
    columns: list[dict[Draw, float]]


@attrs.define
class _TestVariance:
    """The variance that comes from the choice of the test items."""

    variance: float
    freedom: float
    least_of_draws: float = 0.0
    """What the scatter within blocks alone gives the draws. A few repeats may show less by chance."""


def paired_draws(rows: Sequence[Row], point: bytes, metric: str) -> list[Draw]:
    """Return the draws that gave all these rows the same samples, or the same pool to select from."""
    draws = sorted(set.intersection(*(set(row.column(point, metric)) for row in rows)))
    if len(rows) < 2 or not draws or any("selector" in row.records[0] for row in rows):
        return draws
    return [draw for draw in draws if len({row.finished[point][draw]["draw"] for row in rows}) == 1]


def measure(terms: Iterable[Term], metric: str) -> Measured | None:
    """Measure the sum of the terms, on the draws that the rows at each point share. None without any."""
    points = _by_point(terms, metric)
    if not points or not all(point.draws for point in points):
        return None
    columns = [column for point in points for column in point.columns]
    weights = [term.weight for point in points for term in point.terms]
    trials = [term.row.finished[term.point][point.draws[-1]] for point in points for term in point.terms]
    samplings = list(map(sampling_of, trials))
    summary = trials[-1]["summary"]

    here = weighted_estimate(columns, weights, summary["trim"])
    is_share = metric_of(summary, metric).is_share(value for column in columns for value in column.values())
    if is_share:
        bounds = sum(min(weight, 0) for weight in weights), sum(max(weight, 0) for weight in weights)
        here = Estimate(here.mean, here.standard_error, n=here.n, freedom=here.freedom, bounds=bounds)
    tables = _block_tables(points, metric)
    episodes = min(sampling.get("episodes", 0) for sampling in samplings)
    if episodes and tables:
        by_episodes = _by_episodes(here, tables, episodes)
        return Measured(by_episodes, by_episodes)

    items = max(1, min(sampling["items"] for sampling in samplings))
    if metric.startswith("validation_"):
        items = max(1, trials[-1]["n_validation"])
    of_test = _variance_from_blocks(tables) or (_variance_bound(points, items) if is_share else None)
    if of_test is None or here.standard_error is None:
        return Measured(here, None)
    if is_share:  # it moves in steps of one item, so no spread among the blocks does not make it exact
        one_item = max(map(abs, weights)) / items
        of_test.variance = max(of_test.variance, one_item**2)
    new = _on_new_data(here, of_test, samplings).no_narrower_than(here)
    if is_share and min(weights) > 0:
        new = Share(**attrs.asdict(new, recurse=False), items=items, least_margin=here.margin or 0)
    return Measured(here, new)


def _by_point(terms: Iterable[Term], metric: str) -> list[_TermsAtPoint]:
    grouped = defaultdict(list)
    for term in terms:
        grouped[term.point].append(term)
    found = []
    for point, its_terms in grouped.items():
        rows = [term.row for term in its_terms]
        draws = paired_draws(rows, point, metric)
        columns = [{draw: row.finished[point][draw]["metrics"][metric] for draw in draws} for row in rows]
        found.append(_TermsAtPoint(its_terms, draws, columns))
    return found


def _on_new_data(here: Estimate, test: _TestVariance, samplings: Sequence[Sampling]) -> Estimate:
    """Add the variances of the draws, the test items and the finite pool (Nadeau and Bengio, 2003)."""
    share = fmean([sampling["share"] for sampling in samplings])
    of_draws = max((here.standard_error or 0) ** 2, test.least_of_draws)
    of_pool = of_draws * here.n * share
    of_test = test.variance
    overlap = 0.0
    if any(sampling.get("crossed") for sampling in samplings):  # a lucky item is lucky on both sides
        # A repeat is the mean over its folds, and each of them has trained on a share of the pool.
        folds = max(sampling.get("folds", 1) for sampling in samplings)
        trained_on = max(share, min(folds * share, _MOST_OVERLAP))
        overlap = 2 * math.sqrt(of_test * of_draws * here.n * trained_on)
        of_test *= 1 + share
    freedom = satterthwaite_freedom([of_draws + of_pool, of_test], [here.freedom, test.freedom])
    error = math.sqrt(of_draws + of_pool + of_test + overlap)
    return Estimate(here.mean, error, n=here.n, freedom=freedom, bounds=here.bounds)


def _block_tables(points: Sequence[_TermsAtPoint], metric: str) -> list[tuple[list[Draw], Array]]:
    """Return for each point its draws, and the terms' sum by draw and block. Empty if a point has none."""
    tables = []
    block_counts: set[int] = set()
    for point in points:
        by_term = [term.row.blocks(term.point, metric) for term in point.terms]
        draws = [draw for draw in point.draws if all(draw in blocks for blocks in by_term)]
        block_counts.update(len(blocks[draw]) for blocks in by_term for draw in draws)
        if not draws or len(block_counts) > 1:
            return []
        values = np.array([[blocks[draw] for blocks in by_term] for draw in draws])
        tables.append((draws, np.array([term.weight for term in point.terms]) @ values))
    return tables


def _by_episodes(here: Estimate, tables: Sequence[tuple[list[Draw], Array]], episodes: int) -> Estimate:
    """Take the error from the blocks of whole episodes, which are independent within and across repeats."""
    n_blocks = tables[0][1].shape[1]
    by_draw: dict[Draw, Any] = defaultdict(float)
    for draws, table in tables:
        for draw, deviations in zip(draws, table / len(draws), strict=True):
            by_draw[draw] += deviations
    variance = float(np.square(list(by_draw.values())).sum()) / (n_blocks * (n_blocks - 1))
    error = max(math.sqrt(variance), 1e-9)  # rows with the same answers are tied, not untested
    return attrs.evolve(here, standard_error=error, n=here.n * episodes, freedom=here.n * (n_blocks - 1))


def _variance_from_blocks(tables: Sequence[tuple[list[Draw], Array]]) -> _TestVariance | None:
    """Estimate the variance from the test items, by the table of repeats and blocks."""
    if not tables or any(len(draws) < 2 for draws, _ in tables):
        return None
    n_blocks = tables[0][1].shape[1]
    all_draws = dict.fromkeys(draw for draws, _ in tables for draw in draws)
    places = {draw: place for place, draw in enumerate(all_draws)}
    means = np.zeros(n_blocks)
    residuals = np.zeros((len(places), n_blocks))
    for draws, table in tables:
        n_draws = len(draws)
        mean = table.sum(0) / n_draws
        means += mean
        residuals[[places[draw] for draw in draws]] += (table - mean) / math.sqrt(n_draws * (n_draws - 1))
    spread = float(means @ means) / (n_blocks * (n_blocks - 1))
    noise = float(np.vdot(residuals, residuals)) / (n_blocks * (n_blocks - 1))
    return _TestVariance(max(0.0, spread - noise), freedom=n_blocks - 1, least_of_draws=noise)


def _variance_bound(points: Sequence[_TermsAtPoint], items: int) -> _TestVariance:
    """Bound the variance from the test items, as if no two rows erred on one item and all points did."""
    deviation = 0.0
    for point in points:
        shares = np.array([fmean(column.values()) for column in point.columns])
        weights = np.abs([term.weight for term in point.terms])
        if len(weights) == 1:
            deviation += weights[0] * math.sqrt(shares[0] * (1 - shares[0]))
        else:
            deviation += math.sqrt(weights.sum() / 2 * min(weights @ shares, weights @ (1 - shares)))
    return _TestVariance(deviation**2 / items, freedom=max(1, items - 1))
