"""Where a suite has shipped results on a track, the other shipped results there are left out."""

from collections.abc import Container, Sequence

from dataeff_core import Block, Record
from dataeff_core.analysis import Row, key_of, tracks_of
from dataeff_core.base import parse
from dataeff_core.store import ALL_KINDS
from dataeff_reports.records.filters import ExactSpec, Filter, passes, single_names, with_defaults_marked


def without_side_studies(records: list[Record], own: Container[str], blocks: Sequence[Block]) -> list[Record]:
    """Drop the shipped results that the blocks do not run. A row with a trial of one's own stays."""
    tracks = tracks_of(records, split_pretraining=False)
    filters = block_filters(blocks, [row.records[0] for track in tracks for row in track.rows])
    left_out: set[str] = set()
    for track in tracks:
        shipped = [row for row in track.rows if not any(record["id"] in own for record in row.records)]
        unlisted = [record for row in shipped for record in _unlisted(row, filters)]
        if len(unlisted) < sum(len(row.records) for row in shipped):
            left_out.update(record["id"] for record in unlisted)
    return [record for record in records if record["id"] not in left_out]


def _unlisted(row: Row, filters: Sequence[Filter]) -> list[Record]:
    """Return the row's trials that pass none of the filters."""
    samples = {key_of(record["point"]): record for record in row.records}
    listed = {point for point, record in samples.items() if any(passes(record, each) for each in filters)}
    return [record for record in row.records if key_of(record["point"]) not in listed]


def block_filters(blocks: Sequence[Block], records: Sequence[Record]) -> list[Filter]:
    """Return a filter for each block, from its text alone: resolving a learner might need files."""
    names = {kind: single_names(records, kind) for kind in ALL_KINDS}

    def filter_of(block: Block) -> Filter:
        return {
            kind: [
                with_defaults_marked(ExactSpec(spec.name, spec.params), records, kind)
                for text in block.entries(kind)
                for spec in parse(text, names[kind])
            ]
            for kind in ALL_KINDS
        }

    return list(map(filter_of, blocks))
