"""Sets side by side what each approach gives on one test set, for one number of labels."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import attrs

from dataeff_core import Record
from dataeff_core.analysis import Estimate, Row, Track, estimate_mean
from dataeff_core.store import sampling_of
from dataeff_reports.boards.conditions import conditions_of
from dataeff_reports.boards.ranking import random_twin

APPROACHES = ("no pre-training", "pre-training", "the pool", "choosing labels")
_PER_CLASS = "labels per class"


@attrs.frozen(kw_only=True)
class Option:
    """What one method scores. `at_random` is the score of a selector's learner on random labels."""

    track: Track
    row: Row
    trial: Record
    score: Estimate
    at_random: Estimate | None


@attrs.frozen(kw_only=True)
class Budget:
    """The options of each approach, best first. `per_class` is None unless the labels divide evenly."""

    dataset: str
    n_test: int
    metric: str
    labels: int
    per_class: int | None
    options: dict[str, list[Option]]


def budgets_of(tracks: Iterable[Track]) -> list[Budget]:
    """Take the curves on clean data that have a shared test set and no validation labels."""
    by_test_set: dict[tuple[str, str, int], list[Track]] = defaultdict(list)
    for track in tracks:
        finished = (record for row in track.rows for record in row.records if record["status"] == "ok")
        trial = next(finished, None)
        is_curve = (
            track.sizes and track.summary["shared_test"] and track.summary["metric"].endswith("accuracy")
        )
        if trial and is_curve and not trial["n_validation"] and not conditions_of(trial):
            by_test_set[track.dataset, trial["identity"]["fingerprint"], trial["n_test"]].append(track)
    return [
        budget
        for (dataset, _, n_test), its_tracks in by_test_set.items()
        for budget in _budgets(dataset, n_test, its_tracks)
    ]


def _budgets(dataset: str, n_test: int, tracks: Sequence[Track]) -> Iterator[Budget]:
    is_balanced = all("balanced_accuracy" in track.metrics() for track in tracks)
    metric = "balanced_accuracy" if is_balanced else "accuracy"
    by_labels: dict[int, dict[tuple[str, str], Option]] = defaultdict(dict)
    per_class: dict[int, int] = {}
    # A method that ran under several protocols counts once: with equal classes, if it ran so.
    for track in sorted(tracks, key=lambda track: (track.unit != _PER_CLASS, len(track.title))):
        for point in track.points:
            for option in _options(track, point, metric):
                labels = option.trial["n_train"]
                n_classes = sampling_of(option.trial)["classes"]
                if track.unit == _PER_CLASS:
                    per_class.setdefault(labels, int(track.sizes.get(point, 0)))
                elif n_classes and labels % n_classes == 0:
                    per_class.setdefault(labels, labels // n_classes)
                by_labels[labels].setdefault((_approach(option.trial), option.row.title), option)
    for labels in sorted(by_labels):
        best_first = sorted(by_labels[labels].values(), key=lambda option: -option.score.mean)
        yield Budget(
            dataset=dataset,
            n_test=n_test,
            metric=metric,
            labels=labels,
            per_class=per_class.get(labels),
            options={name: [o for o in best_first if _approach(o.trial) == name] for name in APPROACHES},
        )


def _options(track: Track, point: bytes, metric: str) -> Iterator[Option]:
    rows = [row for row in track.rows if not (row.is_borrowed or row.failed[point] or row.mixes_sources())]
    columns = {row: row.column(point, metric) for row in rows}
    scores = {row: estimate_mean(column, track.summary["trim"]) for row, column in columns.items() if column}
    for row, score in scores.items():
        twin = random_twin(track, row)
        trial = next(iter(row.finished[point].values()))
        yield Option(
            track=track, row=row, trial=trial, score=score, at_random=scores.get(twin) if twin else None
        )


def _approach(record: Record) -> str:
    if "selector" in record:
        return "choosing labels"
    if record.get("uses_unlabelled") and record.get("n_unlabelled"):
        return "the pool"
    return "pre-training" if record["pretrained"] else "no pre-training"
