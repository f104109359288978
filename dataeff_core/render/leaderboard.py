"""A leaderboard: the ranked boards of some records, in every format."""

from collections.abc import Callable, Iterable

import attrs

from dataeff_core.analysis.ranking import Board
from dataeff_core.base.errors import unknown
from dataeff_core.contract.suite import Published
from dataeff_core.render import export, tables
from dataeff_core.render.board_table import board_table

FORMATS = ("text", "markdown", "latex", "csv", "json", "html")


@attrs.frozen
class Leaderboard:
    boards: list[Board]
    published: Callable[[], Iterable[Published]] = tuple
    """Figures to show on the web page, apart from what was measured."""

    def render(self, format: str = "text") -> str:
        if format in tables.RENDERERS:
            return tables.render(map(board_table, self.boards), format)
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
