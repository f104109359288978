"""Builds the ranked boards of some records."""

import itertools
import math
from collections.abc import Callable, Iterable, Sequence
from statistics import fmean

from dataeff_core import InputError, Record
from dataeff_core.analysis import Row, Track, tracks_of
from dataeff_core.base import unknown
from dataeff_core.store import is_dev, setting_of
from dataeff_reports.boards.conditions import tracks_along
from dataeff_reports.boards.curves import labels_needed, mean_curve
from dataeff_reports.boards.methods import head_method
from dataeff_reports.boards.notes import NO_DISCLOSURES, Disclosures, Note
from dataeff_reports.boards.pools import with_rows_of_no_pool
from dataeff_reports.boards.ranking import EPSILON, TARGET, Board, rank
from dataeff_reports.boards.sweeps import has_validation, with_sweeps_folded

DEV_NOTE = Note(
    "These scores are on a held-out third of each pool. They serve for tuning, and are no results."
)
_LEAST_BALANCE_GAP = 0.01


def as_share(target: float) -> float:
    """Return a target score as a fraction, whether it was given as one or as a percentage."""
    if not 0 < target <= 100:
        raise InputError(f"--target must be a score such as 0.95 or 95, not {target:g}.")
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
    known = {record["id"]: record for record in itertools.chain(others, records)}
    tracks = tracks_of(records, split_pretraining=not together)
    tracks = with_rows_of_no_pool(tracks, known.values(), split_pretraining=not together)
    return with_sweeps_folded(tracks, select)


def build_boards(
    records: Iterable[Record],
    *,
    metric: str | None = None,
    target: float = TARGET,
    select: str | None = None,
    has_given_points: Callable[[Record], bool] = lambda _: False,
    together: bool = False,
    epsilon: float = EPSILON,
    others: Iterable[Record] = (),
    axis: str | None = None,
    disclosures: Disclosures = NO_DISCLOSURES,
) -> list[Board]:
    """Rank each track of the records. With an `axis`, the tracks are first joined along that condition."""
    tracks = tracks_to_show(records, select=select, together=together, others=others)
    if axis:
        tracks = tracks_along(axis, tracks)
    if metric and not any(metric in track.metrics() for track in tracks):
        raise unknown("metric", metric, (name for track in tracks for name in track.metrics()))
    if not 0 <= epsilon < math.inf:
        raise InputError(f"--epsilon must be a log loss of 0 or more, not {epsilon:g}.")
    boards = []
    for track in tracks:
        all_points = has_given_points(track.sample) and not axis
        for name in _metrics_to_show(track, metric):
            board = rank(track, name, target=as_share(target), all_points=all_points, epsilon=epsilon)
            board.notes += _notes(board, select)
            for standing in board.standings:
                standing.disclosures = disclosures.about(standing.row.records[:1])
            _match_no_labels(board, tracks)
            boards.append(board)
    return boards


def _notes(board: Board, select: str | None) -> list[Note]:
    notes = [DEV_NOTE] if is_dev(board.track.sample) else []
    if select and has_validation(board.track):
        notes.append(Note("A grid is one row: for each draw, its setting of best validation score."))
    elif select:
        notes.append(
            Note("This track has no validation set, so its settings are not folded.", is_warning=True)
        )
    return notes


def _match_no_labels(board: Board, tracks: Sequence[Track]) -> None:
    """Find how many labels the probe needs to match each score with no labels. It may be on another board."""
    zero = board.track.zero_point
    if zero is None or not board.higher_is_better:
        return
    probes = [
        (track, row)
        for track in tracks
        if setting_of(track.sample) == setting_of(board.track.sample)
        for row in track.rows
        if head_method(row.records[0]) == track.target.probe and not row.records[0].get("uses_class_names")
    ]
    if not probes:
        return

    def remoteness(probe: Row) -> tuple[bool, int]:
        has_other_model = probe.records[0]["pretrained"] != board.track.sample["pretrained"]
        return has_other_model, len(probe.label)

    track, probe = min(probes, key=lambda pair: remoteness(pair[1]))
    curve = mean_curve(track, probe, board.metric)
    board.baseline = f"{track.target.probe} on {probe.label}"
    for standing in board.standings:
        if curve and zero in standing.cells:
            standing.baseline_needs = labels_needed(curve, standing.cells[zero].estimate.mean)


def _metrics_to_show(track: Track, metric: str | None) -> list[str]:
    present = track.metrics()
    if metric:
        return [metric] if metric in present else []
    also = [name for name in track.summary["also"] if name in present]
    if "balanced_accuracy" in also and _are_classes_even(track):
        also.remove("balanced_accuracy")
    return [track.summary["metric"], *also]


def _are_classes_even(track: Track) -> bool:
    """Return whether balanced accuracy is so close to accuracy that it would tell nothing new."""
    gaps = [
        abs(record["metrics"]["balanced_accuracy"] - record["metrics"]["accuracy"])
        for row in track.rows
        for record in row.records
        if record["metrics"].keys() >= {"accuracy", "balanced_accuracy"}
    ]
    return bool(gaps) and fmean(gaps) <= _LEAST_BALANCE_GAP
