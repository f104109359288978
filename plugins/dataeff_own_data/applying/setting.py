"""What the commands on a user's data start from: the dataset with all its labels, and the learner."""

import sys
from collections.abc import Callable, Iterable
from contextlib import redirect_stdout
from functools import cached_property
from pathlib import Path
from typing import Any, TypedDict, TypeVar

import attrs
import numpy as np

from dataeff_core import Array, Data, DataInfo, InputError, Samples
from dataeff_core.base import keeping_generators, leaves, notices, stream
from dataeff_core.catalog import Catalog, Choice, Given, register
from dataeff_core.data import blankness
from dataeff_core.execution import available_devices
from dataeff_core.fitting import FitRequest, Fitter, Prior, TrainedModel
from dataeff_core.planning import ask, candidates_of, load, method_obstacle
from dataeff_own_data.assessing.suite import recommended
from dataeff_own_data.reading.collection import UserData
from dataeff_own_data.reading.new_items import Items, LabellableData

DatasetLike = Given | Data | Path | Choice
LearnerLike = Any
"""An entry as text, a learner's class, a scikit-learn estimator, or None for a default."""
_Answer = TypeVar("_Answer")


class Options(TypedDict, total=False):
    """How `fit`, `predict`, `suggest` and `review` train."""

    regularizer: Given | Choice
    seed: int
    device: str
    plugins: Iterable[str | Path]


@attrs.frozen(eq=False)
class Method:
    """A learner with its regularizer, and where they run."""

    catalog: Catalog
    learner: Choice
    regularizer: Choice
    device: str
    inputs: str

    @property
    def fitter(self) -> Fitter:
        return Fitter(candidates_of(self.learner, self.regularizer), self.device, self.inputs)

    def fit(self, request: FitRequest, random: np.random.RandomState | None = None) -> TrainedModel:
        return guarded(self.learner, self.fitter.fit, request, random)


@attrs.frozen(eq=False, slots=False)
class Setting:
    """A loaded dataset and the method to use on it."""

    dataset: Choice
    data: Data
    method: Method
    seed: int

    @classmethod
    def of(cls, dataset: DatasetLike, learner: LearnerLike, options: Options) -> "Setting":
        if strange := options.keys() - Options.__optional_keys__:
            raise TypeError(f"Unexpected argument {min(strange)!r}.")
        catalog = Catalog(options.get("plugins", ()))
        source = choose_one(catalog, "dataset", dataset)
        regularizer = choose_one(catalog, "regularizer", options.get("regularizer") or "none")
        named = None if learner is None else choose_one(catalog, "learner", learner)
        data = load(source)
        choice = named or _recommended(catalog, regularizer, data.info())
        if reason := method_obstacle(choice, regularizer, data.info()):
            raise InputError(f"{choice} cannot be used on {source}: {reason}.")
        if flaw := blankness(data):
            notices.warning("%s in %s.", flaw, source)
        data = data.for_learner(choice.traits)
        device = available_devices(options.get("device", "cpu"))[0]
        method = Method(catalog, choice, regularizer, device, str(data.inputs))
        return cls(source, data, method, options.get("seed", 0))

    @property
    def files(self) -> list[Path]:
        """The files that the dataset's parameters name, also as seen from a folder that they name."""
        values = leaves(attrs.astuple(self.dataset.instance, recurse=False))
        paths = [value for value in values if isinstance(value, Path)]
        return [*paths, *(folder / path for folder in paths if folder.is_dir() for path in paths)]

    def seed_for(self, *key: int | str) -> int:
        return int(stream(self.seed, 0, *key).randint(2**31 - 1))

    @cached_property
    def labelled(self) -> Samples:
        """All labelled items: the training set, then the validation and test sets."""
        data = self.data
        splits = [
            data.train,
            *filter(None, [None if data.validation_in_pool else data.validation, data.test]),
        ]
        groups = [split.groups for split in splits if split.groups is not None]
        return Samples(
            np.concatenate([split.items for split in splits]),
            np.concatenate([split.labels for split in splits]),
            np.concatenate(groups) if len(groups) == len(splits) else None,
        )

    @property
    def trusted(self) -> Array:
        """Which of those a score may rest on: the data's own test set, or else all that no selector chose."""
        data, count = self.data, len(self.labelled)
        trusted = ~data.chosen if isinstance(data, UserData) else np.ones(count, bool)
        return (
            trusted & (np.arange(count) >= count - len(data.test))
            if data.has_own_test and data.test
            else trusted
        )

    def request(self) -> FitRequest:
        """Return the request for a fit on every label."""
        data, labelled, pool = self.data, self.labelled, None
        if self.method.learner.uses_unlabelled or self.method.regularizer.uses_unlabelled:
            parts = [labelled.items] if data.unlabelled is None else [labelled.items, data.unlabelled]
            pool = stream(self.seed, "fixed", "pool").permutation(np.concatenate(parts))
        seed = self.seed_for("learner", 0)
        return FitRequest(labelled, data.classes, seed, unlabelled=pool, prior=Prior.of(data))

    def require_classes(self) -> None:
        if len(self.data.classes) < 2:
            raise InputError(
                "Labels of two or more classes are needed. `dataeff suggest` says what to label."
            )

    def unlabelled(self, remedy: str) -> Items:
        """Return the unlabelled items in the order of their names."""
        items = self.data.unlabelled
        names = self.data.unlabelled_names if isinstance(self.data, LabellableData) else None
        if items is None or not len(items):
            raise InputError(f"{self.dataset} has no unlabelled items. {remedy}")
        if names is None:
            return Items.numbered(items)
        index, order = self.data.index if isinstance(self.data, UserData) else None, np.argsort(names)
        return Items(names[order], items[order], None if index is None else index[names[order] - 1])

    @property
    def label_values(self) -> list[Any]:
        """Each class as the labels gave it: as an integer, a bool or a string."""
        kind, classes = self.data.label_type if isinstance(self.data, UserData) else "str", self.data.classes
        return [name if kind == "str" else int(name) if kind == "int" else name == "1" for name in classes]


def guarded(choice: Choice, call: Callable[..., _Answer], *arguments: Any) -> _Answer:
    """Run a plugin's code with its output on stderr, and keep the caller's random state."""
    with keeping_generators(), redirect_stdout(sys.stderr):
        return ask(choice, call, *arguments)


def choose_one(catalog: Catalog, kind: str, given: Any) -> Choice:
    if isinstance(given, Choice):
        return given
    named = {f"your {kind}": given} if isinstance(given, Data | type) or hasattr(given, "fit") else given
    choices = [choice for text in register(catalog, kind, named) for choice in catalog.choose(kind, text)]
    if len(choices) != 1:
        raise InputError(f"Give one {kind}, not {len(choices)}.")
    return choices[0]


def _recommended(catalog: Catalog, regularizer: Choice, info: DataInfo) -> Choice:
    """Return the first learner that is recommended for such data, and that can be had."""
    for text in recommended(info):
        try:
            choice = choose_one(catalog, "learner", text)
            if not method_obstacle(choice, regularizer, info):
                ask(choice, choice.traits.weights_digest, True)
                notices.warning("The learner is %s; -l names another.", choice)
                return choice
        except InputError as error:
            notices.warning("Skipped %s: %s", text, error)
    raise InputError(f"There is no default learner for {info.inputs}. Name one with -l.")
