"""A dataset with all its labels, and a bench with the learner for it."""

from collections.abc import Iterable
from pathlib import Path
from typing import TypedDict

import attrs
import numpy as np

from dataeff_core.base.errors import InputError, notices
from dataeff_core.catalog import Catalog
from dataeff_core.catalog.discovery import Given, register
from dataeff_core.catalog.entries import Choice, Entry
from dataeff_core.contract.dataset import Data
from dataeff_core.contract.items import Items
from dataeff_core.contract.samples import Samples
from dataeff_core.data.blank import blankness
from dataeff_core.execution.bench import Bench
from dataeff_core.execution.engines.devices import available_devices
from dataeff_core.execution.execute import bench_for
from dataeff_core.planning.calls import load, obstacle
from dataeff_core.planning.trial import Combination, Trial


class Options(TypedDict, total=False):
    """How `fit`, `predict` and `suggest` train."""

    regularizer: Given
    seed: int
    device: str
    plugins: Iterable[str | Path]


@attrs.frozen
class _AllLabels:
    """Stands where a trial has its protocol."""


@attrs.frozen(eq=False)
class Setting:
    catalog: Catalog
    data: Data
    entries: Combination
    bench: Bench

    @classmethod
    def of(cls, dataset: Given | Data, learner: Given | type, options: Options) -> "Setting":
        if strange := options.keys() - Options.__optional_keys__:
            raise TypeError(f"Unexpected argument {min(strange)!r}.")
        catalog = Catalog(options.get("plugins", ()))
        given = {"dataset": dataset, "learner": learner, "regularizer": options.get("regularizer") or "none"}
        of_data, of_learner, regularizer = (choose_one(catalog, kind, entry) for kind, entry in given.items())
        protocol = Choice(
            Entry("protocol", "all labels", _AllLabels, of_data.entry.origin),
            _AllLabels(),
            of_data.identity,
            of_data.stored,
        )
        entries, data = Combination(of_data, of_learner, regularizer, protocol, None), load(of_data)
        if reason := obstacle(entries, data.info()):
            raise InputError(f"{entries.method} cannot be used on {of_data}: {reason}.")
        if flaw := blankness(data):
            notices.warning("%s in %s.", flaw, of_data)
        trial = Trial("", entries, {}, options.get("seed", 0), 0)
        return cls(
            catalog, data, entries, bench_for(trial, available_devices(options.get("device", "cpu"))[0])
        )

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
            raise InputError(f"{self.entries.dataset} has no unlabelled items. {remedy}")
        return Items.numbered(images) if names is None else Items(np.sort(names), images[np.argsort(names)])


def choose_one(catalog: Catalog, kind: str, given: Given | Data | type) -> Choice:
    named = {f"your {kind}": given} if isinstance(given, Data | type) else given
    choices = [choice for text in register(catalog, kind, named) for choice in catalog.choose(kind, text)]
    if len(choices) != 1:
        raise InputError(f"Give one {kind}, not {len(choices)}.")
    return choices[0]
