"""Sets side by side what each approach gives on one test set, for one number of labels."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import attrs

from dataeff_core import Record
from dataeff_core.analysis import Estimate, Row, Track, estimate_mean
from dataeff_core.store import sampling_of
from dataeff_reports.boards.conditions import conditions_of

APPROACHES = ("no pre-training", "pre-training", "the pool", "choosing labels")
_PER_CLASS = "labels per class"


@attrs.frozen
class Option:
    """What one method scores. `at_random` is the score of a selector's learner on random labels."""

    track: Track
    row: Row
    score: Estimate
    at_random: Estimate | None


@attrs.frozen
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
        sample = next((r for row in track.rows for r in row.records if r["status"] == "ok"), None)
        is_curve = (
            track.sizes and track.summary["shared_test"] and track.summary["metric"].endswith("accuracy")
        )
        if sample and is_curve and not sample["n_validation"] and not conditions_of(sample):
            by_test_set[track.dataset, sample["identity"]["fingerprint"], sample["n_test"]].append(track)
    return [
        budget for (name, _, n_test), alike in by_test_set.items() for budget in _budgets(name, n_test, alike)
    ]


def _budgets(dataset: str, n_test: int, tracks: Sequence[Track]) -> list[Budget]:
    metrics = set.intersection(*(track.metrics() for track in tracks))
    metric = "balanced_accuracy" if "balanced_accuracy" in metrics else "accuracy"
    found: dict[int, dict[str, dict[str, Option]]] = defaultdict(lambda: {name: {} for name in APPROACHES})
    per_class: dict[int, int] = {}
    # A method that ran under several protocols counts once: with equal classes, if it ran so.
    for track in sorted(tracks, key=lambda track: (track.unit != _PER_CLASS, len(track.title))):
        for point, size in track.sizes.items():
            scores = {
                row: estimate_mean(column, track.summary["trim"])
                for row in track.rows
                if not row.is_borrowed and not row.failed[point] and (column := row.column(point, metric))
            }
            for row, score in scores.items():
                sample = next(iter(row.finished[point].values()))
                labels, classes = sample["n_train"], sampling_of(sample)["classes"]
                if track.unit == _PER_CLASS:
                    per_class.setdefault(labels, int(size))
                elif classes and labels % classes == 0:
                    per_class.setdefault(labels, labels // classes)
                twin = track.random_twin(row)
                option = Option(track, row, score, scores.get(twin) if twin else None)
                found[labels][_approach(sample)].setdefault(row.title, option)
    return [
        Budget(dataset, n_test, metric, labels, per_class.get(labels), _best_first(found[labels]))
        for labels in sorted(found)
    ]


def _approach(record: Record) -> str:
    if "selector" in record:
        return "choosing labels"
    if record.get("uses_unlabelled") and record.get("n_unlabelled"):
        return "the pool"
    return "pre-training" if record["pretrained"] else "no pre-training"


def _best_first(options: dict[str, dict[str, Option]]) -> dict[str, list[Option]]:
    return {name: sorted(each.values(), key=lambda o: -o.score.mean) for name, each in options.items()}
