"""Where a suite has shipped results on a track, the other shipped results there are left out."""

from collections.abc import Container, Iterable, Sequence

from dataeff_core import Record, Suite
from dataeff_core.analysis import (
    ExactSpec,
    Filter,
    key_of,
    passes,
    single_names,
    tracks_of,
    with_defaults_marked,
)
from dataeff_core.base import parse
from dataeff_core.store import ALL_KINDS, Kind


def without_side_studies(records: list[Record], own: Container[str], suite: Suite | None) -> list[Record]:
    """Drop the shipped results that the suite does not run. A row with a trial of one's own stays."""
    tracks = tracks_of(records, split_pretraining=False) if suite else []
    blocks = block_filters(suite, [row.records[0] for t in tracks for row in t.rows]) if suite else []
    left_out: set[str] = set()
    for track in tracks:
        shipped = [row for row in track.rows if not any(record["id"] in own for record in row.records)]
        unlisted, is_covered = [], False
        for row in shipped:
            samples = {key_of(record["point"]): record for record in row.records}
            listed = {point for point, record in samples.items() if any(passes(record, b) for b in blocks)}
            unlisted += [record["id"] for record in row.records if key_of(record["point"]) not in listed]
            is_covered |= bool(listed)
        left_out.update(unlisted if is_covered else ())
    return [record for record in records if record["id"] not in left_out]


def block_filters(suite: Suite, records: Sequence[Record], kinds: Iterable[Kind] = ALL_KINDS) -> list[Filter]:
    """Return a filter for each block, from its text alone: resolving a learner might need files."""
    names = {kind: single_names(records, kind) for kind in kinds}
    return [
        {
            kind: [
                with_defaults_marked(ExactSpec(s.name, s.params), records, kind)
                for text in block.entries(kind)
                for s in parse(text, known)
            ]
            for kind, known in names.items()
        }
        for block in suite.blocks
    ]
