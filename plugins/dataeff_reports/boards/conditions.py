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


def tracks_along(name: str, tracks: Sequence[Track]) -> list[Track]:
    """Return a track for each size that was run under this condition. Its points are the values."""
    # Older records do not list their conditions, so the neutral value comes from the others.
    neutral = {
        (record["protocol"]["name"], key): value
        for track in tracks
        for record in (row.records[0] for row in track.rows)
        for key, value in record["summary"].get("conditions", {}).items()
    }
    if neutral and name not in (known := {key for _, key in neutral}):
        raise unknown("condition", name, known)
    alike: dict[tuple[bytes, str, bytes], list[tuple[float, Track]]] = defaultdict(list)
    for track in tracks:
        protocol = track.sample["identity"]["protocol"]
        params = dict(protocol["params"])
        if (protocol["name"], name) in neutral:
            value = params.pop(name, neutral[protocol["name"], name])
            setting = key_of(setting_of(track.sample, protocol | {"params": params}))
            for point in track.points:
                alike[setting, track.advantages, point].append((value, track))
    joined = [
        _joined(name, point, sorted(group, key=lambda pair: pair[0]))
        for (*_, point), group in alike.items()
        if any(name in conditions_of(track.sample) for _, track in group)
    ]
    if not joined:
        raise InputError(f"No result varies {name}. Run a protocol with it, as in {name}=grid(...).")
    return joined


def _joined(name: str, point: bytes, group: Sequence[tuple[float, Track]]) -> Track:
    records: dict[tuple[str, str, bool], list[Record]] = defaultdict(list)
    place: dict[str, bytes] = {}
    for value, track in group:
        for row in track.rows:
            for record in (record for record in row.records if key_of(record["point"]) == point):
                records[row.label, row.league, row.is_borrowed].append(record)
                place[record["id"]] = key_of({name: value})
    rows = [
        Row(label, found, league, is_borrowed, lambda record: place[record["id"]])
        for (label, league, is_borrowed), found in records.items()
    ]
    first = group[0][1]
    protocol = spec_of(first.sample, "protocol")
    params = {key: value for key, value in protocol.params.items() if key != name} | first.points[point]
    parts = [spec_of(first.sample, "dataset"), Spec(protocol.name, params), first.advantages]
    points = {key_of({name: value}): {name: value} for value, _ in group}
    return Track(" · ".join(filter(None, map(str, parts))), rows, points, first.advantages, condition=name)
