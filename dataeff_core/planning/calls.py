"""Asks entries what planning needs to know. A plugin's own bug is reported under its name."""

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
from dataeff_core.contract.recipe import LOGITS
from dataeff_core.data.blank import blankness
from dataeff_core.planning.trial import Combination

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


def obstacle(combination: Combination, info: DataInfo | None) -> str | None:
    """Why these entries cannot work together, if they cannot."""
    pairs = itertools.product(combination.learner.candidates(), combination.regularizer.candidates())
    each = (attrs.evolve(combination, learner=one, regularizer=other) for (_, one), (_, other) in pairs)
    return next(filter(None, (_obstacle(fixed, info) for fixed in each)), None)


def _obstacle(combination: Combination, info: DataInfo | None) -> str | None:
    learner, regularizer, protocol = combination.learner, combination.regularizer, combination.protocol
    name, layers = learner.entry.name, learner.traits.layers
    if info and info.inputs not in learner.traits.inputs:
        return f"{name} takes only {' and '.join(learner.traits.inputs)}, and the data is {info.inputs}"
    if combination.is_regularized:
        if not layers:
            return f"{name} has no layers for a regularizer to act on"
        if missing := [layer for layer in regularizer.traits.layers if layer not in (*layers, LOGITS)]:
            return f"{name} has no layer {missing[0]!r}, only {', '.join(layers)}"
    if combination.selector and not protocol.traits.selects:
        return f"{protocol.entry.name} draws the labels itself, and asks no selector"
    if protocol.traits.needs == "layers" and not layers:
        return f"the protocol traces a network's layers, and {name} has none"
    if protocol.traits.needs == "features" and not learner.traits.gives_features:
        return f"the protocol matches features, and {name} gives none"
    entries = protocol, learner, regularizer, combination.selector
    reasons = (ask(choice, choice.traits.cannot_take, info) for choice in entries if choice and info)
    return next(filter(None, reasons), None)
