"""Crosses entries into trials, gives them ids, and drops those that are done."""

from typing import TYPE_CHECKING

from dataeff_core.base.lazy import import_on_first_use

if TYPE_CHECKING:
    from dataeff_core.planning.calls import (
        ask as ask,
        candidates_of as candidates_of,
        describe as describe,
        load as load,
        method_obstacle as method_obstacle,
        refusal as refusal,
    )
    from dataeff_core.planning.points import list_points as list_points, with_all_counted as with_all_counted
    from dataeff_core.planning.trial import Combination as Combination, Outcome as Outcome, Trial as Trial
else:
    __getattr__, __dir__, __all__ = import_on_first_use(__name__)
