"""Calls into a chosen entry while planning. A plugin's own bug is reported under its name."""

import itertools
from collections.abc import Callable
from typing import Any, TypeVar

import attrs

from dataeff_core.base.errors import ContractError, InputError, notices
from dataeff_core.base.limits import MAX_TRIALS
from dataeff_core.catalog.entries import Choice
from dataeff_core.contract.dataset import Data, DataInfo
from dataeff_core.contract.points import iterate_points
from dataeff_core.contract.protocol import Point
from dataeff_core.data.blank import blankness

Answer = TypeVar("Answer")


def ask(choice: Choice, method: Callable[..., Answer], *arguments: Any) -> Answer:
    try:
        return method(*arguments)
    except InputError:
        raise
    except Exception as error:
        cause = error if isinstance(error, ContractError) else f"{type(error).__name__}: {error}"
        name = getattr(method, "__name__", "a method")
        raise InputError(f"The {choice.entry.kind} {choice} failed in {name}(): {cause}") from error


def points_of(protocol: Choice, most: int = MAX_TRIALS) -> list[Point]:
    try:
        return list(itertools.islice(iterate_points(protocol.instance), most))
    except (TypeError, ValueError) as error:
        raise InputError(f"The protocol {protocol} cannot list its points: {error}") from error


def load(dataset: Choice) -> Data:
    data = ask(dataset, dataset.instance.load)
    if not isinstance(data, Data):
        raise InputError(f"The dataset {dataset} must return dataeff_core.Data, not {type(data).__name__}.")
    return data


def describe(dataset: Choice, *, fetch: bool = True) -> DataInfo | None:
    """What the dataset declares, or else what its data shows. None where only a download might tell."""
    info, sources = ask(dataset, dataset.traits.describe), dataset.traits.sources
    is_here = sources is not None and not any(source.missing() for source in sources)
    if not (fetch or is_here) or (info and info.fingerprint):
        return info
    if flaw := blankness(data := load(dataset)):
        notices.warning("%s in %s, so its scores may mean nothing.", flaw, dataset)
    return data.info()


@attrs.frozen
class Descriptions:
    """Each dataset is described once, and gives its notices once."""

    fetch: bool
    _known: dict[str, DataInfo | None] = attrs.Factory(dict)

    def of(self, dataset: Choice) -> DataInfo | None:
        if (key := repr(dataset.instance) + dataset.entry.name) not in self._known:
            self._known[key] = info = describe(dataset, fetch=self.fetch)
            if info and info.n_unlabelled and len(info.classes) < 2:
                raise InputError(
                    f"{dataset} needs labels of two or more classes. `dataeff suggest` says what to label."
                )
        return self._known[key]
