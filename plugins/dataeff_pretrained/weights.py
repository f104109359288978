"""Finds a model's files, on the Hugging Face hub or in a folder, without importing torch."""

import importlib.util
import json
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from dataeff_core import DataInfo, InputError
from dataeff_core.data import fingerprint, stamped_digest

_SETTINGS = ("config.json", "preprocessor_config.json")
_WEIGHTS, _INDEX = "model.safetensors", "model.safetensors.index.json"
_NO_EXTRA = 'it needs transformers: pip install ".[pretrained]" in a clone of dataeff'


class HubModel:
    """What the learners share. `model` is a folder if there is one of that name."""

    __slots__ = ()
    model: str

    @property
    def pretrained(self) -> str:
        path = Path(self.model).expanduser()
        return path.name if path.is_absolute() else self.model

    def cannot_take(self, info: DataInfo) -> str | None:
        if not importlib.util.find_spec("transformers"):
            return _NO_EXTRA
        return None if info.shape[0] in (1, 3) else "it needs grey or RGB images"

    def folder(self) -> Path:
        return self._files(download=True)[0].parent

    def weights_digest(self, download: bool) -> str:
        files = self._files(download)
        return fingerprint(*map(stamped_digest, files)) if files else ""

    def _files(self, download: bool) -> list[Path]:
        """The settings, then the weights. None where they would have to be downloaded."""
        if (folder := Path(self.model).expanduser()).is_dir():
            return _listed(self.model, lambda name: folder / name if (folder / name).is_file() else None)
        if not importlib.util.find_spec("transformers"):
            raise InputError(f"Cannot load {self.model}: {_NO_EXTRA}.")
        with suppress(InputError):
            return _listed(self.model, lambda name: _from_hub(self.model, name, download=False))
        return (
            _listed(self.model, lambda name: _from_hub(self.model, name, download=True)) if download else []
        )


def _listed(model: str, find: Callable[[str], Path | None]) -> list[Path]:
    def required(name: str) -> Path:
        if path := find(name):
            return path
        why = " Other formats are not read, since they can run code." if name == _WEIGHTS else ""
        raise InputError(f"The model {model} has no {name}.{why}")

    settings = list(map(required, _SETTINGS))
    if not find(_WEIGHTS) and (index := find(_INDEX)):
        return [*settings, *map(required, sorted(set(json.loads(index.read_bytes())["weight_map"].values())))]
    return [*settings, required(_WEIGHTS)]


def _from_hub(model: str, name: str, *, download: bool) -> Path | None:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import EntryNotFoundError, LocalEntryNotFoundError

    try:
        return Path(hf_hub_download(model, name, local_files_only=not download))
    except Exception as error:  # the hub's client raises its own errors and those of its HTTP library
        is_unreachable = isinstance(error, LocalEntryNotFoundError) and download
        if isinstance(error, EntryNotFoundError) and not is_unreachable:
            return None
        raise InputError(
            f"The model {model!r} is no folder, and cannot be had from the Hugging Face hub "
            f"({type(error).__name__}). Check its name and the network; or copy its {', '.join(_SETTINGS)} "
            f'and {_WEIGHTS} into a folder, and give model="that/folder".'
        ) from None
