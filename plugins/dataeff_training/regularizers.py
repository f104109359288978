"""The regularizers' parameters. Their effects load torch, so each is imported when it starts."""

from collections.abc import Mapping
from typing import Any, ClassVar

import attrs
from attrs.validators import ge, gt, le, lt

from dataeff_core import DataInfo


def _needs_images(name: str, info: DataInfo) -> str | None:
    return None if info.inputs == "images" else f"{name} distorts images, and the network gets {info.inputs}"


@attrs.frozen
class CropFlip:
    """Shift by up to `padding` pixels and mirror half of the images. For writing, set flip=False."""

    title: ClassVar[str] = "Crop and flip"
    paper: ClassVar[str] = "Zagoruyko and Komodakis (2016), wide residual networks"

    padding: int = attrs.field(default=4, validator=[ge(0), le(1024)])
    flip: bool = True

    def cannot_take(self, info: DataInfo) -> str | None:
        return _needs_images("crop-flip", info)

    def start(self, setup: Any) -> Any:
        from dataeff_training.transforms import Cropping

        return Cropping(self.padding, self.flip, setup.seed)


@attrs.frozen
class Mixup:
    """Train on blends of two images and of their labels, in shares drawn from Beta(alpha, alpha)."""

    paper: ClassVar[str] = "Zhang et al. (2018), mixup"

    alpha: float = attrs.field(default=1.0, validator=gt(0))

    def start(self, setup: Any) -> Any:
        from dataeff_training.transforms import Mixing

        return Mixing(self.alpha, setup.n_classes, setup.seed)


@attrs.frozen
class LabelSmoothing:
    """Spread the share `amount` of each target evenly over all classes."""

    title: ClassVar[str] = "Label smoothing"
    paper: ClassVar[str] = "Szegedy et al. (2016), arXiv:1512.00567"

    amount: float = attrs.field(default=0.1, validator=[ge(0), lt(1)])

    def start(self, setup: Any) -> Any:
        from dataeff_training.transforms import Smoothing

        return Smoothing(self.amount, setup.n_classes)


@attrs.frozen
class SupCon:
    """The supervised contrastive loss, which draws a class together and pushes the others away.

    `layers` defaults to the last hidden one.
    """

    title = "SupCon"
    paper: ClassVar[str] = "Khosla et al. (2020), supervised contrastive loss"

    weight: float = attrs.field(default=1.0, validator=ge(0))
    temperature: float = attrs.field(default=0.1, validator=gt(0))
    layers: tuple[str, ...] = ()

    def start(self, setup: Any) -> Any:
        from dataeff_training.supcon import Contrast

        return Contrast(self.weight, self.temperature, self.layers or (setup.last_layer,))


@attrs.frozen
class FixMatch:
    """Train strongly distorted unlabelled images on the confident answers for weakly distorted ones.

    Each step takes `ratio` unlabelled images for each labelled one. An answer counts from `threshold` on.
    """

    title = "FixMatch"
    paper: ClassVar[str] = "Sohn et al. (2020), FixMatch"
    uses_unlabelled: ClassVar[bool] = True
    params_for_check: ClassVar[Mapping[str, Any]] = {"threshold": 0.0}

    weight: float = attrs.field(default=1.0, validator=ge(0))
    threshold: float = attrs.field(default=0.95, validator=[ge(0), le(1)])
    ratio: int = attrs.field(default=7, validator=[ge(1), le(100)])

    def cannot_take(self, info: DataInfo) -> str | None:
        return _needs_images("fixmatch", info)

    def start(self, setup: Any) -> Any:
        from dataeff_training.fixmatch import Consistency

        return Consistency(self.weight, self.threshold, self.ratio, setup.seed)
