"""A pre-trained image model as a module from images to one vector each."""

import functools
import inspect
import math
from collections import OrderedDict
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Self

import torch
import transformers
from torch import Tensor, nn

from dataeff_core import Array, InputError, Task
from dataeff_core.frozen import fit_probe, note_provenance
from dataeff_core.nn import exact_float32, in_batches
from dataeff_pretrained.fast_images import speed_up_image_model
from dataeff_pretrained.loading import OPTIONS, for_inference, loading, require_all_weights
from dataeff_pretrained.precision import asks_for_float32
from dataeff_pretrained.preprocessing import preprocessing

_IMAGES_AT_ONCE = {"cpu": 8, "cuda": 128}


class Encoder(nn.Module):
    """Gives the embedding that the model's makers use."""

    def __init__(self, folder: Path, side: int | None) -> None:
        super().__init__()
        with loading(folder):
            self.preprocess, self.body = preprocessing(folder, side), _load(folder)
        self._side = side
        self._run = "get_image_features" if hasattr(self.body, "get_image_features") else "forward"
        self._options = _options(getattr(self.body, self._run), self.body.config, side)
        names = [name for name, _ in self.body.named_parameters()]
        self._has_class_token = any(name.endswith(("cls_token", "class_embedding")) for name in names)
        self._embeddings = ["image_embeds", "cls_token_value"]
        # The pooler of ViT and DeiT is a further layer, which their makers never trained.
        if not any(name.startswith("pooler.dense.") for name in names):
            self._embeddings.append("pooler_output")

    def train(self, mode: bool = True) -> Self:
        """Stay in evaluation mode: a few small batches would spoil the statistics of batch normalization."""
        return super().train(False)

    def forward(self, images: Tensor) -> Tensor:
        inputs = self.preprocess(images)
        if self.body.config.model_type == "vit_mae":  # it would shuffle the patches, by random noise
            patches = math.prod(n // self.body.config.patch_size for n in inputs["pixel_values"].shape[2:])
            inputs["noise"] = torch.arange(patches, device=images.device).expand(len(images), -1)
        try:
            output: Mapping[str, Tensor] = getattr(self.body, self._run)(**inputs, **self._options)
        except (RuntimeError, ValueError) as error:
            if not self._side or "memory" in str(error):
                raise
            raise InputError(
                f"The model cannot take images of {self._side} pixels. Change or leave out size=. ({error})"
            ) from error
        for name in self._embeddings:
            if name in output:
                return output[name].flatten(1)
        hidden = output["last_hidden_state"]
        if hidden.ndim == 4:
            return hidden.mean((2, 3))
        return hidden[:, 0] if self._has_class_token else hidden.mean(1)


def _options(run: Callable[..., Any], config: Any, side: int | None) -> dict[str, bool]:
    """Return what lets a model take images of another size than its own."""
    options = {}
    if side and "interpolate_pos_encoding" in inspect.signature(run).parameters:
        options["interpolate_pos_encoding"] = True
    if side and config.model_type == "swin":
        last_stage = math.ceil(side / config.patch_size / 2 ** (len(config.depths) - 1))
        options["always_partition"] = last_stage < config.window_size  # it then pads to a whole window
    return options


def _load(folder: Path) -> Any:
    config = transformers.AutoConfig.from_pretrained(folder, trust_remote_code=False, local_files_only=True)
    if config.model_type == "vit_mae":
        config.mask_ratio = 0.0
    # AutoModel would drop the projection of an image tower that was saved without its text tower.
    projected = [name for name in config.architectures or () if name.endswith("VisionModelWithProjection")]
    model_class = getattr(transformers, projected[0]) if projected else transformers.AutoModel
    model, found = model_class.from_pretrained(
        folder,
        config=config,
        trust_remote_code=False,
        local_files_only=True,
        output_loading_info=True,
        **OPTIONS,
    )
    require_all_weights(folder, found)
    if hasattr(model, "text_model"):
        del model.text_model
    return model


@functools.lru_cache(maxsize=3)
def _frozen(folder: Path, _digest: str, side: int | None, device: str, exact: bool) -> tuple[Encoder, str]:
    """Return the encoder, and the name of its precision."""
    encoder = Encoder(folder, side)
    return encoder, for_inference(encoder.body, device, speed_up_image_model, exact=exact)


def _features(encoder: Encoder, images: Array, device: str) -> Array:
    inputs = torch.as_tensor(images, device=device)
    with torch.no_grad(), exact_float32():
        return in_batches(encoder, inputs, _IMAGES_AT_ONCE[inputs.device.type]).cpu().numpy()


def frozen_features(folder: Path, digest: str, side: int | None, images: Array, device: str) -> Array:
    encoder, precision = _frozen(folder, digest, side, device, asks_for_float32())
    note_provenance("precision", precision)
    return _features(encoder, images, device)


def with_classifier(folder: Path, side: int | None, task: Task) -> nn.Module:
    """Return the encoder under a classifier that starts as the linear probe."""
    encoder = Encoder(folder, side).to(task.device).eval()
    features = _features(encoder, task.train.images, task.device)
    weights, biases = fit_probe(features, task.train.labels, task.n_classes).linear_map()
    output = nn.Linear(features.shape[1], task.n_classes)
    with torch.no_grad():
        output.weight.copy_(torch.as_tensor(weights))
        output.bias.copy_(torch.as_tensor(biases))
    return nn.Sequential(OrderedDict(encoder=encoder, output=output))
