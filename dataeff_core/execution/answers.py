"""A trial's answers to the test items, the metrics that follow from them, and how those vary by item."""

import functools
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from dataeff_core.base.errors import ContractError
from dataeff_core.contract.dataset import Data
from dataeff_core.contract.items import item_bytes
from dataeff_core.contract.metrics import STANDARD_METRICS, Metric, calibration_error
from dataeff_core.contract.samples import Array, Samples
from dataeff_core.store.blocks import BLOCKS, pack
from dataeff_core.store.record import Sampling

_FEW_UNITS = 256
_ALWAYS_COMPUTED = ("log_loss", "macro_f1", "auroc")


@attrs.frozen(eq=False)
class Answers:
    labels: Array
    predictions: Array
    probabilities: Array | None
    items: Array
    """A key for each item, from its content: protocols may renumber rows."""
    units: Array
    """A key for its group, or else its own."""
    _by_item: dict[str, Array | None] = attrs.field(factory=dict, init=False)

    @classmethod
    def of(cls, samples: Samples, predictions: Array, probabilities: Array | None = None) -> "Answers":
        items = _keys(np.asarray(samples.items))
        units = items if samples.groups is None else _keys(samples.groups.astype(str))
        has_all_classes = probabilities is not None and samples.labels.max() < probabilities.shape[1]
        return cls(samples.labels, predictions, probabilities if has_all_classes else None, items, units)

    @classmethod
    def joined(cls, parts: Sequence["Answers"]) -> "Answers":
        if len(parts) == 1:
            return parts[0]
        labels, predictions, items, units = (
            np.concatenate([getattr(part, name) for part in parts])
            for name in ("labels", "predictions", "items", "units")
        )
        each, probabilities = [part.probabilities for part in parts if part.probabilities is not None], None
        if len(each) == len(parts):
            width = max(part.shape[1] for part in each)
            probabilities = np.concatenate([np.pad(p, ((0, 0), (0, width - p.shape[1]))) for p in each])
        return cls(labels, predictions, probabilities, items, units)

    def by_item(self, name: str, declared: Mapping[str, Metric]) -> Array | None:
        """Return the values whose mean is this metric, if it declares them and they apply."""
        metric = declared.get(name)
        if not (metric and metric.by_item):
            if name not in self._by_item:
                self._by_item[name] = self._compute(name, STANDARD_METRICS.get(name))
            return self._by_item[name]
        return self._compute(name, metric)

    def _compute(self, name: str, metric: Metric | None) -> Array | None:
        if not (metric and metric.by_item):
            return None
        if (found := metric.by_item(self.labels, self.predictions, self.probabilities)) is None:
            return None
        if (values := np.asarray(found, float)).shape != self.labels.shape:
            raise ContractError(
                f"by_item of {name!r} returned shape {values.shape}. Return one value per item."
            )
        return values

    def metrics(self, declared: Mapping[str, Metric], returned: Mapping[str, Any]) -> dict[str, Any]:
        """Return what a protocol `returned`, and the standard and declared metrics that it left out."""
        own = [name for name, metric in declared.items() if metric.by_item]
        found = {}
        for name in (*_ALWAYS_COMPUTED, *own):
            if (values := self.by_item(name, declared)) is not None:
                found[name] = float(values.mean())
                if name in own and not _is_close(found[name], returned.get(name, found[name])):
                    raise ContractError(
                        f"{name} is {returned[name]:g}, and the mean of its by_item {found[name]:g}."
                    )
        if self.probabilities is not None:
            confidences = self.probabilities[np.arange(len(self.labels)), self.predictions]
            found["ece"] = calibration_error(self.predictions == self.labels, confidences)
        return {
            **returned,
            **{name: float(f"{value:.7g}") for name, value in found.items() if name not in returned},
        }

    def sampling(
        self,
        metrics: Mapping[str, float],
        data: Data,
        n_train: int,
        *,
        shared_test: bool,
        declared: Mapping[str, Metric] | None = None,
        episodes: Array | None = None,
    ) -> Sampling:
        """Return what verdicts need. `episodes` numbers each answer's episode, which is then its unit."""
        n_items, counts = len(np.unique(self.items)), np.unique(self.labels, return_counts=True)[1]
        # A few copies between the splits do not make it cross-validation.
        crossed = bool(np.isin(self.items, _training_keys(data)).mean() > 0.2)
        pool = len(np.union1d(self.items, _training_keys(data))) if crossed else len(data.train)
        names, ranks = np.unique(self.units if episodes is None else episodes, return_inverse=True)
        # A few units are dealt in turn, or some blocks would be empty.
        is_dealt = episodes is not None or (shared_test and len(names) <= _FEW_UNITS)
        count = min(BLOCKS, len(names))
        block_of, blocks = (ranks if is_dealt else self.units) % count, {}
        for name, values in self._adding_up(metrics, declared or {}) if count > 1 else ():
            blocks[name] = pack(count * np.bincount(block_of, values - values.mean(), count) / len(values))
        sampling = Sampling(
            items=min(n_items, len(np.unique(self.units)), len(counts) * int(counts.min())),
            classes=len(counts),
            share=round(min(1, n_train / pool), 4),
            blocks=blocks,
        )
        sampling |= {"crossed": True} if crossed else {}
        return sampling if episodes is None else sampling | {"episodes": len(names)}

    def _adding_up(
        self, metrics: Mapping[str, float], declared: Mapping[str, Metric]
    ) -> Iterator[tuple[str, Array]]:
        """Yield each metric that these answers add up to, with its values by item."""
        for name, value in metrics.items():
            # An error's blocks follow from the accuracy's, and need no room.
            is_complement = name == "error" and abs(value + metrics.get("accuracy", np.nan) - 1) < 1e-8
            if not (is_complement or name == "ece" or name.startswith("validation_")):
                values = self.by_item(name, declared)
                if values is None or not _is_close(values.mean(), value):
                    values = self._guess(name, value)
                if values is not None:
                    yield name, values

    def _guess(self, name: str, value: float) -> Array | None:
        """Match an undeclared metric to the accuracy, the error or the log loss, by its value."""
        ways = [(self.by_item("log_loss", {}), True, False)]
        for is_balanced, of in ((False, "accuracy"), (True, "balanced_accuracy")):
            hits = np.asarray(self.by_item(of, {}))
            for scale in (1, 100, len(hits)):  # a share, a percentage or a count
                ways += [(scale * hits, False, is_balanced), (scale * (1 - hits), True, is_balanced)]
        fitting = [way for way in ways if way[0] is not None and _is_close(way[0].mean(), value)]
        # At 50%, or with classes that score alike, only the name can tell which way it was.
        fitting.sort(key=lambda way: (way[1] != ("err" in name), way[2] != ("balanced" in name)))
        return fitting[0][0] if fitting else None


def _is_close(mean: float, value: float) -> bool:
    return bool(abs(mean - value) < 1e-6 * max(1, abs(value)))


def _keys(items: Iterable[Any]) -> Array:
    """Return a number for each item. The CRCs are mixed, since their last bits follow the last bytes."""
    crcs = np.array([zlib.crc32(item_bytes(item)) for item in items], np.uint64)
    return ((crcs * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(24)).astype(np.int64)


@functools.lru_cache(maxsize=4)
def _training_keys(data: Data) -> Array:
    return np.unique(_keys(np.asarray(data.train.items)))
