"""Which of a model's files are read. A model that would make its library read or run more is refused."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from dataeff_core import InputError
from dataeff_pretrained.hub import Store
from dataeff_pretrained.known import SIGLIP

_WEIGHTS, _INDEX = "model.safetensors", "model.safetensors.index.json"
_REDIRECTS = {
    *("transformers_weights", "configuration_files", "quantization_config", "gguf_file", "variant"),
    *("adapter_kwargs", "kernel_config", "tokenizer_name_or_path", "fast_tokenizer_files"),
}
"""Settings that make a library load other files than those of the digest, or fetch code."""
_VOCABULARIES = (
    *("tokenizer.json", "vocab.txt", "vocab.json"),
    *("sentencepiece.bpe.model", "spiece.model", "spm.model", "tokenizer.model"),
)
_TOKENIZER_PARTS = ("special_tokens_map.json", "added_tokens.json", "merges.txt", "chat_template.jinja")
_WITH_TEXT_TOWER = ("clip", "siglip", "siglip2")
_MODULE = re.compile(
    r"sentence_transformers\.[\w.]*\b(Transformer|StaticEmbedding|Pooling|Dense|LayerNorm|Normalize)"
)


def read_json(path: Path, kind: type = dict) -> Any:
    try:
        if isinstance(content := json.loads(path.read_bytes()), kind):
            return content
    except ValueError as error:
        raise InputError(f"{path} is damaged: {error}.") from None
    raise InputError(f"{path} is damaged: it does not hold a JSON {kind.__name__}.")


def collect_image_model(store: Store) -> None:
    """Ask for the settings, then the weights, so that a refusal comes before the long download."""
    config = _config(store, "")
    if "pretrained_cfg" in config or config.get("model_type") == "timm_wrapper":
        raise InputError(
            f"The model {store.model} is in timm's format, which needs torchvision. "
            "Give one in the format of transformers, such as microsoft/resnet-50."
        )
    store.find("processor_config.json")
    store.find("preprocessor_config.json")
    if not processor_settings(store.folder):
        store.require("preprocessor_config.json", "Is it a model for images?")
    _weights(store, "")


def processor_settings(folder: Path) -> dict[str, Any]:
    """Return the image processor's settings, from the file that transformers prefers."""
    nested, plain = folder / "processor_config.json", folder / "preprocessor_config.json"
    if nested.is_file() and (settings := read_json(nested).get("image_processor")):
        return dict(settings)
    return dict(read_json(plain)) if plain.is_file() else {}


def collect_text_model(store: Store) -> None:
    """Ask for the files of each module. A model that lists none is a transformer with mean pooling."""
    modules = _modules(store)
    _settings(store, store.find("config_sentence_transformers.json"))
    for kind, prefix in modules:
        if kind == "Transformer":
            _config(store, prefix)
            _settings(store, store.find(prefix + "sentence_bert_config.json"))
            _tokenizer(store, prefix)
        elif kind == "StaticEmbedding":
            _vocabulary(store, prefix)
        elif kind != "Normalize":
            store.require(prefix + "config.json")
    for kind, prefix in modules:
        if kind == "Transformer":
            _weights(store, prefix)
        elif kind not in ("Pooling", "Normalize"):
            _single_weights(store, prefix)


def collect_text_tower(store: Store) -> None:
    """Ask for the tokenizer of an image model that can also embed texts."""
    if _config(store, "").get("model_type") not in _WITH_TEXT_TOWER:
        raise InputError(
            f"The model {store.model} cannot embed the classes' names. Leave out names=True, or give a whole "
            f'CLIP or SigLIP, such as model="{SIGLIP}".'
        )
    _tokenizer(store, "")


def _tokenizer(store: Store, prefix: str) -> None:
    _settings(store, store.find(prefix + "tokenizer_config.json"))
    for name in _TOKENIZER_PARTS:
        store.find(prefix + name)
    _vocabulary(store, prefix)


def _vocabulary(store: Store, prefix: str) -> None:
    found = [store.find(prefix + name) for name in _VOCABULARIES]
    if not any(found):
        store.require(prefix + "tokenizer.json", "Is it a model for texts?")


def _modules(store: Store) -> list[tuple[str, str]]:
    """Return each module's class, and the prefix of its files' names."""
    if not (listing := store.find("modules.json")):
        store.confirm_absent("modules.json")  # transformers alone would not have fetched it
        return [("Transformer", "")]
    modules = []
    for module in read_json(listing, list):
        kind, path = _MODULE.fullmatch(str(module.get("type"))), str(module.get("path"))
        if not kind or not re.fullmatch(r"[\w-]*", path):
            raise InputError(
                f"The model {store.model} has the module {module.get('type')} in {path!r}. Only the standard "
                "modules of sentence-transformers are run, from the model's own folder."
            )
        modules.append((kind[1], path and f"{path}/"))
    return modules


def _config(store: Store, prefix: str) -> dict[str, Any]:
    config = _settings(store, store.require(prefix + "config.json"))
    if (store.folder / prefix / "adapter_config.json").exists():
        raise InputError(f"The model {store.model} has an adapter. Merge it into the weights, and save them.")
    return config


def _settings(store: Store, path: Path | None) -> dict[str, Any]:
    if path is None:
        return {}
    settings = read_json(path)
    if refused := sorted(_REDIRECTS.intersection(_keys(settings))):
        raise InputError(
            f"The model {store.model} sets {refused[0]} in its {path.name}, which would load more than its "
            "own safetensors files."
        )
    return dict(settings)


def _keys(settings: dict[str, Any]) -> Iterator[str]:
    """Yield the keys that have a value, at any depth. The keys of `label2id` are only names of classes."""
    for key, value in settings.items():
        if value:
            yield key
        if isinstance(value, dict) and key != "label2id":
            yield from _keys(value)


def _single_weights(store: Store, prefix: str) -> None:
    store.require(prefix + _WEIGHTS, "Other formats are not read, since they can run code.")


def _weights(store: Store, prefix: str) -> None:
    if store.find(prefix + _WEIGHTS) or not (index := store.find(prefix + _INDEX)):
        return _single_weights(store, prefix)
    for shard in sorted(set(map(str, read_json(index).get("weight_map", {}).values()))):
        if not re.fullmatch(r"[\w.-]+\.safetensors", shard):
            raise InputError(
                f"The index of the model {store.model} names {shard!r}. "
                "Only safetensors files in the model's own folder are read."
            )
        store.require(prefix + shard)
