"""What planning can foresee will not work."""

from dataeff_core.catalog.entries import declared_layers
from dataeff_core.contract.dataset import DataInfo
from dataeff_core.planning.calls import ask
from dataeff_core.planning.trial import Combination


def obstacle(combination: Combination, info: DataInfo) -> str | None:
    """Why these entries cannot work together, if they cannot."""
    learner, regularizer, protocol = combination.learner, combination.regularizer, combination.protocol
    layers = declared_layers(learner.instance)
    if regularizer.entry.name != "none":
        if not layers:
            return f"{learner.entry.name} has no layers for a regularizer to act on"
        if missing := [name for name in declared_layers(regularizer.instance) if name not in layers]:
            return f"{learner.entry.name} has no layer {missing[0]!r}, only {', '.join(layers)}"
    needs = getattr(protocol.instance, "needs", None)
    if needs == "layers" and not layers:
        return f"the protocol traces a network's layers, and {learner.entry.name} has none"
    if needs == "features" and not getattr(learner.instance, "gives_features", True):
        return f"the protocol matches features, and {learner.entry.name} gives none"
    reasons = (ask(choice, "cannot_take", info) for choice in (protocol, learner, regularizer))
    return next(filter(None, reasons), None)
