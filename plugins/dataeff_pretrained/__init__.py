"""Learners on pre-trained models for images and texts. They need the extra `pretrained`."""

from dataeff_core import Learner, hookimpl
from dataeff_pretrained.images import Backbone, Finetune
from dataeff_pretrained.known import MULTILINGUAL, SIGLIP
from dataeff_pretrained.sentences import Sentences

__all__ = ["MULTILINGUAL", "SIGLIP", "Backbone", "Finetune", "Sentences"]


@hookimpl
def dataeff_learners() -> dict[str, type[Learner]]:
    return {"backbone": Backbone, "finetune": Finetune, "sentences": Sentences}
