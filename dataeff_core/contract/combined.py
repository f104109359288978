"""Several regularizers as one."""

from typing import TYPE_CHECKING

import attrs

from dataeff_core.contract.interfaces import Regularizer

if TYPE_CHECKING:
    from dataeff_core.nn import Effect, Setup


@attrs.frozen
class Combined:
    """Transforms apply in the order of the parts. Each penalty keeps its `alternate` and `start_epoch`."""

    parts: tuple[Regularizer, ...] = attrs.field(converter=tuple)

    def start(self, setup: "Setup") -> "Effect":
        from dataeff_core.nn.effects import Effects

        return Effects(self, setup)


def parts_of(regularizer: Regularizer | None) -> list[Regularizer]:
    if isinstance(regularizer, Combined):
        return [single for part in regularizer.parts for single in parts_of(part)]
    return [] if regularizer is None else [regularizer]
