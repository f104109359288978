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
    """How to report a protocol. It is copied into each record, so reports need no plugin.

    `metric` is the headline, and `metrics` declares the protocol's own. `axis` is the key of a point that
    counts labels, and `axis_unit` says how. `trim` drops that many of the best and of the worst repeats.
    `shared_test` says that all repeats score on the same items. `also` names further metrics to tabulate.
    `pool` names the parameter that adds an unlabelled pool and leaves the labelled draws as they are.
    `conditions` names the parameters that make the data unkind, each with its value for clean data.
    `episodic` says that each set that is scored is an independent episode, and so the unit of intervals.
    """

    metric: str = "accuracy"
    metrics: Mapping[str, Metric] = attrs.field(factory=dict, hash=False)
    higher_is_better: bool = attrs.field()
    axis: str | None = None
    trim: int = 0
    shared_test: bool = True
    also: tuple[str, ...] = ()
    axis_unit: str | None = None
    pool: str | None = None
    conditions: Mapping[str, float] = attrs.field(factory=dict, hash=False)
    episodic: bool = False

    @higher_is_better.default
    def _as_the_metric_says(self) -> bool:
        return (self.metrics.get(self.metric) or standard_metric(self.metric) or Metric()).higher_is_better


def points_field(default: Sizes | None, *, key: str | None = None, least: int = 1) -> Any:
    """A parameter that lists points. It stays out of a trial's identity, so the list can grow later.

    Each value becomes `{key: value}`; `key` defaults to the parameter's name.
    """

    def check(_: object, field: "attrs.Attribute[Any]", values: Sizes) -> None:
        if values is default:
            return
        if not values or any(value != "all" and value < least for value in values):
            raise ValueError(f"'{field.name}' needs one or more values of at least {least}: {list(values)}")

    return attrs.field(default=default, validator=check, metadata={_POINT_KEY: key})


def point_keys(cls: type) -> dict[str, str]:
    """The key in a point of each parameter that lists points."""
    return {f.alias: f.metadata[_POINT_KEY] or f.alias for f in attrs.fields(cls) if _POINT_KEY in f.metadata}
