"""A pre-trained model as a module from images to one vector each."""

import functools
import inspect
from collections import OrderedDict
from pathlib import Path
from typing import Any, Self

import torch
from torch import Tensor, nn

from dataeff_core import Array, InputError, Task
from dataeff_core.frozen import fit_probe
from dataeff_core.nn import exact_float32, in_batches
from dataeff_pretrained.preprocessing import Preprocessing

_IMAGES_AT_ONCE = {"cpu": 8, "cuda": 128}


class Encoder(nn.Module):
    def __init__(self, folder: Path, side: int | None) -> None:
        super().__init__()
        self.preprocess, self.body = Preprocessing.read(folder, side), _load(folder)
        takes_any_size = "interpolate_pos_encoding" in inspect.signature(self.body.forward).parameters
        self._options = {"interpolate_pos_encoding": True} if side and takes_any_size else {}
        names = [name for name, _ in self.body.named_parameters()]
        self._has_class_token = any(name.endswith(("cls_token", "class_embedding")) for name in names)

    def train(self, mode: bool = True) -> Self:
        """A few small batches would spoil the statistics of batch normalization."""
        return super().train(False)

    def forward(self, images: Tensor) -> Tensor:
        # Not the pooler's output: a checkpoint for classification has no weights for it.
        hidden: Tensor = self.body(pixel_values=self.preprocess(images), **self._options).last_hidden_state
        if hidden.ndim == 4:
            return hidden.mean((2, 3))
        return hidden[:, 0] if self._has_class_token else hidden.mean(1)


def _load(folder: Path) -> Any:
    import transformers

    transformers.logging.set_verbosity_error()  # it would list the classifier that is left out
    transformers.logging.disable_progress_bar()
    with torch.random.fork_rng([]):
        model, found = transformers.AutoModel.from_pretrained(
            folder,
            use_safetensors=True,
            trust_remote_code=False,
            local_files_only=True,
            output_loading_info=True,
        )
    if missing := sorted(
        key for key in found["missing_keys"] if "pooler" not in key and "num_batches" not in key
    ):
        raise InputError(f"The model in {folder} lacks {len(missing)} of its weights, such as {missing[0]}.")
    return getattr(model, "vision_model", model).float()


@functools.lru_cache(maxsize=1)
def _frozen(folder: Path, _digest: str, side: int | None, device: str) -> Encoder:
    return Encoder(folder, side).to(device).eval()


def _features(encoder: Encoder, images: Array, device: str) -> Array:
    inputs = torch.as_tensor(images, device=device)
    with torch.no_grad(), exact_float32():
        return in_batches(encoder, inputs, _IMAGES_AT_ONCE[inputs.device.type]).cpu().numpy()


def frozen_features(folder: Path, digest: str, side: int | None, images: Array, device: str) -> Array:
    return _features(_frozen(folder, digest, side, device), images, device)


def with_classifier(folder: Path, side: int | None, task: Task) -> nn.Module:
    """The classifier starts as the linear probe."""
    encoder = Encoder(folder, side).to(task.device).eval()
    features = _features(encoder, task.train.images, task.device)
    weights, biases = fit_probe(features, task.train.labels, task.n_classes).linear_map()
    output = nn.Linear(features.shape[1], task.n_classes)
    with torch.no_grad():
        output.weight.copy_(torch.as_tensor(weights))
        output.bias.copy_(torch.as_tensor(biases))
    return nn.Sequential(OrderedDict(encoder=encoder, output=output))
