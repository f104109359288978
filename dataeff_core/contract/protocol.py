"""What a protocol declares: which parameters list its points, and how reports should read its metrics."""

import itertools
import math
from typing import Any

import attrs

from dataeff_core.base.errors import InputError
from dataeff_core.base.limits import MAX_TRIALS

Point = dict[str, Any]
_POINT_KEY = "dataeff_point_key"


@attrs.frozen(kw_only=True)
class Summary:
    """How to report a protocol. It is copied into each record, so reports need no plugin.

    `axis` is the key of a point that counts labels. `trim` drops that many of the best and of the worst
    repeats. `shared_test` says that all repeats score on the same images. `also` names further metrics to
    tabulate where a record has them.
    """

    metric: str = "accuracy"
    higher_is_better: bool = True
    axis: str | None = None
    trim: int = 0
    shared_test: bool = True
    also: tuple[str, ...] = ()


def points_field(default: tuple[int, ...], *, key: str | None = None, least: int = 1) -> Any:
    """A parameter that lists points. It stays out of a trial's identity, so the list can grow later.

    Each value becomes `{key: value}`; `key` defaults to the parameter's name.
    """

    def check(_: object, field: "attrs.Attribute[Any]", values: tuple[int, ...]) -> None:
        if not values or min(values) < least:
            raise ValueError(f"'{field.name}' needs one or more values of at least {least}: {list(values)}")

    return attrs.field(default=default, validator=check, metadata={_POINT_KEY: key})


def point_keys(cls: type) -> dict[str, str]:
    """The key in a point of each parameter that lists points."""
    return {f.alias: f.metadata[_POINT_KEY] or f.alias for f in attrs.fields(cls) if _POINT_KEY in f.metadata}


def list_points(protocol: Any) -> list[Point]:
    """The protocol's own `points()`, or else the cross of its point parameters."""
    if hasattr(protocol, "points"):
        return [dict(point) for point in protocol.points()]
    axes = {key: sorted(set(getattr(protocol, name))) for name, key in point_keys(type(protocol)).items()}
    if math.prod(map(len, axes.values())) > MAX_TRIALS:
        raise InputError(f"The protocol has more points than the limit of {MAX_TRIALS:,} trials in a plan.")
    return [dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values())]
