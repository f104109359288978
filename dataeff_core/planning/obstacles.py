"""What planning can foresee will not work."""

from dataeff_core.contract.dataset import DataInfo
from dataeff_core.planning.calls import ask
from dataeff_core.planning.trial import Combination


def obstacle(combination: Combination, info: DataInfo | None) -> str | None:
    """Why these entries cannot work together, if they cannot."""
    learner, regularizer, protocol = combination.learner, combination.regularizer, combination.protocol
    name, layers = learner.entry.name, learner.traits.layers
    if combination.is_regularized:
        if not layers:
            return f"{name} has no layers for a regularizer to act on"
        if missing := [layer for layer in regularizer.traits.layers if layer not in layers]:
            return f"{name} has no layer {missing[0]!r}, only {', '.join(layers)}"
    if protocol.traits.needs == "layers" and not layers:
        return f"the protocol traces a network's layers, and {name} has none"
    if protocol.traits.needs == "features" and not learner.traits.gives_features:
        return f"the protocol matches features, and {name} gives none"
    reasons = (ask(c, c.traits.cannot_take, info) for c in (protocol, learner, regularizer) if info)
    return next(filter(None, reasons), None)
