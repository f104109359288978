"""A trial's answers to the test items, and what they say of the luck of those items."""

import functools
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from dataeff_core.contract.dataset import Data
from dataeff_core.contract.metrics import calibration_error, item_log_losses
from dataeff_core.contract.samples import Array, Samples
from dataeff_core.store.blocks import BLOCKS, pack
from dataeff_core.store.record import Sampling

_FEW_UNITS = 256


@attrs.frozen(eq=False)
class Answers:
    """`losses` and `confidences` are NaN where the model has no probabilities."""

    labels: Array
    hits: Array
    losses: Array
    confidences: Array
    items: Array
    """A key for each item, from its content: protocols may renumber rows."""
    units: Array
    """A key for its group, or else its own."""

    @classmethod
    def of(cls, samples: Samples, predictions: Array, probabilities: Array | None = None) -> "Answers":
        labels, items = samples.labels, _keys(np.asarray(samples.images))
        units = items if samples.groups is None else _keys(map(str.encode, samples.groups.astype(str)))
        losses = confidences = np.full(len(labels), np.nan)
        if probabilities is not None and labels.max() < probabilities.shape[1]:
            losses = item_log_losses(labels, probabilities)
            confidences = probabilities[np.arange(len(labels)), predictions]
        return cls(labels, predictions == labels, losses, confidences, items, units)

    @classmethod
    def joined(cls, parts: Sequence["Answers"]) -> "Answers":
        return cls(
            *map(np.concatenate, zip(*(attrs.astuple(part, recurse=False) for part in parts), strict=True))
        )

    def probability_metrics(self) -> dict[str, float]:
        if np.isnan(self.losses).any():
            return {}
        found = {"log_loss": self.losses.mean(), "ece": calibration_error(self.hits, self.confidences)}
        return {name: float(f"{value:.7g}") for name, value in found.items()}

    def sampling(
        self, metrics: Mapping[str, float], data: Data, n_train: int, *, shared_test: bool
    ) -> Sampling:
        n_items, counts = len(np.unique(self.items)), np.unique(self.labels, return_counts=True)[1]
        # A few copies between the splits do not make it cross-validation.
        crossed = bool(np.isin(self.items, _training_keys(data)).mean() > 0.2)
        pool = len(np.union1d(self.items, _training_keys(data))) if crossed else len(data.train)
        sampling = Sampling(
            items=min(n_items, len(np.unique(self.units)), len(counts) * int(counts.min())),
            classes=len(counts),
            share=round(min(1, n_train / pool), 4),
            blocks=self._by_block(metrics, shared_test),
        )
        return sampling | {"crossed": True} if crossed else sampling

    def _by_block(self, metrics: Mapping[str, float], shared_test: bool) -> dict[str, str]:
        """For each metric that these answers add up to, whatever the protocol calls it."""
        names, ranks = np.unique(self.units, return_inverse=True)
        # A few units are dealt in turn, or some blocks would be empty.
        count = min(BLOCKS, len(names))
        block_of = (ranks if shared_test and len(names) <= _FEW_UNITS else self.units) % count
        ways, found = list(self._ways_to_add_up()), {}
        for name, value in metrics.items():
            if name.startswith("validation_") or (name == "error" and _is_complement(metrics)):
                continue
            # At 50%, or with classes that score alike, the value alone cannot tell which way it was.
            is_error, is_balanced = "err" in name, "balanced" in name
            fitting = [way for way in ways if abs(way.total - value) < 1e-6 * max(1, abs(value))]
            if count > 1 and fitting:
                way = max(fitting, key=lambda way: (way.is_error == is_error, way.is_balanced == is_balanced))
                found[name] = pack(count * way.factor * np.bincount(block_of, way.residuals, count))
        return found

    def _ways_to_add_up(self) -> Iterator["_Sum"]:
        classes, counts = np.unique(self.labels, return_inverse=True, return_counts=True)[1:]
        by_class, accuracy = np.bincount(classes, self.hits) / counts, float(self.hits.mean())
        plain = accuracy, (self.hits - accuracy) / len(classes)
        balanced = float(by_class.mean()), (self.hits - by_class[classes]) / (len(counts) * counts[classes])
        for is_balanced, (total, residuals) in ((False, plain), (True, balanced)):
            for scale in (1, 100, len(classes)):  # a share, a percentage or a count
                yield _Sum(scale * total, residuals, scale, False, is_balanced)
                yield _Sum(scale * (1 - total), residuals, -scale, True, is_balanced)
        loss = float(self.losses.mean())
        yield _Sum(loss, self.losses - loss, 1 / len(classes), True, False)


@attrs.frozen(eq=False)
class _Sum:
    """A metric, and how far each item pulls it from its value: the `residuals` times the `factor`."""

    total: float
    residuals: Array
    factor: float
    is_error: bool
    is_balanced: bool


def _is_complement(metrics: Mapping[str, float]) -> bool:
    """Then the error's blocks follow from the accuracy's, and need no room."""
    return abs(metrics["error"] + metrics.get("accuracy", np.nan) - 1) < 1e-8


def _keys(items: Iterable[Any]) -> Array:
    """Mixed, since a CRC's last bits follow the last bytes."""
    crcs = np.array(
        [zlib.crc32(item if type(item) is bytes else item.tobytes()) for item in items], np.uint64
    )
    return ((crcs * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(24)).astype(np.int64)


@functools.lru_cache(maxsize=4)
def _training_keys(data: Data) -> Array:
    return np.unique(_keys(np.asarray(data.train.images)))
