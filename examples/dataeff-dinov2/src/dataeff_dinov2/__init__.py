"""Frozen DINOv2 features as a dataeff learner."""

import functools
from typing import Any, ClassVar

import attrs

from dataeff_core import Array, DataInfo, FrozenLearner, Learner, hookimpl

MODEL = "facebook/dinov2-small"
_MEAN, _DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


@functools.cache
def load_backbone(device: str) -> Any:
    from transformers import AutoModel

    return AutoModel.from_pretrained(MODEL, use_safetensors=True, use_kernels=False).to(device).eval()


@attrs.frozen
class DinoV2(FrozenLearner):
    """Frozen features of DINOv2 ViT-S/14, from whole images enlarged to `size`."""

    revision: ClassVar[int] = 2
    pretrained: ClassVar[str] = "DINOv2 on LVD-142M"

    size: int = attrs.field(default=224, validator=attrs.validators.in_(range(14, 519, 14)))

    def cannot_take(self, info: DataInfo) -> str | None:
        return None if info.shape[0] in (1, 3) else "it needs grey or RGB images"

    def encode(self, images: Array, device: str) -> Array:
        import torch

        mean, deviation = (
            torch.tensor(values, device=device)[:, None, None] for values in (_MEAN, _DEVIATION)
        )
        parts = []
        with torch.no_grad():
            for batch in torch.as_tensor(images, device=device).split(32):
                large = torch.nn.functional.interpolate(batch, self.size, mode="bicubic", antialias=True)
                parts.append(
                    load_backbone(device)((large - mean) / deviation).pooler_output
                )  # grey broadcasts
        return torch.cat(parts).cpu().numpy()


@hookimpl
def dataeff_learners() -> dict[str, type[Learner]]:
    return {"dinov2": DinoV2}
