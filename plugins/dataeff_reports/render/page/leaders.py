"""The opening of a page that has no benchmark: the first row of each of its first boards."""

from collections.abc import Sequence

import attrs

from dataeff_reports.render import marks
from dataeff_reports.render.board_table import scale_of
from dataeff_reports.render.page.boards import TrackSection
from dataeff_reports.render.page.own_data import Usage, usage_of
from dataeff_reports.render.page.tables import Card
from dataeff_reports.render.verdict import finding_on

_MOST_SHOWN = 4


@attrs.frozen(kw_only=True)
class Leader:
    """A row that is ranked first, and was tested against some rival."""

    section: TrackSection
    card: Card
    verdict: str
    usage: Usage
    notes: list[str]


def leaders_of(sections: Sequence[TrackSection]) -> list[Leader]:
    leaders = []
    for section in sections:
        standings = section.board.standings
        first = standings[0]
        areas = {
            each.row.label: each.area
            for each in standings
            if each.area and each.row.league == first.row.league
        }
        verdict = finding_on(areas, scale_of(section.board))
        if not verdict:
            continue
        trial = first.row.records[0]
        leaders.append(
            Leader(
                section=section,
                card=section.tables[0].cards[0],
                verdict=verdict,
                usage=usage_of(trial, section.kind_of_data, on_its_file="paths" in trial["dataset"]),
                notes=[*marks.disclosures_of([first]), *(note.text for note in section.board.notes)],
            )
        )
    return leaders[:_MOST_SHOWN]
