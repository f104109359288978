"""A dataset with all its labels, and the fitter for it."""

from collections.abc import Iterable
from pathlib import Path
from typing import TypedDict

import attrs
import numpy as np

from dataeff_core.base.errors import InputError, notices
from dataeff_core.base.seeding import stream
from dataeff_core.catalog import Catalog
from dataeff_core.catalog.discovery import Given, register
from dataeff_core.catalog.entries import Choice
from dataeff_core.contract.dataset import Data, Items
from dataeff_core.contract.samples import Samples
from dataeff_core.data.blank import blankness
from dataeff_core.execution.engines.devices import available_devices
from dataeff_core.fitting.fitter import Fitter
from dataeff_core.planning.calls import candidates_of, load, method_obstacle


class Options(TypedDict, total=False):
    """How `fit`, `predict` and `suggest` train."""

    regularizer: Given
    seed: int
    device: str
    plugins: Iterable[str | Path]


@attrs.frozen(eq=False)
class Setting:
    catalog: Catalog
    dataset: Choice
    data: Data
    learner: Choice
    fitter: Fitter
    seed: int
    uses_unlabelled: bool

    @classmethod
    def of(cls, dataset: Given | Data, learner: Given | type, options: Options) -> "Setting":
        if strange := options.keys() - Options.__optional_keys__:
            raise TypeError(f"Unexpected argument {min(strange)!r}.")
        catalog = Catalog(options.get("plugins", ()))
        given = {"dataset": dataset, "learner": learner, "regularizer": options.get("regularizer") or "none"}
        of_data, of_learner, regularizer = (choose_one(catalog, kind, entry) for kind, entry in given.items())
        data = load(of_data)
        if reason := method_obstacle(of_learner, regularizer, data.info()):
            raise InputError(f"{of_learner} cannot be used on {of_data}: {reason}.")
        if flaw := blankness(data):
            notices.warning("%s in %s.", flaw, of_data)
        device = available_devices(options.get("device", "cpu"))[0]
        fitter = Fitter(candidates_of(of_learner, regularizer), device, data.inputs)
        uses_pool = of_learner.uses_unlabelled or regularizer.uses_unlabelled
        return cls(catalog, of_data, data, of_learner, fitter, options.get("seed", 0), uses_pool)

    def seed_for(self, *key: int | str) -> int:
        return int(stream(self.seed, 0, *key).randint(2**31 - 1))

    def labelled(self) -> Samples:
        data = self.data
        splits = [
            data.train,
            *filter(None, [None if data.validation_in_pool else data.validation, data.test]),
        ]
        groups = [split.groups for split in splits if split.groups is not None]
        return Samples(
            np.concatenate([split.images for split in splits]),
            np.concatenate([split.labels for split in splits]),
            np.concatenate(groups) if len(groups) == len(splits) else None,
        )

    def unlabelled(self, remedy: str) -> Items:
        """In the order of their names."""
        images, names = self.data.unlabelled, self.data.unlabelled_names
        if images is None or not len(images):
            raise InputError(f"{self.dataset} has no unlabelled items. {remedy}")
        return Items.numbered(images) if names is None else Items(np.sort(names), images[np.argsort(names)])


def choose_one(catalog: Catalog, kind: str, given: Given | Data | type) -> Choice:
    named = {f"your {kind}": given} if isinstance(given, Data | type) else given
    choices = [choice for text in register(catalog, kind, named) for choice in catalog.choose(kind, text)]
    if len(choices) != 1:
        raise InputError(f"Give one {kind}, not {len(choices)}.")
    return choices[0]
