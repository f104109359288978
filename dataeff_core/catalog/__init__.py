"""Finds plugins, and turns typed text into checked entries."""

from typing import TYPE_CHECKING

from dataeff_core.base.lazy import import_on_first_use

if TYPE_CHECKING:
    from dataeff_core.catalog.dev import dev_split as dev_split, on_dev as on_dev
    from dataeff_core.catalog.discovery import Catalog as Catalog, Plugin as Plugin
    from dataeff_core.catalog.entries import Choice as Choice, Entry as Entry
    from dataeff_core.catalog.given import Given as Given, as_dataset as as_dataset, register as register
    from dataeff_core.catalog.heads import takes_head as takes_head
    from dataeff_core.catalog.origins import third_party_digest as third_party_digest
    from dataeff_core.catalog.params import parameters as parameters
else:
    __getattr__, __dir__, __all__ = import_on_first_use(__name__)
