"""What the learners on a pre-trained model share. Nothing here imports torch."""

import importlib.util
import math
import re
from pathlib import Path
from typing import Any, ClassVar

import attrs

from dataeff_core import DataInfo, InputError
from dataeff_core.data import fingerprint, stamped_digest
from dataeff_pretrained.files import collect_image_model, processor_settings, read_json
from dataeff_pretrained.hub import Store, resolve

_ONE_SIZE = ("levit", "siglip2")
"""Families that cannot take another `size`."""
_STRETCHED_FROM = 384
"""From this size on, the processor of ResNet and ConvNeXt crops nothing."""


def _check_commit(_: object, __: object, commit: str | None) -> None:
    if commit is not None and not re.fullmatch("[0-9a-f]{40}", commit):
        raise ValueError(f"commit must be a commit's whole hash of 40 digits, not {commit!r}.")


def commit_field() -> Any:
    return attrs.field(default=None, kw_only=True, validator=_check_commit)


class HubModel:
    """A learner on the `model` in a folder of that name, or else on the hub, at `commit` if one is given."""

    __slots__ = ()
    library: ClassVar[str]
    model: str
    commit: str | None

    @property
    def pretrained(self) -> str:
        path = Path(self.model).expanduser()
        return path.name if path.is_absolute() else self.model

    def cannot_take(self, info: DataInfo) -> str | None:
        return self._lacks_library()

    def folder(self) -> Path:
        """Return the folder of the model's files, after downloading them if need be."""
        store = self._store(download=True)
        assert store
        return store.folder

    def pinned(self) -> dict[str, str]:
        """Return the parameters that give the weights now in use on any machine."""
        return {} if Path(self.model).expanduser().is_dir() else {"commit": self.folder().name}

    def weights_digest(self, download: bool) -> str:
        store = self._store(download)
        if not store:
            return ""
        return fingerprint(*map(stamped_digest, store.used), *self._method(store.folder))

    def _lacks_library(self) -> str | None:
        if importlib.util.find_spec(self.library):
            return None
        return f'it needs {self.library.replace("_", "-")}: pip install ".[pretrained]" in a clone of dataeff'

    def _store(self, download: bool) -> Store | None:
        reason = self._lacks_library()
        if reason:
            raise InputError(f"Cannot load {self.model}: {reason}.")
        return resolve(self.model, self.commit, self._collect, download)

    def _collect(self, store: Store) -> None:
        raise NotImplementedError

    def _method(self, folder: Path) -> list[str]:
        """Return marks that join the digest where the same weights are used in a revised way."""
        return []


class ImageModel(HubModel):
    """A learner on an image model, which gets images whose side is `size`, or else its own."""

    __slots__ = ()
    library = "transformers"
    size: int | None

    def cannot_take(self, info: DataInfo) -> str | None:
        is_grey_or_rgb = info.shape[:1] in ((1,), (3,))
        return super().cannot_take(info) or (None if is_grey_or_rgb else "it needs grey or RGB images")

    def side(self, folder: Path) -> int | None:
        """Return `size`, rounded up to whole patches: the model would drop the rest of the image."""
        config = _image_config(folder)
        if self.size and config.get("model_type") in _ONE_SIZE:
            raise InputError(f"The model {self.model} takes only images of its own size. Leave out size=.")
        patch = config.get("patch_size")
        return patch * math.ceil(self.size / patch) if self.size and isinstance(patch, int) else self.size

    def image_side(self) -> int | None:
        """Return the side to which the model's processor brings an image, before it crops the centre."""
        folder = self.folder()
        settings = processor_settings(folder)
        resized = _largest_side(settings.get("size"))
        if not resized:
            return self.side(folder)
        cropped = resized
        if settings.get("crop_pct") and resized < _STRETCHED_FROM:
            resized = int(resized / settings["crop_pct"])
        elif settings.get("do_center_crop", True):
            cropped = _largest_side(settings.get("crop_size")) or resized
        return round(resized * (self.side(folder) or cropped) / cropped)

    def _collect(self, store: Store) -> None:
        collect_image_model(store)

    def _method(self, folder: Path) -> list[str]:
        """Mark all but DINOv2, ViT and ResNet as they were first read, so that only theirs stay finished."""
        config, settings = _image_config(folder), processor_settings(folder)
        processor = settings.get("image_processor_type") or settings.get("feature_extractor_type") or "ViT"
        first_families = ("dinov2", "vit") if self.size else ("dinov2", "vit", "resnet")
        is_as_first = (
            self.side(folder) == self.size
            and config.get("model_type") in first_families
            and str(processor).startswith(("Bit", "ViT", "ConvNext"))
        )
        return [] if is_as_first else ["the makers' own preprocessing and embedding"]


def _largest_side(size: int | dict[str, int | None] | None) -> int | None:
    """Read a processor's size, which is a number or has numbers by name."""
    if not isinstance(size, dict):
        return size
    return size.get("shortest_edge") or max(filter(None, size.values()), default=None)


def _image_config(folder: Path) -> dict[str, Any]:
    """Return the model's settings, with those of its image tower if it has several."""
    config = read_json(folder / "config.json")
    return {**(config.get("vision_config") or {}), **config}
