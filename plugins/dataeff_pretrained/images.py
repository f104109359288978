"""Learners on a pre-trained image model: frozen, or fine-tuned."""

from collections.abc import Mapping
from typing import Any, ClassVar

import attrs
from attrs.validators import ge, gt, le, optional

from dataeff_core import Array, FrozenLearner, Recipe, Task
from dataeff_core.data import MAX_IMAGE_SIDE
from dataeff_core.frozen import note_pretraining
from dataeff_pretrained.weights import ImageModel, commit_field

_SIZE = optional([ge(16), le(MAX_IMAGE_SIDE)])


@attrs.frozen
class Backbone(ImageModel, FrozenLearner):
    """Frozen features of a Hugging Face image `model`, by name or in a folder, under any `head`.

    `size` is the side of the images that the model gets, rounded up to whole patches; by default its own.
    """

    params_for_check: ClassVar[Mapping[str, Any]] = {"size": 28}

    model: str = "facebook/dinov2-small"
    size: int | None = attrs.field(default=None, validator=_SIZE)
    commit: str | None = commit_field()

    @property
    def flops_per_item(self) -> float:
        """Known for the default model: 21 million weights, each used twice on each of 257 tokens."""
        return 12e9 * ((self.size or 224) / 224) ** 2 if self.model == "facebook/dinov2-small" else 0

    def encode(self, images: Array, device: str) -> Array:
        from dataeff_pretrained.encoder import frozen_features

        note_pretraining(self.pretrained)
        folder = self.folder()
        return frozen_features(folder, self.weights_digest(True), self.side(folder), images, device)


@attrs.frozen
class Finetune(ImageModel):
    """A Hugging Face image `model` with a new classifier, all trained by AdamW in the shared loop.

    The classifier starts as the linear probe, so that its first gradients do not spoil the features.
    """

    layers: ClassVar[tuple[str, ...]] = ("features",)
    params_for_check: ClassVar[Mapping[str, Any]] = {"size": 28, "epochs": 1, "min_steps": 0}

    model: str = "facebook/dinov2-small"
    size: int | None = attrs.field(default=None, validator=_SIZE)
    epochs: int = attrs.field(default=10, validator=ge(1))
    min_steps: int = attrs.field(default=100, validator=ge(0))
    batch_size: int = attrs.field(default=16, validator=ge(2))
    learning_rate: float = attrs.field(default=1e-5, validator=gt(0))
    weight_decay: float = attrs.field(default=0.05, validator=ge(0))
    commit: str | None = commit_field()

    def fit(self, task: Task) -> Any:
        from dataeff_core.nn import fit_network
        from dataeff_pretrained.encoder import with_classifier

        recipe = Recipe(
            epochs=self.epochs,
            min_steps=self.min_steps,
            batch_size=self.batch_size,
            optimizer="adamw",
            learning_rate=self.learning_rate,
            weight_decay=self.weight_decay,
            schedule="cosine",
            warmup=0.1,
            keep_best=True,
        )
        note_pretraining(self.pretrained)
        folder = self.folder()
        return fit_network(
            lambda: with_classifier(folder, self.side(folder), task), task, recipe, self.layers
        )
