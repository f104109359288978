"""The effects of all the regularizers of one fit."""

from collections.abc import Mapping

import attrs
from torch import Tensor, nn

from dataeff_core.base.errors import ContractError
from dataeff_core.contract.interfaces import Regularizer
from dataeff_core.contract.recipe import Setup
from dataeff_core.contract.traits import Traits
from dataeff_core.nn.effect import Effect

_SEED_SPACING = 1_000_003  # parts that share a seed would draw the same numbers


class Effects(Effect):
    """The shared loop steps through `parts`. To any other loop it is one effect, with penalties summed."""

    def __init__(self, regularizer: Regularizer | None, setup: Setup) -> None:
        super().__init__()
        self.parts: list[Effect] = []
        self.pool_readers: list[Effect] = []
        self._softeners: list[Effect] = []
        for place, part in enumerate(_parts_of(regularizer)):
            seed = (setup.seed + place * _SEED_SPACING) % 2**31 if place else setup.seed
            effect = part.start(attrs.evolve(setup, seed=seed))
            if not isinstance(effect, Effect):
                raise ContractError("A regularizer's start() must return a dataeff_core.nn.Effect.")
            if effect.alternate and effect.alternate not in ("before", "after"):
                raise ContractError(f"alternate must be 'before', 'after' or None, not {effect.alternate!r}.")
            self.parts.append(effect)
            if Traits.of(part, "regularizer").uses_unlabelled:
                self.pool_readers.append(effect)
        self._registered = nn.ModuleList(self.parts)
        self.start_epoch = max((effect.start_epoch for effect in self.parts), default=1)

    def transform(self, images: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
        self._softeners = []
        for effect in self.parts:
            given = targets
            images, targets = effect.transform(images, given)
            if targets is not given and targets.ndim == 2:
                self._softeners.append(effect)
        return images, targets

    def penalty(self, activations: Mapping[str, Tensor], targets: Tensor) -> Tensor | None:
        return total(*(self.penalty_of(effect, activations, targets) for effect in self.parts))

    def penalty_of(self, effect: Effect, activations: Mapping[str, Tensor], targets: Tensor) -> Tensor | None:
        """Probabilities go only to an effect that made them. The others get the likeliest class."""
        if targets.ndim == 2 and effect not in self._softeners:
            targets = targets.argmax(1)
        return one_value("penalty", effect.penalty(activations, targets))


def _parts_of(regularizer: Regularizer | None) -> list[Regularizer]:
    if (parts := getattr(regularizer, "combined_parts", None)) is not None:
        return [single for part in parts for single in _parts_of(part)]
    return [] if regularizer is None else [regularizer]


def one_value(method: str, value: Tensor | None) -> Tensor | None:
    if value is not None and not (isinstance(value, Tensor) and value.numel() == 1):
        raise ContractError(f"{method}() must return a tensor of one value, or None. Take the mean.")
    return value


def total(*terms: Tensor | None) -> Tensor | None:
    present = [term for term in terms if term is not None]
    return sum(present[1:], present[0]) if present else None
