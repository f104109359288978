"""What entries must have and may declare. `dataeff_core` exports it."""

from typing import TYPE_CHECKING

from dataeff_core.base.lazy import import_on_first_use

if TYPE_CHECKING:
    from dataeff_core.contract.interfaces import REQUIRED_METHOD as REQUIRED_METHOD
    from dataeff_core.contract.items import (
        KNOWN_KINDS as KNOWN_KINDS,
        DeferredImage as DeferredImage,
        as_items as as_items,
        as_vectors as as_vectors,
        is_deferred as is_deferred,
        item_bytes as item_bytes,
        item_keys as item_keys,
        item_shape as item_shape,
        kind_of as kind_of,
        loaded as loaded,
        prepared as prepared,
        to_unit_floats as to_unit_floats,
    )
    from dataeff_core.contract.metrics import FRACTION as FRACTION, RATIO as RATIO
    from dataeff_core.contract.protocol import point_keys as point_keys
    from dataeff_core.contract.recipe import LOGITS as LOGITS
    from dataeff_core.contract.samples import Column as Column
    from dataeff_core.contract.suite import as_entries as as_entries
    from dataeff_core.contract.targets import (
        CLASS as CLASS,
        INTERVAL_LEVEL as INTERVAL_LEVEL,
        NUMBER as NUMBER,
        TAGS as TAGS,
        TARGETS as TARGETS,
        Predicted as Predicted,
        target_named as target_named,
        target_of as target_of,
    )
    from dataeff_core.contract.traits import joint_pretraining as joint_pretraining
else:
    __getattr__, __dir__, __all__ = import_on_first_use(__name__)
