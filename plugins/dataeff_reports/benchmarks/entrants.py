"""An entrant of a benchmark: one method, with its learning curve on each task."""

from collections.abc import Sequence

import attrs
import numpy as np

from dataeff_core import Array, Record
from dataeff_core.analysis import Draw, Row, Term, key_of
from dataeff_core.store import blocks_of, sampling_of
from dataeff_reports.boards.curves import area_weights

CLEAN = "clean"
Case = tuple[str, str]
"""A task's title and a condition's."""


def control_of(condition: str) -> str:
    """Return the title of a condition's control: the same task without the corruption."""
    return f"no {condition}"


@attrs.frozen(eq=False, kw_only=True)
class Curve:
    """The trials of one entrant on one task, under one condition."""

    row: Row
    metric: str
    points: dict[float, bytes]
    """The point of each size that it has in full. The size 0 may be among them."""
    area: list[Term]
    """The terms that add up to the area under it. There are none if it lacks a size."""


@attrs.frozen(eq=False, kw_only=True)
class Entrant:
    """A head under each task's own encoder, or a whole learner; with its regularizer and its selector."""

    row: Row
    """All of its trials, under its label."""
    curves: dict[Case, Curve]
    is_head: bool = False
    version: str = ""
    """The packages and revisions of its code, without those of a task's own encoder."""
    mixture: str = ""
    """How it mixes versions of its code, if it does. It then has no score."""
    remark: str = ""
    """What else a reader must know about its trials."""

    @property
    def samples(self) -> list[Record]:
        """One trial of each of its curves."""
        return [curve.row.records[0] for curve in self.curves.values()]

    def has_all(self, cases: Sequence[Case]) -> bool:
        """Return whether it has a score on these cases."""
        return not self.mixture and self.has_trials(cases)

    def has_trials(self, cases: Sequence[Case]) -> bool:
        return all(case in self.curves and self.curves[case].area for case in cases)


class _AreaRow(Row):
    """A row with one point, whose trials are the areas under each draw's curve."""

    area_blocks: dict[Draw, Array]

    def blocks(self, point: bytes, metric: str) -> dict[Draw, Array]:
        return self.area_blocks


def summed_area(row: Row, points: dict[float, bytes], metric: str, condition: str) -> Term:
    """Return the area under a curve as one term. Every point must have the same draws.

    Each test of a benchmark is on areas, so each draw's curve is summed once, and not in every test.
    """
    weights = np.array(area_weights(list(points)))
    at_points = [row.finished[point] for point in points.values()]
    curves = {draw: [trials[draw] for trials in at_points] for draw in at_points[0]}
    areas = np.array([[trial["metrics"][metric] for trial in curve] for curve in curves.values()]) @ weights
    summed = []
    for curve, area in zip(curves.values(), areas.tolist(), strict=True):
        samplings = list(map(sampling_of, curve))
        trial = curve[0].copy()
        trial["draw"] = " ".join([str(each["draw"]) for each in curve])
        trial["metrics"] = {metric: area}
        trial["sampling"] = samplings[0] | {"share": sum([each["share"] for each in samplings]) / len(curve)}
        summed.append(trial)
    point = key_of(condition)  # draws are paired only within a condition
    area_row = _AreaRow(row.label, summed, point_of=lambda _: point)
    blocks = [blocks_of(trial, metric) for curve in curves.values() for trial in curve]
    area_row.area_blocks = {}
    if len(set(map(len, blocks))) == 1 and len(blocks[0]) > 1:
        by_draw = weights @ np.reshape(blocks, (len(curves), len(points), -1))
        area_row.area_blocks = dict(zip(curves, by_draw, strict=True))
    return Term(area_row, point, 1)
