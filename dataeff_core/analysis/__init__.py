"""Statistics on records: tracks, intervals, tests and learning curves. It needs no plugin installed."""

from typing import TYPE_CHECKING

from dataeff_core.base.lazy import import_on_first_use

if TYPE_CHECKING:
    from dataeff_core.analysis.curves import (
        DescriptionLength as DescriptionLength,
        Needed as Needed,
        area_weights as area_weights,
        between as between,
        description_length as description_length,
        labels_needed as labels_needed,
        labels_ratios as labels_ratios,
        mean_ratio as mean_ratio,
        typical_ratio as typical_ratio,
    )
    from dataeff_core.analysis.filters import (
        ExactSpec as ExactSpec,
        Filter as Filter,
        matches as matches,
        names_points as names_points,
        passes as passes,
        read_filter as read_filter,
        single_names as single_names,
        with_defaults_marked as with_defaults_marked,
    )
    from dataeff_core.analysis.powerlaw import (
        REACH as REACH,
        Interval as Interval,
        Unsupported as Unsupported,
        fit_power_law as fit_power_law,
    )
    from dataeff_core.analysis.significance import (
        Cell as Cell,
        Verdict as Verdict,
        judge as judge,
        level_among as level_among,
        places as places,
    )
    from dataeff_core.analysis.stats import (
        ALPHA as ALPHA,
        Estimate as Estimate,
        Share as Share,
        estimate_mean as estimate_mean,
        holm as holm,
        independent_sum as independent_sum,
        sampling_margin as sampling_margin,
        trimmed_count as trimmed_count,
        wilson_interval as wilson_interval,
    )
    from dataeff_core.analysis.tracks import (
        NO_POOL as NO_POOL,
        Draw as Draw,
        Row as Row,
        Track as Track,
        accuracy_metric as accuracy_metric,
        common_draws as common_draws,
        curve_of as curve_of,
        key_of as key_of,
        league_of as league_of,
        on_draws as on_draws,
        tracks_of as tracks_of,
    )
    from dataeff_core.analysis.uncertainty import (
        LEAST_REPEATS as LEAST_REPEATS,
        Measured as Measured,
        Term as Term,
        curve_terms as curve_terms,
        gap as gap,
        is_a_share as is_a_share,
        measure as measure,
        paired_draws as paired_draws,
    )
    from dataeff_core.store.naming import spec_of as spec_of
else:
    __getattr__, __dir__, __all__ = import_on_first_use(__name__)
