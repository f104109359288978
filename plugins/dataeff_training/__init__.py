"""The baselines of today's papers: a residual network, and the regularizers that usually go with it."""

from dataeff_core import Learner, Regularizer, hookimpl
from dataeff_training.regularizers import CropFlip, FixMatch, LabelSmoothing, Mixup, SupCon
from dataeff_training.resnet import ResNet


@hookimpl
def dataeff_learners() -> dict[str, type[Learner]]:
    return {"resnet": ResNet}


@hookimpl
def dataeff_regularizers() -> dict[str, type[Regularizer]]:
    return {
        "crop-flip": CropFlip,
        "mixup": Mixup,
        "label-smoothing": LabelSmoothing,
        "supcon": SupCon,
        "fixmatch": FixMatch,
    }


__all__ = ["CropFlip", "FixMatch", "LabelSmoothing", "Mixup", "ResNet", "SupCon"]
