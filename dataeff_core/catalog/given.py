"""Entries as a Python caller gives them."""

from collections.abc import Iterable, Mapping

import attrs

from dataeff_core.base.errors import InputError
from dataeff_core.catalog.discovery import Catalog
from dataeff_core.contract.dataset import Data

Given = str | Mapping[str, type | Data] | Iterable[str | Mapping[str, type | Data]]
"""Entries as text, and classes of one's own by name: `["cnn1", {"mine": Mine, "mine(k=3)": Mine}]`.

A dataset may also be `Data` itself, as from `as_data`."""


def register(catalog: Catalog, kind: str, given: Given) -> list[str]:
    """Add the classes among these entries to the catalog, and return all entries as text."""
    texts = []
    for item in [given] if isinstance(given, str | Mapping | type | Data) else given:
        if isinstance(item, str):
            texts.append(item)
        elif isinstance(item, Mapping):
            for text, cls in item.items():
                catalog.add(
                    kind, text.partition("(")[0].strip(), _holding(cls) if isinstance(cls, Data) else cls
                )
                texts.append(text)
        else:
            raise InputError(
                f'Give your own {kind} a name: {kind}s={{"mine": {getattr(item, "__name__", "...")}}}.'
            )
    return texts


def _holding(data: Data) -> type:
    @attrs.frozen
    class InMemory:
        """Data that a program holds."""

        sources = ()

        def load(self) -> Data:
            return data

    return InMemory
