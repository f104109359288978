"""What planning can foresee will not work."""

import itertools

import attrs

from dataeff_core.contract.dataset import DataInfo
from dataeff_core.contract.recipe import LOGITS
from dataeff_core.planning.calls import ask
from dataeff_core.planning.trial import Combination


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
