"""The registry: records in a TinyDB file that survives crashes and concurrent runs."""

from typing import TYPE_CHECKING

from dataeff_core.base.lazy import import_on_first_use

if TYPE_CHECKING:
    from dataeff_core.store.naming import (
        describe as describe,
        method_of as method_of,
        method_text as method_text,
        point_text as point_text,
        spec_of as spec_of,
    )
    from dataeff_core.store.output import (
        is_as_written as is_as_written,
        require_replaceable as require_replaceable,
        write_output as write_output,
    )
    from dataeff_core.store.read_only import editable as editable
    from dataeff_core.store.reading import (
        blocks_of as blocks_of,
        metric_of as metric_of,
        mixes_versions as mixes_versions,
        sampling_of as sampling_of,
        setting_of as setting_of,
        unrevised_sources as unrevised_sources,
    )
    from dataeff_core.store.record import (
        ALL_KINDS as ALL_KINDS,
        DEFAULTS as DEFAULTS,
        DEV as DEV,
        KINDS as KINDS,
        METHOD_KINDS as METHOD_KINDS,
        Kind as Kind,
        entry_in as entry_in,
        identity_in as identity_in,
        is_dev as is_dev,
        kinds_in as kinds_in,
    )
    from dataeff_core.store.registry import (
        DEFAULT_REGISTRY as DEFAULT_REGISTRY,
        Registry as Registry,
        collector_paused as collector_paused,
        reference_registry as reference_registry,
    )
    from dataeff_core.store.snapshot import Snapshot as Snapshot, Test as Test
else:
    __getattr__, __dir__, __all__ = import_on_first_use(__name__)
