"""Learners on a pre-trained image model: frozen, or fine-tuned."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import attrs
from attrs.validators import ge, gt, le, optional

from dataeff_core import Array, Recipe, Task
from dataeff_core.data import MAX_IMAGE_SIDE
from dataeff_core.frozen import Encoding, note_pretraining
from dataeff_pretrained.files import collect_text_tower
from dataeff_pretrained.frozen import PretrainedEncoder
from dataeff_pretrained.hub import Store
from dataeff_pretrained.known import DINOV2
from dataeff_pretrained.weights import ImageModel, commit_field

_SIZE = optional([ge(16), le(MAX_IMAGE_SIDE)])


@attrs.frozen
class Backbone(ImageModel, PretrainedEncoder):
    """Turns images into features with a pre-trained model, by default DINOv2-small, for any `head`.

    `model` is a Hugging Face name or a folder, and stays frozen. `size` is the side of the images that the
    model gets, rounded up to whole patches; by default its own. With `names`, the text tower of CLIP or
    SigLIP embeds the classes' names for a head that reads them.
    """

    paper: ClassVar[tuple[str, ...]] = (
        "Oquab et al. (2023), DINOv2, arXiv:2304.07193",
        "Zhai et al. (2023), SigLIP, arXiv:2303.15343",
        "He et al. (2016), ResNet, arXiv:1512.03385",
    )
    params_for_check: ClassVar[Mapping[str, Any]] = {"size": 28}

    model: str = DINOV2
    size: int | None = attrs.field(default=None, validator=_SIZE)
    names: bool = attrs.field(default=False, kw_only=True)
    commit: str | None = commit_field()

    @property
    def flops_per_item(self) -> float:
        return super().flops_per_item * ((self.size or 224) / 224) ** 2

    def encode(self, images: Array, device: str) -> Array:
        from dataeff_pretrained.encoder import frozen_features

        note_pretraining(self.pretrained)
        folder, digest = self.folder(), self._of_items().weights_digest(True)
        return frozen_features(folder, digest, self.side(folder), images, device)

    def class_features(self, task: Task, encoding: Encoding) -> Array | None:
        """A class without a description gets the caption that these models' makers use."""
        captions = tuple(
            f"a photo of a {name.replace('_', ' ')}." if description == name else description
            for name, description in zip(task.classes, task.descriptions, strict=True)
        )
        return super().class_features(attrs.evolve(task, descriptions=captions), encoding)

    def encode_names(self, names: Sequence[str], device: str) -> Array:
        from dataeff_pretrained.towers import embed_names

        with_tokenizer = attrs.evolve(self, names=True)
        return embed_names(with_tokenizer.folder(), with_tokenizer.weights_digest(True), names, device)

    def _collect(self, store: Store) -> None:
        if self.names:
            collect_text_tower(store)
        super()._collect(store)


@attrs.frozen
class Finetune(ImageModel):
    """Trains all the weights of a pre-trained image model further, on the labelled images.

    `model` is a Hugging Face name or a folder. It gets a new classifier, and trains by AdamW in the shared
    loop. The classifier starts as the linear probe, so that its first gradients do not spoil the features.
    """

    title: ClassVar[str] = "Fine-tuning"
    paper: ClassVar[str] = "Oquab et al. (2023), DINOv2, arXiv:2304.07193"
    layers: ClassVar[tuple[str, ...]] = ("features",)
    params_for_check: ClassVar[Mapping[str, Any]] = {"size": 28, "epochs": 1, "min_steps": 0}

    model: str = DINOV2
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
