"""Sorts records into tracks, whose rows may be compared, and rows, one for each method."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any

import attrs
import orjson

from dataeff_core.contract.metrics import FRACTION, RATIO, Metric
from dataeff_core.contract.samples import Array
from dataeff_core.contract.targets import CLASS, Target, target_named
from dataeff_core.store.naming import method_of, point_text, spec_of
from dataeff_core.store.reading import axis_unit, blocks_of, metric_of, mixes_versions, setting_of
from dataeff_core.store.record import DEFAULTS, METHOD_KINDS, Identity, Kind, Record, StoredSummary

Draw = tuple[int, int]
"""A seed and a repeat. Within a track and a point, it fixes the samples."""


def key_of(value: object) -> bytes:
    """Return a JSON value, such as a point, as a key for a dict."""
    return orjson.dumps(value, option=orjson.OPT_SORT_KEYS)


@attrs.define(eq=False, slots=False)
class Row:
    """The trials of one method in one track."""

    label: str
    records: list[Record]
    league: str = ""
    """Its advantages, such as "pre-trained". It is ranked only against rows that have the same."""
    is_borrowed: bool = False
    """Whether it had no unlabelled pool, and stands beside rows that had one."""
    point_of: Callable[[Record], bytes] = lambda record: key_of(record["point"])
    """Gives the key of the point at which a trial stands."""
    _columns: dict[tuple[bytes, str], dict[Draw, float]] = attrs.field(init=False, factory=dict)
    _blocks: dict[tuple[bytes, str], dict[Draw, Array]] = attrs.field(init=False, factory=dict)

    @cached_property
    def finished(self) -> dict[bytes, dict[Draw, Record]]:
        """The finished trials, by point and draw."""
        found: dict[bytes, dict[Draw, Record]] = {}
        for record in self.records:
            if record["status"] == "ok":
                found.setdefault(self.point_of(record), {})[record["seed"], record["repeat"]] = record
        return found

    @cached_property
    def failed(self) -> Counter[bytes]:
        """The number of failed trials at each point."""
        return Counter(self.point_of(record) for record in self.records if record["status"] != "ok")

    def column(self, point: bytes, metric: str) -> dict[Draw, float]:
        """Return the metric's value for each draw."""
        if (point, metric) not in self._columns:
            metrics = {draw: record["metrics"] for draw, record in self.finished.get(point, {}).items()}
            self._columns[point, metric] = {draw: m[metric] for draw, m in metrics.items() if metric in m}
        return self._columns[point, metric]

    def blocks(self, point: bytes, metric: str) -> dict[Draw, Array]:
        """Return the metric's deviation in each block of test items, for the draws that have them."""
        if (point, metric) not in self._blocks:
            found = {draw: blocks_of(record, metric) for draw, record in self.finished[point].items()}
            self._blocks[point, metric] = {draw: blocks for draw, blocks in found.items() if len(blocks) > 1}
        return self._blocks[point, metric]

    def has_episodes(self, metric: str) -> bool:
        """Return whether the metric is kept by blocks of episodes, which are then its unit."""
        samplings = (record["sampling"] for record in self.records if "sampling" in record)
        return any("episodes" in sampling and metric in sampling["blocks"] for sampling in samplings)

    @property
    def title(self) -> str:
        return f"{self.label} ({self.league})" if self.league else self.label

    def mixes_sources(self) -> bool:
        return mixes_versions(self.records)


@attrs.define(eq=False, slots=False)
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
    def target(self) -> Target:
        """The kind of its labels."""
        return target_named(self.summary.get("target", CLASS))

    @property
    def dataset(self) -> str:
        return str(spec_of(self.sample, "dataset"))

    @property
    def point_keys(self) -> list[str]:
        return list(next(iter(self.points.values())))

    @cached_property
    def sizes(self) -> dict[bytes, float]:
        """Each point's number of labels, if the points form a curve. The size 0 is no part of a curve."""
        sizes = {key: point.get(self.summary["axis"] or "") for key, point in self.points.items()}
        numbers = {key: size for key, size in sizes.items() if isinstance(size, int | float) and size >= 0}
        if len(set(numbers.values())) < len(self.points):
            return {}
        return {key: size for key, size in numbers.items() if size > 0}

    @property
    def zero_point(self) -> bytes | None:
        """The point with no labels, if the track has one beside its curve."""
        return next((key for key in self.points if self.sizes and key not in self.sizes), None)

    @property
    def unit(self) -> str:
        """What a size counts."""
        return axis_unit(self.summary)

    def metric(self, name: str) -> Metric:
        return metric_of(self.summary, name)

    def metrics(self) -> set[str]:
        return {name for row in self.rows for record in row.records for name in record["metrics"]}

    def accuracy_metric(self, metric: str) -> str | None:
        """Return the score that rises towards 1: the metric itself, or the accuracy of an error."""
        name = metric.replace("error", "accuracy")
        has_it = (name in record["metrics"] for row in self.rows for record in row.records)
        is_score = self.metric(name).higher_is_better and self.metric(name).unit in (FRACTION, RATIO)
        return name if is_score and any(has_it) else None

    def point_label(self, key: bytes) -> str:
        return "/".join(map(str, self.points[key].values()))

    def point_name(self, key: bytes) -> str:
        return point_text(self.points[key]) or "the only point"


def advantages_of(record: Record) -> list[str]:
    """Return what a trial's learner had besides the training data. These define its league."""
    advantages = {
        "pre-trained": record["pretrained"],
        "class names": record.get("uses_class_names"),
        "transductive": record.get("transductive"),
    }
    return [name for name, has_it in advantages.items() if has_it]


def tracks_of(records: Iterable[Record], *, split_pretraining: bool = True) -> list[Track]:
    """Sort records into tracks. Without the split, rows with an advantage stay as leagues of their own."""
    grouped: dict[bytes, dict[bytes, list[Record]]] = defaultdict(lambda: defaultdict(list))
    for record in records:
        identity = record["identity"]
        advantages = _advantages_with_model(record) if split_pretraining else ""
        setting = key_of([*setting_of(record), advantages, record["summary"]["axis"]])
        method = key_of([identity["learner"], identity["regularizer"], identity.get("selector")])
        grouped[setting][method].append(record)
    tracks = [_track(by_method, split_pretraining) for _, by_method in sorted(grouped.items())]
    units = {(track.title, track.unit) for track in tracks}
    for track in tracks:  # one protocol may count its sizes in two ways
        if any(title == track.title and unit != track.unit for title, unit in units):
            track.title += f" · by {track.unit}"
    titles = Counter(track.title for track in tracks)
    for track in tracks:
        if titles[track.title] > 1:
            identity = track.sample["identity"]
            versions = _versions(identity, ["dataset", "protocol"])
            track.title += f" [data {identity['fingerprint'][:8]}, {versions}]"
    return sorted(tracks, key=lambda track: track.title)


def _track(by_method: dict[bytes, list[Record]], split_pretraining: bool) -> Track:
    rows = [Row(method_of(records[0]), records) for _, records in sorted(by_method.items())]
    labels = Counter(row.label for row in rows)
    for row in rows:
        if labels[row.label] > 1:
            row.label += f" [{_method_version(row.records[0]['identity'])}]"
        if not split_pretraining:
            row.league = ", ".join(advantages_of(row.records[0]))
    sample = rows[0].records[0]
    advantages = _advantages_with_model(sample) if split_pretraining else ""
    title_parts = [str(spec_of(sample, "dataset")), str(spec_of(sample, "protocol")), advantages]
    distinct = {id(record["point"]): record["point"] for row in rows for record in row.records}
    points = {key_of(point): point for point in sorted(distinct.values(), key=_point_order)}
    return Track(" · ".join(filter(None, title_parts)), rows, points, advantages)


def _advantages_with_model(record: Record) -> str:
    advantages = advantages_of(record)
    if advantages and isinstance(record["pretrained"], str) and record["pretrained"]:
        advantages[0] += f": {record['pretrained']}"
    return " · ".join(advantages)


def _method_version(identity: Identity) -> str:
    """Return what tells apart two rows of one name: their code, and the files that they read."""
    kinds = [k for k in METHOD_KINDS if k in identity and identity[k]["name"] != DEFAULTS.get(k)]
    files = re.findall(r"content:\w{8}", str([identity[kind]["params"] for kind in kinds]))
    return ", ".join([_versions(identity, kinds), *files])


def _versions(identity: Identity, kinds: list[Kind]) -> str:
    entries = (identity[kind] for kind in kinds)
    return ", ".join(f"{e['package']} r{e['revision']} {e.get('source', '')[:8]}".strip() for e in entries)


def _point_order(point: dict[str, Any]) -> list[tuple[float, str]]:
    return [(value, "") if isinstance(value, int | float) else (0, str(value)) for value in point.values()]
