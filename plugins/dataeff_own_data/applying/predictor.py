"""A fitted model that reads new inputs as the training data was read, and answers with labels."""

from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from dataeff_core import Array, Data, InputError, join_items
from dataeff_core.base import stream
from dataeff_core.catalog import Catalog
from dataeff_core.contract import as_vectors, item_shape
from dataeff_core.fitting import Classified, FitRequest, TrainedModel
from dataeff_core.frozen import FrozenModel
from dataeff_own_data.applying.output_files import Rows
from dataeff_own_data.applying.setting import Method, Setting, guarded
from dataeff_own_data.applying.trust import (
    HeldOut,
    Novelty,
    cross_validate,
    image_statistics,
    require_precision,
    sure_threshold,
    usual_statistics,
)
from dataeff_own_data.reading import thumbnails
from dataeff_own_data.reading.collection import UserData
from dataeff_own_data.reading.new_items import Items, LabellableData
from dataeff_own_data.reading.readers import ArrayReader, Reader, TextReader


@attrs.frozen(eq=False)
class NewItems:
    """Turns what a user wants predicted into items. `read_new` is a dataset's own way, if it has one."""

    catalog: Catalog
    reader: Reader
    read_new: Callable[[Any], Items] | None = None
    setting: Setting | None = None

    @classmethod
    def of(cls, setting: Setting) -> "NewItems":
        data: Data = setting.data
        reader = Reader()
        if isinstance(data, UserData):
            reader = data.reader
        elif data.inputs in ("images", "vectors"):
            reader = ArrayReader(item_shape(data.train.items))
        elif data.inputs == "texts":
            reader = TextReader()
        has_own_reader = isinstance(data, LabellableData) and not isinstance(data, UserData)
        read_new = data.read_new if isinstance(data, LabellableData) and has_own_reader else None
        return cls(setting.method.catalog, reader, read_new, setting)

    def read(self, on: Any) -> Items:
        if on is None:
            if self.setting is None:
                raise InputError("A saved model has no unlabelled items. Name new ones with --on.")
            return self.setting.unlabelled("Name new ones with --on.")
        if self._is_path(on):
            return self._read_file(Path(on).expanduser())
        if self.read_new:
            return self.read_new(on)
        if isinstance(on, list | tuple) and on and all(self._is_path(part, alone=False) for part in on):
            parts = [(Path(path), self.read(path)) for path in on]
            names = [
                str(path / str(n) if path.is_dir() else path) for path, part in parts for n in part.names
            ]
            return Items(np.array(names), join_items([part.images for _, part in parts]))
        return self.reader.read(on)

    def _is_path(self, value: Any, alone: bool = True) -> bool:
        """For a model of texts a string is a text, unless it stands alone and is the name of a table."""
        if isinstance(value, str) and isinstance(self.reader, TextReader):
            return alone and value.lower().endswith((".csv", ".tsv", ".txt"))
        return isinstance(value, Path) or (
            isinstance(value, str) and (alone or type(self.reader) is not Reader)
        )

    def _read_file(self, path: Path) -> Items:
        if self.read_new:
            return self.read_new(path)
        if not path.exists():
            raise InputError(f"There is no file or folder {path}.")
        if entry := self.catalog.dataset_for(path):
            return entry.cls.read_file(path, self.reader)  # type: ignore[attr-defined,no-any-return]
        if self.setting and isinstance(self.setting.data, LabellableData) and self.setting.data.read_new:
            return self.setting.data.read_new(path)
        raise InputError(f"Cannot tell what {path} holds. Give a folder, an image, a .csv or an .npz file.")


@attrs.frozen(eq=False, slots=False, repr=False)
class Predictor:
    """A fitted model. Its methods take new items like the dataset's; by default its unlabelled ones.

    New items are paths, PIL images, arrays, strings, dict rows or a DataFrame: one, or a collection.
    """

    classes: tuple[str, ...]
    model: Any
    """What the learner's `fit` returned."""
    classes_: Array = attrs.field(kw_only=True)
    """The classes in the labels' own type, as `predict` gives them."""
    _method: Method = attrs.field(kw_only=True)
    _trained: TrainedModel = attrs.field(kw_only=True)
    _new: NewItems = attrs.field(kw_only=True)
    _request: FitRequest = attrs.field(kw_only=True)
    _trusted: Array | HeldOut = attrs.field(kw_only=True)
    """Which labels a score may rest on; or the answers on those, where only features were saved."""
    _statistics: Array | None = attrs.field(kw_only=True)
    """For images, the `usual_statistics` of the labelled ones."""

    @classmethod
    def _fit(cls, setting: Setting) -> "Predictor":
        request = setting.request()
        trained = setting.method.fit(request, stream(setting.seed, 0, "tuning", 1))
        return cls(
            setting.data.classes,
            trained.model,
            classes_=np.array(setting.label_values),
            method=setting.method,
            trained=trained,
            new=NewItems.of(setting),
            request=request,
            trusted=setting.trusted,
            statistics=usual_statistics(request.train.items) if setting.data.inputs == "images" else None,
        )

    def predict(self, on: Any = None) -> Array:
        """Return a label for each item, of the type that the training labels had."""
        return np.asarray(self.classes_[self._classify(self._new.read(on))[0]])

    def probabilities(self, on: Any = None) -> Array:
        """Return (N, classes), in the order of `classes`."""
        return self._required(self._classify(self._new.read(on))[1])

    def predict_proba(self, on: Any = None) -> Array:
        """Return the `probabilities`, under scikit-learn's name."""
        return self.probabilities(on)

    def rows(self, items: Any = None, *, precision: float | None = None) -> Rows:
        """Return the rows of `predict`: `item`, `label`, `confidence`, `unfamiliar`, `novelty` and `sure`."""
        require_precision(precision)
        items = items if isinstance(items, Items) else self._new.read(items)
        labels, probabilities = self._classify(items)
        novelty = self._novelty.measure(self._features(items.images))
        if self._statistics is not None:
            middle, reach = self._statistics
            novelty = np.maximum(
                novelty, (abs(image_statistics(thumbnails(items.images)) - middle) / reach).max(1)
            )
        columns = {"item": items.names, "label": self.classes_[labels]}
        if probabilities is not None:
            columns["confidence"] = probabilities[np.arange(len(labels)), labels].astype(float).round(4)
        columns |= {"unfamiliar": novelty > 1, "novelty": novelty.round(3)}
        if precision is not None:
            confidences = self._required(probabilities)[np.arange(len(labels)), labels]
            columns["sure"] = (confidences >= sure_threshold(self._held_out, precision)) & (novelty <= 1)
        columns |= {} if items.index is None else {"index": items.index}
        lines = zip(*(column.tolist() for column in columns.values()), strict=True)
        return Rows(dict(zip(columns, line, strict=True)) for line in lines)

    @property
    def n_chosen(self) -> int:
        """How many labels `held_out` leaves out because a selector chose their items."""
        data = self._new.setting.data if self._new.setting else None
        return int(data.chosen.sum()) if isinstance(data, UserData) and not data.has_own_test else 0

    def held_out(self, *, with_chosen: bool = False) -> HeldOut:
        """Return answers to labelled items by models that saw neither them nor their groups.

        The items are the data's own test set, or else all that no selector chose; `with_chosen` takes all.
        """
        if isinstance(self._trusted, HeldOut):
            return self._trusted
        has_test = bool(self._new.setting and self._new.setting.data.has_own_test) and not with_chosen
        tested, folds = self._trusted | with_chosen, 1 if has_test else 10 if self.n_chosen else 5
        return cross_validate(self._method, self._request, tested, folds=folds, outside_pool=True)

    def save(self, path: str | Path) -> None:
        """Write the model to one file, which `load_model` reads."""
        from dataeff_own_data.applying.saving import save_model

        save_model(self, Path(path).expanduser())

    def __repr__(self) -> str:
        names = ", ".join(self.classes[:10]) + ", ..." * (len(self.classes) > 10)
        return f"<Predictor: {self._method.learner} on {self._method.inputs}, for the classes {names}>"

    @cached_property
    def _held_out(self) -> HeldOut:
        """These items stay in the pool, without labels, so that a head prepares that only once."""
        trusted = self._trusted
        return (
            trusted if isinstance(trusted, HeldOut) else cross_validate(self._method, self._request, trusted)
        )

    @cached_property
    def _novelty(self) -> Novelty:
        if type(self.model) is FrozenModel:
            return Novelty.of(self.model.task.train.items, self.model.task.train.labels)
        return Novelty.of(self._features(self._request.train.items), self._request.train.labels)

    def _features(self, items: Array) -> Array:
        if self._method.inputs == "vectors" and type(self.model) is not FrozenModel:
            spread = self._request.train.items.std(0)
            return np.asarray(items / np.where(spread > 0, spread, 1))
        if hasattr(self.model, "features"):
            return guarded(self._method.learner, self._trained.encode, items)
        return as_vectors(items, self._method.inputs)

    def _classify(self, items: Items) -> Classified:
        return guarded(self._method.learner, self._trained.classify, items.images)

    def _required(self, probabilities: Array | None) -> Array:
        if probabilities is None:
            raise InputError(f"{self._method.learner} gives no probabilities. Choose another learner.")
        return probabilities


def guesses_for(setting: Setting, items: Array) -> Sequence[Any]:
    """Return the label that a fit on all labels gives each item, or "" while there are too few to fit."""
    if len(setting.data.classes) < 2:
        return [""] * len(items)
    predictor = Predictor._fit(setting)
    return list(predictor.classes_[predictor._classify(Items.numbered(items))[0]].tolist())
