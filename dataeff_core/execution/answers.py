"""A trial's answers to the test items, the metrics that follow from them, and how those vary by item."""

import functools
import zlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from dataeff_core.base.errors import ContractError
from dataeff_core.contract.dataset import Data
from dataeff_core.contract.items import item_bytes
from dataeff_core.contract.metrics import Metric
from dataeff_core.contract.samples import Array, Samples
from dataeff_core.contract.targets import target_of
from dataeff_core.store.blocks import BLOCKS, pack
from dataeff_core.store.record import Sampling

_FEW_UNITS = 256


@attrs.frozen(eq=False)
class Answers:
    labels: Array
    predictions: Array
    uncertainty: Array | None
    """The probabilities, or for numbers the intervals."""
    items: Array
    """A key for each item, from its content: protocols may renumber rows."""
    units: Array
    """A key for its group, or else its own."""
    fit: int = 0
    """The number of the fit that gave these answers."""
    _by_item: dict[str, Array | None] = attrs.field(factory=dict, init=False)

    @classmethod
    def of(
        cls, samples: Samples, predictions: Array, uncertainty: Array | None = None, *, fit: int = 0
    ) -> "Answers":
        items = _keys(np.asarray(samples.items))
        units = items if samples.groups is None else _keys(samples.groups.astype(str))
        has_all_classes = uncertainty is not None and samples.strata.max() < uncertainty.shape[1]
        return cls(samples.labels, predictions, uncertainty if has_all_classes else None, items, units, fit)

    @classmethod
    def joined(cls, parts: Sequence["Answers"]) -> "Answers":
        if len(parts) == 1:
            return parts[0]
        labels, predictions, items, units = (
            np.concatenate([getattr(part, name) for part in parts])
            for name in ("labels", "predictions", "items", "units")
        )
        each = [part.uncertainty for part in parts if part.uncertainty is not None]
        uncertainty = None
        if len(each) == len(parts):
            width = max(part.shape[1] for part in each)
            uncertainty = np.concatenate([np.pad(p, ((0, 0), (0, width - p.shape[1]))) for p in each])
        return cls(labels, predictions, uncertainty, items, units)

    def by_item(self, name: str, declared: Mapping[str, Metric]) -> Array | None:
        """Return the values whose mean is this metric, if it declares them and they apply."""
        metric = declared.get(name)
        standard = target_of(self.labels).metrics.get(name)
        if metric and metric.by_item and metric is not standard:
            return self._compute(name, metric)
        if name not in self._by_item:
            self._by_item[name] = self._compute(name, standard)
        return self._by_item[name]

    def _compute(self, name: str, metric: Metric | None) -> Array | None:
        if not (metric and metric.by_item):
            return None
        if (found := metric.by_item(self.labels, self.predictions, self.uncertainty)) is None:
            return None
        if (values := np.asarray(found, float)).shape != (len(self.labels),):
            raise ContractError(
                f"by_item of {name!r} returned shape {values.shape}. Return one value per item."
            )
        return values

    def adds_up_to(self, name: str, value: float, declared: Mapping[str, Metric]) -> bool:
        """Return whether a metric has this value on these answers."""
        values = self.by_item(name, declared)
        return values is not None and _is_close(values.mean(), value)

    def metrics(self, declared: Mapping[str, Metric], returned: Mapping[str, Any]) -> dict[str, Any]:
        """Return what a protocol `returned`, and the standard and declared metrics that it left out."""
        target, found = target_of(self.labels), {}
        for name in (*target.further_metrics(), *declared):
            values = self.by_item(name, declared)
            if values is not None:
                found[name] = float(values.mean())
        if self.uncertainty is not None:
            found |= target.calibration(self.labels, self.predictions, self.uncertainty)
        added = {name: float(f"{value:.7g}") for name, value in found.items() if name not in returned}
        return {**returned, **added}

    def blocks(self, values: Array, *, shared_test: bool, episodes: Array | None) -> str | None:
        """Return how far each block of units moves the mean of these values; or None for a single unit."""
        names, ranks = np.unique(self.units if episodes is None else episodes, return_inverse=True)
        count = min(BLOCKS, len(names))
        if count < 2:
            return None
        # A few units are dealt in turn, or some blocks would be empty.
        is_dealt = episodes is not None or (shared_test and len(names) <= _FEW_UNITS)
        block_of = (ranks if is_dealt else self.units) % count
        return pack(count * np.bincount(block_of, values - values.mean(), count) / len(values))

    def sampling(self, data: Data, n_train: int) -> Sampling:
        """Return the counts that verdicts need, still without blocks."""
        _, class_counts = np.unique(target_of(self.labels).strata(self.labels), return_counts=True)
        training_keys = _training_keys(data)
        # A few copies between the splits do not make it cross-validation.
        is_crossed = bool(np.isin(self.items, training_keys).mean() > 0.2)
        pool = len(np.union1d(self.items, training_keys)) if is_crossed else len(data.train)
        as_if_balanced = len(class_counts) * int(class_counts.min())
        sampling = Sampling(
            items=min(len(np.unique(self.items)), len(np.unique(self.units)), as_if_balanced),
            classes=len(class_counts),
            share=round(min(1, n_train / max(1, pool)), 4),
            blocks={},
        )
        if is_crossed:
            sampling["crossed"] = True
        return sampling


def _is_close(mean: float, value: float) -> bool:
    return bool(abs(mean - value) < 1e-6 * max(1, abs(value)))


def _keys(items: Iterable[Any]) -> Array:
    """Return a number for each item. The CRCs are mixed, since their last bits follow the last bytes."""
    crcs = np.array([zlib.crc32(item_bytes(item)) for item in items], np.uint64)
    return ((crcs * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(24)).astype(np.int64)


@functools.lru_cache(maxsize=4)
def _training_keys(data: Data) -> Array:
    return np.unique(_keys(np.asarray(data.train.items)))
