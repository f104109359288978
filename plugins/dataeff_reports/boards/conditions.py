"""Joins the tracks that differ only in one condition, such as `noise`, into a track along that condition."""

from collections import defaultdict
from collections.abc import Sequence

from dataeff_core import InputError, Record
from dataeff_core.analysis import Row, Track, key_of
from dataeff_core.base import Spec, unknown
from dataeff_core.store import setting_of, spec_of


def conditions_of(record: Record) -> dict[str, float]:
    """Return the conditions under which the trial ran. It is empty for clean data."""
    params = record["identity"]["protocol"]["params"]
    return {name: params[name] for name in record["summary"].get("conditions", ()) if name in params}


def tracks_along(condition: str, tracks: Sequence[Track]) -> list[Track]:
    """Return a track for each size that was run under this condition. Its points are the values."""
    # Older records do not list their conditions, so the value of clean data comes from the others.
    clean_values = {
        (row.records[0]["protocol"]["name"], name): value
        for track in tracks
        for row in track.rows
        for name, value in row.records[0]["summary"].get("conditions", {}).items()
    }
    known = {name for _, name in clean_values}
    if known and condition not in known:
        raise unknown("condition", condition, known)
    groups: dict[tuple[bytes, str, bytes], list[tuple[float, Track]]] = defaultdict(list)
    for track in tracks:
        protocol = track.sample["identity"]["protocol"]
        if (protocol["name"], condition) not in clean_values:
            continue
        params = dict(protocol["params"])
        value = params.pop(condition, clean_values[protocol["name"], condition])
        setting = key_of(setting_of(track.sample, protocol | {"params": params}))
        for point in track.points:
            groups[setting, track.advantages, point].append((value, track))
    joined = [
        _joined(condition, point, sorted(group, key=lambda pair: pair[0]))
        for (_, _, point), group in groups.items()
        if any(condition in conditions_of(track.sample) for _, track in group)
    ]
    if not joined:
        raise InputError(
            f"No result varies {condition}. Run a protocol with it, as in {condition}=grid(...)."
        )
    return joined


def _joined(condition: str, point: bytes, by_value: Sequence[tuple[float, Track]]) -> Track:
    by_row: dict[tuple[str, str, bool], list[Record]] = defaultdict(list)
    new_points: dict[str, bytes] = {}
    for value, track in by_value:
        for row in track.rows:
            for record in (record for record in row.records if key_of(record["point"]) == point):
                by_row[row.label, row.league, row.is_borrowed].append(record)
                new_points[record["id"]] = key_of({condition: value})
    rows = [
        Row(label, records, league, is_borrowed, point_of=lambda record: new_points[record["id"]])
        for (label, league, is_borrowed), records in by_row.items()
    ]
    _, first = by_value[0]
    protocol = spec_of(first.sample, "protocol")
    params = {key: value for key, value in protocol.params.items() if key != condition} | first.points[point]
    title_parts = [first.dataset, str(Spec(protocol.name, params)), first.advantages]
    return Track(
        title=" · ".join(filter(None, title_parts)),
        rows=rows,
        points={key_of({condition: value}): {condition: value} for value, _ in by_value},
        advantages=first.advantages,
        condition=condition,
    )
