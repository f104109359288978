"""Builds the ranked boards of some records."""

import itertools
import math
from collections.abc import Callable, Iterable
from statistics import fmean

from dataeff_core import InputError, Record
from dataeff_core.analysis import Track, tracks_of
from dataeff_core.base import unknown
from dataeff_reports.boards.conditions import tracks_along
from dataeff_reports.boards.pools import with_rows_of_no_pool
from dataeff_reports.boards.ranking import EPSILON, Board, rank
from dataeff_reports.boards.sweeps import has_validation, selected

_WORTH_A_TABLE = 0.01


def as_share(target: float) -> float:
    """Return a target accuracy as a fraction, whether it was given as one or as a percentage."""
    if not 0 < target <= 100:
        raise InputError(f"--target must be an accuracy such as 0.95 or 95, not {target:g}.")
    return target / 100 if target > 1 else target


def tracks_to_show(
    records: Iterable[Record],
    *,
    select: str | None = None,
    together: bool = False,
    others: Iterable[Record] = (),
) -> list[Track]:
    """Sort records into tracks. A track with a pool also gets the rows without one, from `others` too."""
    records = list(records)
    tracks = tracks_of(records, split_pretraining=not together)
    known = {record["id"]: record for record in itertools.chain(others, records)}
    return selected(with_rows_of_no_pool(tracks, known.values(), split=not together), select)


def build_boards(
    records: Iterable[Record],
    *,
    metric: str | None = None,
    target: float = 0.9,
    select: str | None = None,
    has_given_points: Callable[[Record], bool] = lambda _: False,
    together: bool = False,
    epsilon: float = EPSILON,
    others: Iterable[Record] = (),
    axis: str | None = None,
) -> list[Board]:
    """Rank each track of the records. With an `axis`, the tracks are first joined along that condition."""
    tracks = tracks_to_show(records, select=select, together=together, others=others)
    tracks = tracks_along(axis, tracks) if axis else tracks
    if metric and not any(metric in track.metrics() for track in tracks):
        raise unknown("metric", metric, (name for track in tracks for name in track.metrics()))
    if not 0 <= epsilon < math.inf:
        raise InputError(f"--epsilon must be a log loss of 0 or more, not {epsilon:g}.")
    boards = []
    for track in tracks:
        gap, all_points = _small_balance_gap(track), has_given_points(track.sample) and not axis
        for name in _metrics_to_show(track, metric, balance_is_noted=gap is not None):
            board = rank(track, name, target=as_share(target), all_points=all_points, epsilon=epsilon)
            if select and has_validation(track):
                board.notes.append(
                    "A grid is one row: for each draw, its setting of best validation accuracy."
                )
            elif select:
                board.notes.append("This track has no validation set, so its settings are not folded.")
            if board.is_headline and gap is not None:
                board.notes.append(
                    f"Test classes are unequal: balanced accuracy differs by {100 * gap:.1f} points "
                    "on average (--metric balanced_accuracy)."
                )
            boards.append(board)
    return boards


def _metrics_to_show(track: Track, metric: str | None, *, balance_is_noted: bool) -> list[str]:
    present = track.metrics()
    if metric:
        return [metric] if metric in present else []
    also = [name for name in track.summary["also"] if name in present]
    if "balanced_accuracy" in also and balance_is_noted:
        also.remove("balanced_accuracy")
    return [track.summary["metric"], *also]


def _small_balance_gap(track: Track) -> float | None:
    """Return how far balanced accuracy is from accuracy, if that is worth a note but not a table."""
    gaps = [
        abs(m["balanced_accuracy"] - m["accuracy"])
        for row in track.rows
        for record in row.records
        if (m := record["metrics"]).keys() >= {"accuracy", "balanced_accuracy"}
    ]
    is_small = gaps and track.summary["metric"] != "balanced_accuracy" and fmean(gaps) <= _WORTH_A_TABLE
    return fmean(gaps) if is_small else None
