"""Resolves the entries of a suite's published figures, so that records can be set beside them."""

from collections.abc import Sequence

from dataeff_core import Published, Record, Suite
from dataeff_core.analysis import tracks_of
from dataeff_core.catalog import Catalog
from dataeff_core.store import ALL_KINDS, EntryIdentity, Kind, StoredEntry
from dataeff_reports.boards.reproduction import Reproduced, closest_row


def reproduce_suite(catalog: Catalog, suite: Suite, records: Sequence[Record]) -> list[Reproduced]:
    rows = [(track, row) for track in tracks_of(records) for row in track.rows]
    in_suite = {
        kind: {
            str(c)
            for block in suite.blocks
            for text in block.entries(kind)
            for c in catalog.choose(kind, text)
        }
        for kind in ALL_KINDS
    }

    def settings(cell: Published) -> dict[Kind, tuple[EntryIdentity, StoredEntry]]:
        choices = {kind: catalog.choose(kind, getattr(cell, kind))[0] for kind in ALL_KINDS}
        return {kind: (choice.identity, choice.stored) for kind, choice in choices.items()}

    return [closest_row(cell, settings(cell), rows, in_suite) for cell in suite.published]
