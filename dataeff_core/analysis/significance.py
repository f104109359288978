"""Tests which rows can be told from the best, on new data."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Literal

from dataeff_core.analysis import stats
from dataeff_core.analysis.stats import Estimate
from dataeff_core.analysis.tracks import Draw, Row, Track
from dataeff_core.analysis.uncertainty import LEAST_REPEATS, curve_terms, gap, measure

Verdict = Literal["best", "tied", "behind", "noisy", "untested"]
"""`tied` cannot be told from the best. `noisy` cannot either, but only because its repeats scatter."""
_FAR, _WIDE = 0.05, 0.25


def merits(
    track: Track, scores: Mapping[Row, Estimate], points: Sequence[bytes], metric: str
) -> dict[Row, float]:
    """Higher is better: each score, less the luck of its draws as the rows with the most repeats show it."""
    found = {row: score.mean for row, score in scores.items()}
    for term in curve_terms(track, track.rows[0], points):
        columns = {row: row.column(term.point, metric) for row in scores}
        most = max(map(len, columns.values()), default=0)
        anchors = [(column, fmean(column.values())) for column in columns.values() if len(column) == most]
        luck: dict[Draw, list[float]] = defaultdict(list)
        for column, mean in anchors:
            for draw, value in column.items():
                luck[draw].append(value - mean)
        for row, column in columns.items():
            found[row] -= term.weight * fmean(fmean(luck.get(draw, [0])) for draw in column)
    sign = 1 if track.metric(metric).higher_is_better else -1
    return {row: round(sign * merit, 12) for row, merit in found.items()}


def level_among(rows: int) -> float:
    """Of a test against the best. Any row might have led, so every pair counts as a test."""
    return stats.ALPHA / max(1, math.comb(rows, 2))


def verdicts(
    track: Track, scores: Mapping[Row, Estimate], points: Sequence[bytes], metric: str
) -> dict[Row, Verdict]:
    """Rows with too few repeats take no part, so that they cost the others nothing."""
    found: dict[Row, Verdict] = dict.fromkeys(scores, "untested")
    entrants = {row: score for row, score in scores.items() if score.n >= LEAST_REPEATS}
    if len(scores) == 1 or not entrants:
        return dict.fromkeys(scores, "best") if len(scores) == 1 else found
    merit = merits(track, entrants, points, metric)
    leader, sign = max(entrants, key=merit.__getitem__), 1 if track.metric(metric).higher_is_better else -1
    level = level_among(len(entrants))
    own = measure(curve_terms(track, leader, points), metric)
    top = (own and own.on_new_data) or scores[leader]
    for row in (row for row in entrants if row is not leader):
        lead = gap(track, leader, row, points, metric)
        if lead and lead.p_value is not None:
            is_behind = lead.p_value < level and sign * lead.on_this_test_set.mean > 0
            found[row] = "behind" if is_behind else "noisy" if _is_noisy(scores[row], top) else "tied"
            found[leader] = "noisy" if _is_noisy(scores[leader], scores[leader]) else "best"
    return found


def _is_noisy(score: Estimate, leader: Estimate) -> bool:
    """Its interval says little; or it lies so far below that only its own scatter can hide the gap."""
    scale = 1 if math.isfinite(score.bounds[1]) else abs(leader.mean)
    is_far_below = abs(score.mean - leader.mean) > max(_FAR * scale, 3 * (leader.margin or 0))
    return is_far_below or (score.margin or 0) > _WIDE * scale
