"""What every other folder stands on: errors, limits, digests, seeding and the text form of an entry."""

from typing import TYPE_CHECKING

from dataeff_core.base.lazy import import_on_first_use

if TYPE_CHECKING:
    from dataeff_core.base.clock import watching as watching
    from dataeff_core.base.code import package_digest as package_digest
    from dataeff_core.base.digests import (
        canonical as canonical,
        fingerprint as fingerprint,
        hash_json as hash_json,
    )
    from dataeff_core.base.errors import notices as notices, printable as printable, unknown as unknown
    from dataeff_core.base.files import replace_file as replace_file
    from dataeff_core.base.limits import (
        MAX_IMAGE_SIDE as MAX_IMAGE_SIDE,
        MAX_TABLE_CELLS as MAX_TABLE_CELLS,
        MAX_TABLE_COLUMNS as MAX_TABLE_COLUMNS,
        MAX_TABLE_ROWS as MAX_TABLE_ROWS,
        require_array_fits as require_array_fits,
    )
    from dataeff_core.base.seeding import keeping_generators as keeping_generators, stream as stream
    from dataeff_core.base.spec import (
        Spec as Spec,
        literal as literal,
        parse as parse,
        split_outside_brackets as split_outside_brackets,
    )
    from dataeff_core.base.text import as_csv as as_csv, duration as duration
    from dataeff_core.base.values import leaves as leaves, plain as plain
else:
    __getattr__, __dir__, __all__ = import_on_first_use(__name__)
