"""A row's measures besides its scores: its time, its gain over random labels and its description length."""

from collections.abc import Iterable
from statistics import fmean

from dataeff_core import Record
from dataeff_core.analysis import (
    DescriptionLength,
    Needed,
    Row,
    Track,
    description_length,
    estimate_mean,
    labels_ratios,
    typical_ratio,
)
from dataeff_core.store import sampling_of


def mean_curve(track: Track, row: Row, metric: str) -> dict[float, float]:
    columns = sorted(
        ((size, row.column(point, metric)) for point, size in track.sizes.items()), key=lambda c: c[0]
    )
    return {size: estimate_mean(column, track.summary["trim"]).mean for size, column in columns if column}


def _had_gpu(record: Record) -> bool:
    return record["provenance"].get("device") == "cuda"


def _timed_trials(row: Row, points: Iterable[bytes]) -> list[list[Record]]:
    """Return each point's trials on a CPU, or else those on a GPU. A mean over both would fit neither."""
    trials = (list(row.finished[point].values()) for point in points)
    return [[record for record in records if not _had_gpu(record)] or records for records in trials]


def is_timed_on_gpu(row: Row, points: Iterable[bytes]) -> bool:
    return any(_had_gpu(records[0]) for records in _timed_trials(row, points))


def seconds_of(row: Row, points: Iterable[bytes]) -> float:
    """Time one repeat from an empty cache. What its points share, such as encoding, counts once."""
    trials = _timed_trials(row, points)
    shared = [fmean(record.get("shared_seconds", 0) for record in records) for records in trials]
    total = sum(fmean(record["seconds"] for record in records) for records in trials)
    return max(0, total - sum(shared) + max(shared, default=0))


def against_random(track: Track, row: Row, metric: str) -> Needed | None:
    """Return how many times its selector's labels the row's learner needs if they are chosen at random."""
    if not (twin := track.random_twin(row)):
        return None
    ours, theirs = mean_curve(track, row, metric), mean_curve(track, twin, metric)
    if not (sizes := sorted(ours.keys() & theirs.keys())):
        return None
    sign = 1 if track.metric(metric).higher_is_better else -1
    return typical_ratio(labels_ratios(sizes, *([sign * c[size] for size in sizes] for c in (ours, theirs))))


def description_length_of(track: Track, row: Row, epsilon: float) -> DescriptionLength | None:
    """Return the description length, if the row has every size. Shorter curves would not be comparable."""
    points = sorted(track.sizes, key=track.sizes.__getitem__)
    columns = [row.column(point, "log_loss") for point in points]
    if not points or not all(columns):
        return None
    samples = [row.finished[point][next(iter(column))] for point, column in zip(points, columns, strict=True)]
    if not (n_classes := sampling_of(samples[0])["classes"]):
        return None
    losses = [fmean(column.values()) for column in columns]
    return description_length([sample["n_train"] for sample in samples], losses, n_classes, epsilon)
