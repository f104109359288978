"""What the frozen learners on a pre-trained model share. Importing this does not import torch."""

from typing import Any, cast

import attrs

from dataeff_core import Array, DataInfo, FrozenLearner
from dataeff_core.frozen import encoder_key
from dataeff_pretrained.known import KNOWN
from dataeff_pretrained.precision import asks_for_float32
from dataeff_pretrained.weights import HubModel

_SHARE_OF_PEAK = 0.65
"""How much of the speed of a large matrix product these models reach."""


class PretrainedEncoder(HubModel, FrozenLearner):
    """A frozen model that embeds the classes' names if `names` is set."""

    __slots__ = ()
    head_parameters = ("head", "names")
    names: bool

    @property
    def gives_class_features(self) -> bool:
        return self.names

    @property
    def flops_per_item(self) -> float:
        return KNOWN[self.model].flops if self.model in KNOWN else 0

    def cannot_take(self, info: DataInfo) -> str | None:
        if self.names and info.target == "number":
            return "numbers have no names to learn from, so leave out names=True"
        return super().cannot_take(info)

    def cache_key(self) -> str:
        """Features that were asked for in float32 are kept apart, so that none is ever of less precision."""
        variant = "float32" if asks_for_float32() else ""
        return encoder_key(self._of_items(), without=self.head_parameters, variant=variant)

    def estimated_seconds(self, items: Array | None) -> float:
        from dataeff_pretrained.onednn import peak_flops

        return self.flops_per_item / (_SHARE_OF_PEAK * peak_flops()) if self.flops_per_item else 0

    def _of_items(self) -> Any:
        """Return the plainest learner that encodes items as this one does, so that they share a cache."""
        return attrs.evolve(cast(Any, self), names=False)
