"""Turns the entries that a program gives, as classes, instances, paths or data, into registered text."""

import enum
import math
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from dataeff_core.adapters.estimators import sklearn_learner
from dataeff_core.base.errors import InputError
from dataeff_core.base.spec import Spec, parse
from dataeff_core.base.values import leaves, plain
from dataeff_core.catalog.discovery import Catalog
from dataeff_core.catalog.params import parameters
from dataeff_core.contract.dataset import Data

Given = str | Mapping[str, Any] | attrs.AttrsInstance | Iterable[Any]
"""One entry or several: `["cnn1", Mine(k=3), {"mine": Mine, "svm": SVC()}]`. A dataset may be `Data`."""


def register(catalog: Catalog, kind: str, given: Given) -> list[str]:
    """Add the classes among these entries to the catalog, and return all entries as text."""
    if isinstance(given, str | Mapping) or not isinstance(given, Iterable):
        given = [given]
    texts = []
    for item in given:
        if isinstance(item, str | Path):
            texts.append(as_dataset(catalog, item) if kind == "dataset" else str(item))
        elif isinstance(item, Mapping):
            texts += [_register_named(catalog, kind, text, value) for text, value in item.items()]
        elif _is_instance(item):
            texts.append(_register_named(catalog, kind, _name_for(catalog, kind, type(item)), item))
        else:
            example = getattr(item, "__name__", "...")
            raise InputError(f'Give your own {kind} a name: {kind}s={{"mine": {example}}}.')
    return texts


def _is_instance(value: Any) -> bool:
    return attrs.has(type(value)) and not isinstance(value, Data)


def _name_for(catalog: Catalog, kind: str, cls: type) -> str:
    """Return the name under which a class is registered, or else its own: `MyHead` becomes `my-head`."""
    names = (name for name, entry in catalog.entries[kind].items() if entry.cls is cls)
    return next(names, re.sub("(?<=[a-z0-9])(?=[A-Z])", "-", cls.__name__).lower())


def _register_named(catalog: Catalog, kind: str, text: str, value: Any) -> str:
    name = text.partition("(")[0].strip()
    if isinstance(value, Data):
        catalog.add(kind, name, _holding(value))
    elif _is_instance(value):
        if name != text.strip():
            raise InputError(
                f"{text} is given an instance, which has its parameters already. Name it {name}."
            )
        return str(_register_instance(catalog, kind, name, value))
    elif hasattr(value, "get_params") and not isinstance(value, type):
        catalog.add(kind, name, sklearn_learner(value))
    else:
        catalog.add(kind, name, value)
    return text


def _register_instance(catalog: Catalog, kind: str, name: str, instance: Any) -> Spec:
    """Register an instance's class, and return the entry with the parameters that the instance has."""
    cls: type = type(instance)
    catalog.add(kind, name, cls)
    spec = Spec(name)
    for key, parameter in parameters(cls).items():
        value = getattr(instance, parameter.attribute)
        if value is parameter.default:
            continue
        if key == "head" and _is_instance(value):
            [text] = register(catalog, "learner", value)
            spec = spec.holding(key, parse(text, catalog.entries["learner"])[0])
        elif key in getattr(cls, "encoder_parameters", ()) and value is not None:
            texts = register(catalog, "learner", value)
            spec = Spec(name, {**spec.params, key: texts if isinstance(value, list | tuple) else texts[0]})
        elif not all(map(_can_be_typed, leaves(value))):
            raise InputError(
                f"{name}: a record cannot hold {key}={value!r:.60}. Make it the default of a subclass."
            )
        elif parameter.required or plain(value) != plain(parameter.default):
            spec = Spec(name, {**spec.params, key: plain(value)})
    return spec


def _can_be_typed(value: Any) -> bool:
    if isinstance(value, float | np.floating):
        return math.isfinite(value)
    return isinstance(value, str | int | Path | np.integer | np.bool_ | enum.Enum | None)


def as_dataset(catalog: Catalog, given: str | Path) -> str:
    """Return the entry that reads a file or a folder, if that is what is given, and else the text itself."""
    path = os.path.expanduser(given)
    exists = os.path.exists(path)
    if given in catalog.entries["dataset"] or not (exists or re.fullmatch(r"[^=]*\.\w+", path)):
        return str(given)
    entry = catalog.dataset_for(Path(path))
    if exists and not entry:
        example = Spec("table", {"path": str(given)})
        raise InputError(f"No dataset knows a file like {given} by its ending. Name one, as in {example}.")
    return str(Spec(entry.name, {"path": str(given)})) if entry else str(given)


def _holding(data: Data) -> type:
    @attrs.frozen
    class InMemory:
        """Data that a program holds."""

        sources = ()

        def load(self) -> Data:
            return data

    return InMemory
