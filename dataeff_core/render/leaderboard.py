"""A leaderboard: the ranked boards of some records, in every format."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import attrs

from dataeff_core.analysis.boards import build_boards, tracks_to_show
from dataeff_core.analysis.overview import Overview, overviews_of
from dataeff_core.analysis.ranking import Board
from dataeff_core.base.errors import unknown
from dataeff_core.contract.suite import Published
from dataeff_core.render import export, tables
from dataeff_core.render.board_table import board_table
from dataeff_core.render.overview import overview_table
from dataeff_core.store.naming import spec_of
from dataeff_core.store.record import Record

FORMATS = ("text", "markdown", "latex", "csv", "json", "html")


@attrs.frozen
class Leaderboard:
    boards: list[Board]
    published: Callable[[], Iterable[Published]] = tuple
    """Figures to show on the web page, apart from what was measured."""
    overviews: Sequence[Overview] = ()
    """The tables across datasets, which come first."""

    @classmethod
    def of(cls, records: Sequence[Record], *, others: Sequence[Record] = (), **options: Any) -> "Leaderboard":
        """The options are those of `build_boards`."""
        boards, overviews = build_boards(records, others=others, **options), []
        if (
            not options.get("metric")
            and len({str(spec_of(board.track.sample, "dataset")) for board in boards}) > 1
        ):
            overviews = overviews_of(
                tracks_to_show(records, select=options.get("select"), together=True, others=others)
            )
        return cls(boards, overviews=overviews)

    def render(self, format: str = "text") -> str:
        if format in tables.RENDERERS:
            return tables.render(
                [*map(overview_table, self.overviews), *map(board_table, self.boards)], format
            )
        if format == "json":
            return export.as_json([export.board_dict(board) for board in self.boards])
        if format == "csv":
            return export.as_csv(list(export.board_rows(self.boards)))
        if format == "html":
            from dataeff_core.render.page import as_page

            return as_page(self.boards, list(self.published()))
        raise unknown("format", format, FORMATS)

    def __str__(self) -> str:
        return self.render()

    def _repr_markdown_(self) -> str:
        return self.render("markdown")
