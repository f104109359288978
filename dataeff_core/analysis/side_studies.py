"""Keeps shipped rows that cover only part of a curve out of a leaderboard that is about the whole curve."""

from collections import Counter
from collections.abc import Container, Sequence

from dataeff_core.analysis.filters import ExactSpec, matches, single_names
from dataeff_core.analysis.tracks import Row, Track, tracks_of
from dataeff_core.base.errors import notices
from dataeff_core.base.spec import parse
from dataeff_core.contract.suite import Suite
from dataeff_core.store.record import METHOD_KINDS, Kind, Record


def without_side_studies(records: list[Record], own: Container[str], suite: Suite | None) -> list[Record]:
    """One's own rows stay, and so do those that the suite names."""
    rows = [
        row
        for track in tracks_of(records)
        for row in _partial_rows(track, own, all_points=suite is not None)
        if suite is None or not _names(suite, row.records[0])
    ]
    if rows:
        notices.warning("Shipped rows left out for lack of some points: %d. -l or -r shows them.", len(rows))
    left_out = {record["id"] for row in rows for record in row.records}
    return [record for record in records if record["id"] not in left_out]


def _partial_rows(track: Track, own: Container[str], *, all_points: bool) -> list[Row]:
    """The shipped rows that lack a point in question: one's own, or else one that is well covered."""
    shipped = [row for row in track.rows if not any(record["id"] in own for record in row.records)]
    trials = Counter(point for row in shipped for point, draws in row.finished.items() for _ in draws)
    own_points = {point for row in track.rows if row not in shipped for point in row.finished}
    if all_points:
        points = set(trials)
    elif own_points:
        points = own_points & trials.keys()
    else:
        points = {point for point, count in trials.items() if 2 * count >= max(trials.values())}
    return [row for row in shipped if points - row.finished.keys()]


def _names(suite: Suite, record: Record) -> bool:
    """By the suite's text alone: resolving a learner would ask for files that a report does not need."""

    def among(kind: Kind, texts: Sequence[str]) -> bool:
        specs = (spec for text in texts for spec in parse(text, single_names([record], kind)))
        return any(matches(record, kind, ExactSpec(spec.name, spec.params)) for spec in specs)

    return any(all(among(kind, block.entries(kind)) for kind in METHOD_KINDS) for block in suite.blocks)
