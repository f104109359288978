"""Several regularizers as one."""

from typing import TYPE_CHECKING

import attrs

from dataeff_core.contract.dataset import DataInfo
from dataeff_core.contract.interfaces import Regularizer
from dataeff_core.contract.traits import Traits

if TYPE_CHECKING:
    from dataeff_core.nn import Effect, Setup


@attrs.frozen
class Combined:
    """Transforms apply in the order of the parts. Each penalty keeps its `alternate` and `start_epoch`."""

    parts: tuple[Regularizer, ...] = attrs.field(converter=tuple)

    @property
    def layers(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(layer for traits in self._traits() for layer in traits.layers))

    @property
    def uses_unlabelled(self) -> bool:
        return any(traits.uses_unlabelled for traits in self._traits())

    def cannot_take(self, info: DataInfo) -> str | None:
        return next(filter(None, (traits.cannot_take(info) for traits in self._traits())), None)

    def start(self, setup: "Setup") -> "Effect":
        from dataeff_core.nn.effects import Effects

        return Effects(self, setup)

    def _traits(self) -> list[Traits]:
        return [Traits.of(part, "regularizer") for part in self.parts]


def parts_of(regularizer: Regularizer | None) -> list[Regularizer]:
    if isinstance(regularizer, Combined):
        return [single for part in regularizer.parts for single in parts_of(part)]
    return [] if regularizer is None else [regularizer]
