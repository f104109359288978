"""A model from all labels, which answers with class names."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any, Unpack

import attrs
import numpy as np

from dataeff_core.applying.lists import Row, require_replaceable, write_rows
from dataeff_core.applying.setting import Options, Setting
from dataeff_core.base.errors import InputError
from dataeff_core.base.seeding import keeping_generators, stream
from dataeff_core.catalog.discovery import Given
from dataeff_core.contract.dataset import Data, Items
from dataeff_core.contract.items import as_items, check_items, item_shape
from dataeff_core.contract.samples import Array
from dataeff_core.fitting.fitter import FitRequest
from dataeff_core.fitting.model import TrainedModel
from dataeff_core.ingest.arrays import arranged, scaled, usual_levels
from dataeff_core.planning.calls import ask


@attrs.frozen(eq=False)
class Predictor:
    """Its methods take a path, or new items like the dataset's own; by default its unlabelled ones."""

    classes: tuple[str, ...]
    model: Any = attrs.field(repr=False)
    """What the learner's `fit` returned."""
    _setting: Setting = attrs.field(repr=False)
    _fitted: TrainedModel = attrs.field(repr=False)

    def predict(self, on: Any = None) -> Array:
        """A class name for each item."""
        return np.asarray(np.array(self.classes)[self._classify(_items(self._setting, on))[0]])

    def probabilities(self, on: Any = None) -> Array:
        """(N, classes), in the order of `classes`."""
        if (probabilities := self._classify(_items(self._setting, on))[1]) is None:
            raise InputError(f"{self._setting.learner} gives no probabilities.")
        return probabilities

    def rows(self, items: Items) -> list[Row]:
        labels, probabilities = self._classify(items)
        rows = [
            {"item": name, "label": self.classes[n]}
            for name, n in zip(items.names.tolist(), labels, strict=True)
        ]
        if probabilities is not None:
            for row, confidence in zip(
                rows, probabilities[np.arange(len(rows)), labels].tolist(), strict=True
            ):
                row["confidence"] = round(confidence, 4)
        return rows

    def _classify(self, items: Items) -> tuple[Array, Array | None]:
        with keeping_generators(), redirect_stdout(sys.stderr):  # stdout is for results
            return ask(self._setting.learner, self._fitted.classify, items.images)


def fit(dataset: Given | Data, learner: Given | type, **options: Unpack[Options]) -> Predictor:
    """Fit on every label of the dataset, those of its test set included."""
    return _fit(Setting.of(dataset, learner, options))


def predict(
    dataset: Given | Data,
    learner: Given | type,
    on: Any = None,
    *,
    out: str | Path | None = None,
    **options: Unpack[Options],
) -> list[Row]:
    """For each unlabelled item, or each of `on`: its `item`, `label` and, if there is one, `confidence`."""
    if out is not None:
        require_replaceable(Path(out), as_predictions=True)
    setting = Setting.of(dataset, learner, options)
    items = _items(setting, on)  # bad input shows before the wait
    rows = _fit(setting).rows(items)
    if out is not None:
        write_rows(Path(out), rows)
    return rows


def _fit(setting: Setting) -> Predictor:
    data, labelled, pool = setting.data, setting.labelled(), None
    if len(data.classes) < 2:
        raise InputError("Labels of two or more classes are needed. `dataeff suggest` says what to label.")
    if setting.uses_unlabelled:
        parts = [labelled.images] if data.unlabelled is None else [labelled.images, data.unlabelled]
        pool = stream(setting.seed, "fixed", "pool").permutation(np.concatenate(parts))
    request = FitRequest(labelled, data.classes, setting.seed_for("learner", 0), unlabelled=pool)
    with keeping_generators(), redirect_stdout(sys.stderr):
        fitted = ask(setting.learner, setting.fitter.fit, request, stream(setting.seed, 0, "tuning", 1))
    return Predictor(data.classes, fitted.model, setting, fitted)


def _items(setting: Setting, on: Any) -> Items:
    data = setting.data
    if on is None:
        return setting.unlabelled("Name new ones with --on.")
    if data.read_new:
        return data.read_new(Path(on).expanduser() if isinstance(on, str | Path) else on)
    if isinstance(on, str | Path):
        raise InputError(f"{setting.dataset} reads no new files. In Python, give an array.")
    if data.inputs not in ("images", "vectors"):
        check_items("new", items := as_items(on), data.inputs, data.train.items)
        return Items.numbered(items)
    values = arranged(np.asarray(on), "The new data", like=item_shape(data.train.items))
    return Items.numbered(
        values if data.inputs == "vectors" else scaled(values, usual_levels([values], "The new data"))
    )
