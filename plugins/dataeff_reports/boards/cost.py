"""What one repeat of a row costs: the method's own CPU time, and the encoding apart."""

from collections.abc import Iterable
from statistics import fmean

import attrs

from dataeff_core import Record
from dataeff_core.analysis import Row


@attrs.frozen
class Cost:
    """The seconds of one repeat, from an empty cache."""

    own: float = 0.0
    """For fitting and predicting, and for choosing labels."""
    encoding: float = 0.0
    on_gpu: bool = False
    """Whether some size ran on no CPU, so that the times are those on the clock."""
    is_upper_bound: bool = False
    """Whether some record has no CPU time, but only that on the clock, with all shared work as encoding."""

    @property
    def is_unsplit(self) -> bool:
        """Whether older records leave open which part of their shared work was the method's own."""
        return self.is_upper_bound and not self.on_gpu

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(
            own=self.own + other.own,
            encoding=self.encoding + other.encoding,
            on_gpu=self.on_gpu or other.on_gpu,
            is_upper_bound=self.is_upper_bound or other.is_upper_bound,
        )

    def sharing_features_with(self, other: "Cost") -> "Cost":
        """Return the cost of both, where they encode the same items."""
        return attrs.evolve(self + other, encoding=max(self.encoding, other.encoding))


def cost_of(row: Row, points: Iterable[bytes]) -> Cost:
    """Return the cost of these points. What they share, such as the pool's graph, counts once."""
    by_point = [_timed_trials(row, point) for point in points]
    fitting = [fmean([own_seconds(trial) for trial in trials]) for trials in by_point]
    encoding = [fmean([_encoding_seconds(trial) for trial in trials]) for trials in by_point]
    shared = [fmean([trial.get("shared_seconds", 0) for trial in trials]) for trials in by_point]
    other_shared = [max(0, whole - part) for whole, part in zip(shared, encoding, strict=True)]
    return Cost(
        own=sum(fitting) + max(other_shared, default=0),
        encoding=max(encoding, default=0),
        on_gpu=any(_had_gpu(trials[0]) for trials in by_point),
        is_upper_bound=any("cpu_seconds" not in trial for trials in by_point for trial in trials),
    )


def own_seconds(record: Record) -> float:
    """Return a trial's CPU time outside shared work, or its time on the clock if it has none."""
    return record["cpu_seconds"] if "cpu_seconds" in record else _unshared_seconds(record)


def elapsed_seconds(record: Record) -> float:
    """Return how long a trial kept its worker busy. Cached work counts only where it was really done."""
    return _unshared_seconds(record) + record.get("waited_seconds", 0)


def _unshared_seconds(record: Record) -> float:
    return max(0, record["seconds"] - record.get("shared_seconds", 0))


def _encoding_seconds(record: Record) -> float:
    if "encoding_seconds" in record or "cpu_seconds" in record:
        return record.get("encoding_seconds", 0)
    return record.get("shared_seconds", 0)  # older records do not split their shared work


def _timed_trials(row: Row, point: bytes) -> list[Record]:
    """Return a point's trials on a CPU, or else those on a GPU. A mean over both would fit neither."""
    trials = list(row.finished[point].values())
    return [trial for trial in trials if not _had_gpu(trial)] or trials


def _had_gpu(record: Record) -> bool:
    return record["provenance"].get("device") == "cuda"
