"""Sorts records into tracks, whose rows may be compared, and rows, one for each method."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from typing import Any, Literal

import attrs
import orjson

from dataeff_core.analysis import stats
from dataeff_core.contract.metrics import Metric
from dataeff_core.contract.samples import Array
from dataeff_core.store.naming import method_of, point_text, spec_of
from dataeff_core.store.reading import axis_unit, blocks_of, metric_of, mixes_versions, setting_of
from dataeff_core.store.record import DEFAULTS, METHOD_KINDS, Identity, Kind, Record, StoredSummary

NO_POOL = " [no pool]"
"""Ends the label of a borrowed row."""
Draw = tuple[int, int]
"""A seed and a repeat. Within a track and a point, it fixes the samples."""
Column = dict[Draw, float]


def key_of(value: object) -> bytes:
    return orjson.dumps(value, option=orjson.OPT_SORT_KEYS)


@attrs.define(eq=False)
class Row:
    """The trials of one method in one track."""

    label: str
    records: list[Record]
    league: str = ""
    """Rows of one table rank apart by this, such as "pre-trained"."""
    is_borrowed: bool = False
    """It stands beside rows with an unlabelled pool, and had none."""
    point_of: Callable[[Record], bytes] = lambda record: key_of(record["point"])
    """Gives the key of the point at which a trial stands."""
    _columns: dict[tuple[bytes, str], Column] = attrs.field(init=False, factory=dict)
    known_blocks: dict[tuple[bytes, str], dict[Draw, Array]] = attrs.field(init=False, factory=dict)
    finished: dict[bytes, dict[Draw, Record]] = attrs.field(init=False, factory=dict)
    failed: Counter[bytes] = attrs.field(init=False, factory=Counter)

    def __attrs_post_init__(self) -> None:
        for record in self.records:
            point = self.point_of(record)
            if record["status"] == "ok":
                self.finished.setdefault(point, {})[record["seed"], record["repeat"]] = record
            else:
                self.failed[point] += 1

    def column(self, point: bytes, metric: str) -> Column:
        if (point, metric) not in self._columns:
            records = self.finished.get(point, {}).items()
            self._columns[point, metric] = {
                d: r["metrics"][metric] for d, r in records if metric in r["metrics"]
            }
        return self._columns[point, metric]

    def blocks(self, point: bytes, metric: str) -> dict[Draw, Array]:
        if (point, metric) not in self.known_blocks:
            found = ((draw, blocks_of(record, metric)) for draw, record in self.finished[point].items())
            self.known_blocks[point, metric] = {draw: blocks for draw, blocks in found if len(blocks) > 1}
        return self.known_blocks[point, metric]

    def has_episodes(self, metric: str) -> bool:
        """Return whether the metric is kept by blocks of episodes, which are then its unit."""
        sampled = (record["sampling"] for record in self.records if "sampling" in record)
        return any("episodes" in sampling and metric in sampling["blocks"] for sampling in sampled)

    @property
    def title(self) -> str:
        return f"{self.label} ({self.league})" if self.league else self.label

    def mixes_sources(self) -> bool:
        return mixes_versions(self.records)


@attrs.define(eq=False)
class Track:
    """The rows that share their data, their protocol with its settings, and their pre-training."""

    title: str
    rows: list[Row]
    points: dict[bytes, dict[str, Any]]
    advantages: str = ""
    """What sets it apart from the other tracks of its data and protocol, such as "pre-trained"."""
    condition: str = ""
    """The condition whose values are its points, if it joins several tracks."""

    @property
    def sample(self) -> Record:
        return self.rows[0].records[0]

    @property
    def summary(self) -> StoredSummary:
        return self.sample["summary"]

    @property
    def dataset(self) -> str:
        return str(spec_of(self.sample, "dataset"))

    @property
    def point_keys(self) -> list[str]:
        return list(next(iter(self.points.values())))

    @property
    def sizes(self) -> dict[bytes, float]:
        """Each point's number of labels, if the points form a curve."""
        sizes = {key: point.get(self.summary["axis"] or "") for key, point in self.points.items()}
        usable = {key: size for key, size in sizes.items() if isinstance(size, int | float) and size > 0}
        return usable if len(set(usable.values())) == len(self.points) else {}

    @property
    def unit(self) -> str:
        """What a size counts."""
        return axis_unit(self.summary)

    def metric(self, name: str) -> Metric:
        return metric_of(self.summary, name)

    def random_twin(self, row: Row) -> Row | None:
        """Return the row with the same learner on random labels, if this row has a selector."""

        def method(of: Row) -> object:
            return [of.records[0]["identity"][kind] for kind in METHOD_KINDS if kind != "selector"]

        twins = (r for r in self.rows if "selector" not in r.records[0] and method(r) == method(row))
        return next(twins, None) if "selector" in row.records[0] else None

    def point_label(self, key: bytes) -> str:
        return "/".join(map(str, self.points[key].values()))

    def point_name(self, key: bytes) -> str:
        return point_text(self.points[key]) or "the only point"

    def metrics(self) -> set[str]:
        return {name for row in self.rows for record in row.records for name in record["metrics"]}

    def count(self, field: Literal["n_train", "n_validation", "n_test"]) -> str:
        """Return a count that the finished trials share, or its range."""
        counts = {r[field] for row in self.rows for r in row.records if r["status"] == "ok"} or {0}
        return f"{min(counts):,}" + (f"–{max(counts):,}" if len(counts) > 1 else "")


def tracks_of(records: Iterable[Record], *, split_pretraining: bool = True) -> list[Track]:
    """Sort records into tracks. Without the split, rows with an advantage stay as leagues of their own."""
    grouped: dict[bytes, dict[bytes, list[Record]]] = defaultdict(lambda: defaultdict(list))
    for record in records:
        i = record["identity"]
        key = key_of(
            [*setting_of(record), split_pretraining and _advantages(record), record["summary"]["axis"]]
        )
        grouped[key][key_of([i["learner"], i["regularizer"], i.get("selector")])].append(record)
    tracks = [_track(rows, split_pretraining) for _, rows in sorted(grouped.items())]
    units = {(track.title, track.unit) for track in tracks}
    for track in tracks:  # one protocol may count its sizes in two ways
        if any(title == track.title and unit != track.unit for title, unit in units):
            track.title += f" · by {track.unit}"
    titles = Counter(track.title for track in tracks)
    for track in tracks:
        if titles[track.title] > 1:
            identity = track.sample["identity"]
            track.title += (
                f" [data {identity['fingerprint'][:8]}, {_versions(identity, 'dataset', 'protocol')}]"
            )
    return sorted(tracks, key=lambda track: track.title)


def _track(grouped: dict[bytes, list[Record]], split_pretraining: bool) -> Track:
    rows = [Row(method_of(records[0]), records) for _, records in sorted(grouped.items())]
    labels = Counter(row.label for row in rows)
    for row in rows:
        if labels[row.label] > 1:
            identity = row.records[0]["identity"]
            kinds = [
                kind
                for kind in METHOD_KINDS
                if kind in identity and identity[kind]["name"] != DEFAULTS.get(kind)
            ]
            content = "".join(
                f", {digest}"
                for k in kinds
                for digest in re.findall(r"content:\w{8}", str(identity[k]["params"]))
            )
            row.label += f" [{_versions(identity, *kinds)}{content}]"
    sample = rows[0].records[0]
    title = f"{spec_of(sample, 'dataset')} · {spec_of(sample, 'protocol')}"
    advantages = " · ".join(_advantages(sample)) if split_pretraining else ""
    if not split_pretraining:
        for row in rows:
            row.league = league_of(row.records[0])
    points = {key_of(record["point"]): record["point"] for row in rows for record in row.records}
    points = dict(sorted(points.items(), key=lambda item: _order(item[1])))
    return Track(f"{title} · {advantages}" if advantages else title, rows, points, advantages)


def league_of(record: Record) -> str:
    """Return the advantages of the trial's learner. Rows are ranked only against those with the same."""
    return ", ".join(text.partition(":")[0] for text in _advantages(record))


def _advantages(record: Record) -> list[str]:
    pretrained = record["pretrained"]
    found = ["pre-trained" + ("" if pretrained is True else f": {pretrained}")] if pretrained else []
    found += ["class names"] * record.get("uses_class_names", False)
    return found + ["transductive"] * record.get("transductive", False)


def _versions(identity: Identity, *kinds: Kind) -> str:
    entries = (identity[kind] for kind in kinds)
    return ", ".join(f"{e['package']} r{e['revision']} {e.get('source', '')[:8]}".strip() for e in entries)


def _order(point: dict[str, Any]) -> list[tuple[float, str]]:
    return [(value, "") if isinstance(value, int | float) else (0, str(value)) for value in point.values()]


def common_draws(columns: Iterable[Column]) -> set[Draw]:
    draws = [set(column) for column in columns]
    return set.intersection(*draws) if draws else set()


def on_draws(column: Column, draws: set[Draw]) -> Column:
    return {draw: value for draw, value in column.items() if draw in draws}


def differences(first: Column, second: Column) -> Column:
    return {draw: value - second[draw] for draw, value in first.items() if draw in second}


def accuracy_metric(track: Track, metric: str) -> str | None:
    """Return the metric in which a target accuracy is read."""
    name = metric.replace("error", "accuracy")
    return name if name.endswith("accuracy") and name in track.metrics() else None


def curve_of(track: Track, row: Row) -> tuple[list[float], list[float], list[float]]:
    """Return the sizes with two or more repeats, their mean accuracies and their standard errors."""
    metric = accuracy_metric(track, track.summary["metric"]) or ""
    columns = sorted((size, row.column(point, metric)) for point, size in track.sizes.items())
    means = {
        size: stats.estimate_mean(column, track.summary["trim"])
        for size, column in columns
        if len(column) > 1
    }
    # The interval's margin, not the bare standard error: with few repeats the spread itself is uncertain.
    return list(means), [m.mean for m in means.values()], [(m.margin or 0) / 1.96 for m in means.values()]
