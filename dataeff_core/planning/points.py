"""Lists a protocol's points."""

import itertools
from collections.abc import Iterator
from typing import Any

from dataeff_core.base.errors import InputError
from dataeff_core.base.limits import MAX_TRIALS
from dataeff_core.contract.dataset import DataInfo
from dataeff_core.contract.protocol import Point, point_keys
from dataeff_core.contract.traits import Traits


def iterate_points(protocol: object) -> Iterator[Point]:
    """The protocol's own `points()`, or else the cross of its point parameters. There may be no end."""
    if points := Traits.of(protocol, "protocol").points:
        return map(dict, points())
    axes = {
        key: sorted(set(getattr(protocol, name)), key=lambda value: (value == "all", value))
        for name, key in point_keys(type(protocol)).items()
        if getattr(protocol, name) is not None
    }
    return (dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values()))


def list_points(protocol: Any) -> list[Point]:
    points = list(itertools.islice(iterate_points(protocol), MAX_TRIALS + 1))
    if len(points) > MAX_TRIALS:
        raise InputError(f"The protocol has more points than the limit of {MAX_TRIALS:,} trials in a plan.")
    return points


def with_all_counted(traits: Traits, info: DataInfo, point: Point) -> Point:
    """Replace the size "all" by the largest that the protocol can draw."""
    if (axis := traits.summary.axis) is None or point.get(axis) != "all":
        return point
    most = info.n_train + info.n_test
    if not traits.cannot_draw(info, point | {axis: most + 1}):  # it states no bound
        return point | {axis: info.n_train}
    possible = (size for size in range(most, 0, -1) if not traits.cannot_draw(info, point | {axis: size}))
    return point | {axis: next(possible, len(info.strata_counts))}
