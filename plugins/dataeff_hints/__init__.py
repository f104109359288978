"""Class-invariance hints (Belharbi et al. 2017), their yardstick `augment`, and the invariance trace."""

from typing import Any, ClassVar, Literal

import attrs
from attrs.validators import ge, le, lt

from dataeff_core import DataInfo, Protocol, Regularizer, hookimpl
from dataeff_hints.invariance import Invariance


@attrs.frozen
class _Hint:
    """`layers` defaults to the last hidden one. `order` places the hint's step, or sums the losses."""

    distance: ClassVar[str]

    weight: float = attrs.field(default=1.0, validator=ge(0))
    layers: tuple[str, ...] = ()
    start_epoch: int = attrs.field(default=2, validator=ge(1))
    order: Literal["hint-first", "hint-second", "sum"] = "hint-first"

    def start(self, setup: Any) -> Any:
        from dataeff_hints.penalties import HintEffect

        layers = self.layers or (setup.last_layer,)
        return HintEffect(self.distance, self.weight, layers, self.start_epoch, self.order)


@attrs.frozen
class Sed(_Hint):
    """Pulls a network's activations for items of one class together, by squared Euclidean distance."""

    title = "SED hint"
    paper: ClassVar[str] = "Belharbi, Chatelain, Hérault and Adam (2017), arXiv:1709.01867"
    distance = "sed"


@attrs.frozen
class Nmd(_Hint):
    """Pulls a network's activations for items of one class together, by normalized Manhattan distance."""

    title = "NMD hint"
    paper: ClassVar[str] = "Belharbi, Chatelain, Hérault and Adam (2017), arXiv:1709.01867"
    distance = "nmd"


@attrs.frozen
class AngularSimilarity(_Hint):
    """Pulls a network's activations for items of one class together, by the angle between them."""

    title = "Angular hint"
    paper: ClassVar[str] = "Belharbi, Chatelain, Hérault and Adam (2017), arXiv:1709.01867"
    distance = "as"


@attrs.frozen
class Augment:
    """Trains on images that are slightly turned, sheared, scaled and shifted at random.

    Angles are in degrees; `scale` and `shift` are shares of the image.
    """

    paper: ClassVar[str] = "dataeff's own"

    rotation: float = attrs.field(default=10.0, validator=[ge(0), le(180)])
    shear: float = attrs.field(default=10.0, validator=[ge(0), lt(90)])
    scale: float = attrs.field(default=0.1, validator=[ge(0), lt(1)])
    shift: float = attrs.field(default=0.07, validator=[ge(0), le(1)])

    def cannot_take(self, info: DataInfo) -> str | None:
        if info.inputs == "images":
            return None
        return f"augment distorts images, and the network gets {info.inputs}"

    def start(self, setup: Any) -> Any:
        from dataeff_hints.distortion import Distortion

        return Distortion(self.rotation, self.shear, self.scale, self.shift, setup.seed)


@hookimpl
def dataeff_regularizers() -> dict[str, type[Regularizer]]:
    return {"sed": Sed, "nmd": Nmd, "as": AngularSimilarity, "augment": Augment}


@hookimpl
def dataeff_protocols() -> dict[str, type[Protocol]]:
    return {"invariance": Invariance}
