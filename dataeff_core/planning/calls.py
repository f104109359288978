"""Asks entries what planning needs to know. A plugin's own bug is reported under its name."""

import itertools
from collections.abc import Callable
from typing import Any, TypeVar

import attrs

from dataeff_core.base.errors import ContractError, InputError, notices
from dataeff_core.base.limits import MAX_TRIALS
from dataeff_core.catalog.entries import Choice, NoRegularizer
from dataeff_core.catalog.heads import takes_head
from dataeff_core.contract.dataset import Data, DataInfo
from dataeff_core.contract.protocol import Point
from dataeff_core.contract.recipe import LOGITS
from dataeff_core.contract.targets import CLASS, TARGETS
from dataeff_core.data.blank import blankness
from dataeff_core.fitting.fitter import Candidate
from dataeff_core.planning.points import iterate_points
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
    """Describes each dataset once, so that it gives its notices once."""

    fetch: bool
    _known: dict[str, DataInfo | None] = attrs.Factory(dict)

    def of(self, dataset: Choice) -> DataInfo | None:
        if (key := repr(dataset.instance) + dataset.entry.name) not in self._known:
            self._known[key] = info = describe(dataset, fetch=self.fetch)
            if info and info.n_unlabelled and len(info.classes) < info.target.fewest_classes:
                wanted = "two or more classes" if info.target.fewest_classes > 1 else info.target.plural
                raise InputError(f"{dataset} needs labels of {wanted}. `dataeff suggest` says what to label.")
        return self._known[key]


def candidates_of(learner: Choice, regularizer: Choice) -> list[Candidate]:
    """Return each setting among which a fit chooses: one, where nothing is tuned."""
    learner.note_code()
    return [
        Candidate(
            one.instance,
            None if other.entry.cls is NoRegularizer else other.instance,
            {
                **ours,
                **{f"regularizer.{key}" if key in ours else key: value for key, value in theirs.items()},
            },
        )
        for ours, one in learner.candidates()
        for theirs, other in regularizer.candidates()
    ]


def obstacle(combination: Combination, info: DataInfo | None) -> str | None:
    """Return why these entries cannot work together, if they cannot."""
    learner, protocol, selector = combination.learner, combination.protocol, combination.selector
    name, each = learner.entry.name, [one.traits for _, one in learner.candidates()]
    if selector and not protocol.traits.selects:
        return f"{protocol.entry.name} draws the labels itself, and asks no selector"
    if protocol.traits.needs == "layers" and not all(traits.layers for traits in each):
        return f"the protocol traces a network's layers, and {name} has none"
    if protocol.traits.needs == "features" and not all(traits.gives_features for traits in each):
        return f"the protocol matches features, and {name} gives none"
    return (
        refusal(info, protocol)
        or method_obstacle(learner, combination.regularizer, info)
        or refusal(info, selector)
    )


def method_obstacle(learner: Choice, regularizer: Choice, info: DataInfo | None) -> str | None:
    """Return why this learner cannot be fitted to this data with this regularizer, if it cannot."""
    info = info and info.for_learner(learner.traits)
    for (_, one), (_, other) in itertools.product(learner.candidates(), regularizer.candidates()):
        name, layers = one.entry.name, one.traits.layers
        has_head = takes_head(one.entry.cls)
        if info and info.inputs not in one.traits.inputs:
            return f"{name} takes only {' and '.join(one.traits.inputs)}, and the data is {info.inputs}"
        if other.entry.cls is not NoRegularizer and not layers:
            can_use_adapter = has_head and (info is None or info.target == CLASS)
            advice = "; the head adapter has" if can_use_adapter else ""
            return f"{name} has no layers for a regularizer to act on{advice}"
        if one.traits.needs_class_features:
            needy = one.parts[1].entry.name if one.parts else name
            return f"{needy} needs an encoder that embeds the classes' names, as names=True asks for"
        if missing := [layer for layer in other.traits.layers if layer not in (*layers, LOGITS)]:
            return f"{name} has no layer {missing[0]!r}, only {', '.join(layers)}"
        # Under a frozen learner, a regularizer acts on the head, which gets vectors.
        network_info = attrs.evolve(info, inputs="vectors") if info and has_head else info
        if reason := refusal(info, one) or refusal(network_info, other):
            return reason
    return None


def refusal(info: DataInfo | None, choice: Choice | None) -> str | None:
    """Return why this entry cannot take this data, if it cannot."""
    if not (choice and info):
        return None
    targets = choice.traits.targets
    if choice.entry.kind != "regularizer" and info.target not in targets:
        name = choice.entry.name
        if choice.parts and info.target not in choice.parts[1].traits.targets:
            name = f"the head {choice.parts[1].entry.name}"
        taken = " and ".join(TARGETS[target].plural for target in targets)
        return f"{name} takes only {taken}, and the labels are {info.target.plural}"
    return ask(choice, choice.traits.cannot_take, info)
