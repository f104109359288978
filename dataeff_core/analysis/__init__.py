"""Statistics on records: tracks, intervals, tests and forecasts. It needs no plugin installed."""

from typing import TYPE_CHECKING

from dataeff_core.base.lazy import import_on_first_use

if TYPE_CHECKING:
    from dataeff_core.analysis.powerlaw import (
        REACH as REACH,
        Interval as Interval,
        Unsupported as Unsupported,
        curve_of as curve_of,
        fit_power_law as fit_power_law,
    )
    from dataeff_core.analysis.stats import (
        ALPHA as ALPHA,
        Estimate as Estimate,
        Share as Share,
        estimate_mean as estimate_mean,
        level_among as level_among,
        satterthwaite_freedom as satterthwaite_freedom,
        trimmed_count as trimmed_count,
        wilson_interval as wilson_interval,
    )
    from dataeff_core.analysis.tracks import (
        Draw as Draw,
        Row as Row,
        Track as Track,
        advantages_of as advantages_of,
        key_of as key_of,
        tracks_of as tracks_of,
    )
    from dataeff_core.analysis.uncertainty import (
        LEAST_REPEATS as LEAST_REPEATS,
        Measured as Measured,
        Term as Term,
        measure as measure,
        paired_draws as paired_draws,
    )
    from dataeff_core.store.naming import spec_of as spec_of
else:
    __getattr__, __dir__, __all__ = import_on_first_use(__name__)
