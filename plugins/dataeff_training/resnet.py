"""The learner `resnet`."""

from collections.abc import Mapping
from typing import Any, ClassVar

import attrs
from attrs.validators import ge, in_, le

from dataeff_core import DataInfo, OptimizerName, Recipe, ScheduleName, TorchLearner, UsualRate

_RECIPE = attrs.fields(Recipe)
_RATE: float = UsualRate(0.03)
_MOST_PIXELS = 256 * 256


@attrs.frozen(kw_only=True)
class ResNet(TorchLearner):
    """A small wide residual network, trained with SGD on a cosine schedule. Add `crop-flip` for photographs.

    It is WRN-`depth`-`width` of Zagoruyko and Komodakis (2016); papers on small data use depth=16, width=8.
    """

    title = "ResNet"
    paper: ClassVar[str] = "Zagoruyko and Komodakis (2016), wide residual networks"
    layers: ClassVar[tuple[str, ...]] = ("h1", "h2", "h3", "features")
    params_for_check: ClassVar[Mapping[str, Any]] = {"epochs": 2, "min_steps": 30, "width": 1}
    keep_best: ClassVar[bool] = False  # the schedule ends on its best weights

    depth: int = attrs.field(default=10, validator=in_((10, 16, 22, 28, 34, 40)))
    width: int = attrs.field(default=2, validator=[ge(1), le(12)])
    min_steps: int = attrs.field(default=2000, validator=ge(0))
    batch_size: int = attrs.field(default=25, validator=ge(2))
    learning_rate: float = attrs.field(default=_RATE, validator=_RECIPE.learning_rate.validator)
    optimizer: OptimizerName = "sgd"
    nesterov: bool = True
    weight_decay: float = attrs.field(default=0.005, validator=_RECIPE.weight_decay.validator)
    schedule: ScheduleName = "cosine"

    def cannot_take(self, info: DataInfo) -> str | None:
        _, height, width = info.shape
        if height * width > _MOST_PIXELS:
            return f"it takes images up to 256×256, and these are {height}×{width}; shrink them"
        return None

    def build(self, shape: tuple[int, ...], n_classes: int) -> Any:
        from dataeff_training.wide_resnet import wide_resnet

        return wide_resnet(shape[0], n_classes, self.depth, self.width)
