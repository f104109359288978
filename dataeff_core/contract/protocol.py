"""What a protocol declares: which parameters list its points, and how reports should read its metrics."""

from collections.abc import Mapping
from typing import Any, Literal

import attrs

from dataeff_core.contract.metrics import Metric, standard_metric

Point = dict[str, Any]
Sizes = tuple[int | Literal["all"], ...]
"""The type of a `points_field` on a curve's axis. Planning turns "all" into the largest possible size."""
_POINT_KEY = "dataeff_point_key"


@attrs.frozen(kw_only=True)
class Summary:
    """How to report a protocol. It is copied into each record, so reports need no plugin."""

    metric: str = "accuracy"
    """The headline metric, by which rows are ranked."""
    metrics: Mapping[str, Metric] = attrs.field(factory=dict, hash=False)
    """The protocol's own metrics, by name."""
    higher_is_better: bool = attrs.field()
    """The direction of the headline. By default it is that of its `Metric`."""
    axis: str | None = None
    """The key of a point that counts labels."""
    trim: int = 0
    """How many of the best repeats, and how many of the worst, a mean leaves out."""
    shared_test: bool = True
    """Whether all repeats score on the same items."""
    also: tuple[str, ...] = ()
    """Further metrics to show in tables."""
    axis_unit: str | None = None
    """What `axis` counts, such as "labels per class"."""
    pool: str | None = None
    """The parameter that adds an unlabelled pool and leaves the labelled draws as they are."""
    conditions: Mapping[str, float] = attrs.field(factory=dict, hash=False)
    """The parameters that corrupt the data, each with its value for clean data."""
    episodic: bool = False
    """Whether each set that is scored is an independent episode, and so the unit of intervals."""

    @higher_is_better.default
    def _as_the_metric_says(self) -> bool:
        headline = self.metrics.get(self.metric) or standard_metric(self.metric) or Metric()
        return headline.higher_is_better


def points_field(default: Sizes | None, *, key: str | None = None, least: int = 1) -> Any:
    """Declare a parameter that lists points. It stays out of a trial's identity, so the list can grow later.

    Each value becomes `{key: value}`; `key` defaults to the parameter's name.
    """

    def check(_: object, field: "attrs.Attribute[Any]", values: Sizes) -> None:
        if values is default:
            return
        if not values or any(value != "all" and value < least for value in values):
            raise ValueError(f"'{field.name}' needs one or more values of at least {least}: {list(values)}")

    return attrs.field(default=default, validator=check, metadata={_POINT_KEY: key})


def point_keys(cls: type) -> dict[str, str]:
    """Return the parameters that list points, each with the key that it has in a point."""
    fields = [field for field in attrs.fields(cls) if _POINT_KEY in field.metadata]
    return {field.alias: field.metadata[_POINT_KEY] or field.alias for field in fields}
