"""How invariant each layer is during training (Belharbi et al. 2017, §4.3)."""

from collections import defaultdict
from collections.abc import Mapping
from statistics import fmean
from typing import Any, ClassVar

import attrs
import numpy as np

from dataeff_core import Bench, Data, DataInfo, Point, Summary


@attrs.frozen
class Invariance:
    """Train on all images of some `classes`, tracing each layer's same-class NMD over the mini-batches."""

    summary: ClassVar[Summary] = Summary()
    needs: ClassVar[str] = "layers"

    classes: tuple[int, ...] = (1, 7)

    def cannot_take(self, info: DataInfo) -> str | None:
        return info.lacks_test_set()

    def cannot_draw(self, info: DataInfo, point: Point) -> str | None:
        if len(set(self.classes)) < 2 or not set(self.classes) <= set(range(len(info.classes))):
            return f"classes needs two or more class numbers from 0 to {len(info.classes) - 1}"
        return None

    def run(self, data: Data, point: Point, bench: Bench) -> dict[str, float]:
        from dataeff_hints.penalties import has_pair, nmd

        series: dict[str, list[float]] = defaultdict(list)

        def observe(activations: Mapping[str, Any], labels: Any) -> None:
            if has_pair(labels):
                for layer, values in activations.items():
                    series[layer].append(float(nmd(values, labels)))

        assert data.test is not None
        train, test = (split.select(np.isin(split.labels, self.classes)) for split in (data.train, data.test))
        numbers = np.unique(self.classes)
        train, test = (
            attrs.evolve(part, labels=np.searchsorted(numbers, part.labels)) for part in (train, test)
        )
        metrics = bench.fit(train, n_classes=len(numbers), observer=observe).score(test)
        for layer, values in series.items():
            bench.trace(layer, values)
            metrics |= {f"nmd_{layer}": fmean(values[-max(1, len(values) // 10) :]), "batches": len(values)}
        return metrics
