"""A leaderboard: the ranked boards of some records, in every format."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import attrs

from dataeff_core import InputError, Published, Record, Suite
from dataeff_core.base import as_csv, unknown
from dataeff_reports.boards.benchmark import Scoreboard
from dataeff_reports.boards.boards import build_boards, tracks_to_show
from dataeff_reports.boards.overview import Overview, overviews_of
from dataeff_reports.boards.ranking import Board
from dataeff_reports.render import export, tables, tailoring
from dataeff_reports.render.board_table import board_table
from dataeff_reports.render.charts import Chart, charts_of
from dataeff_reports.render.overview import overview_table
from dataeff_reports.render.score_table import score_chart, score_table, task_table
from dataeff_reports.render.titles import Titles

if TYPE_CHECKING:
    import pandas as pd

FORMATS = ("text", "markdown", "latex", "csv", "json", "html")


@attrs.frozen
class Leaderboard:
    """The ranked boards. It prints as their tables."""

    boards: list[Board]
    published: Callable[[], Iterable[Published]] = tuple
    """Figures to show on the web page, apart from what was measured."""
    overviews: Sequence[Overview] = ()
    """The tables across datasets, which come before the boards."""
    main_suites: Callable[[], Mapping[str, Suite]] = dict
    """Their boards come first on the web page."""
    left_out: Sequence[Record] = attrs.field(default=(), repr=False)
    """The shipped results that these suites do not run, on tracks where they run others."""
    scoreboards: Sequence[Scoreboard] = ()
    """The score tables of benchmarks, which come before all else."""
    titles: Callable[[], Titles] = attrs.field(default=Titles, repr=False)
    """The entries' titles and descriptions, for the web page."""

    @classmethod
    def of(cls, records: Sequence[Record], *, others: Sequence[Record] = (), **options: Any) -> "Leaderboard":
        """Rank these records. The options are those of `build_boards`."""
        boards, overviews = build_boards(records, others=others, **options), []
        datasets = {board.track.dataset for board in boards}
        if not options.get("metric") and not options.get("axis") and len(datasets) > 1:
            overviews = overviews_of(
                tracks_to_show(records, select=options.get("select"), together=True, others=others)
            )
        return cls(boards, overviews=overviews)

    def named(self, names: Mapping[str, str]) -> "Leaderboard":
        """Rename some rows or datasets, as in {"cnn1(min_steps=1500)": "CNN-1", "mnist": "MNIST"}."""
        if not names:
            return self
        labels = [standing.row.label for board in self._all_boards for standing in board.standings]
        names = tailoring.checked_names(names, [*labels, *(board.track.dataset for board in self.boards)])
        return attrs.evolve(
            self,
            boards=[tailoring.renamed_board(board, names) for board in self.boards],
            overviews=[tailoring.renamed_overview(overview, names) for overview in self.overviews],
            scoreboards=[tailoring.renamed_board(board, names) for board in self.scoreboards],
        )

    def render(
        self,
        format: str = "text",
        *,
        columns: Iterable[str | int] = (),
        one_table: bool = False,
        ablation: bool = False,
        label: str | None = None,
        title: str | None = None,
        submit_url: str | None = None,
        install: str | None = None,
    ) -> str:
        """Return the leaderboard as text, markdown, latex, csv, json or html.

        `columns`, `one_table` and `ablation` shape tables, `label` is for LaTeX, and the rest for the page.
        """
        if format not in FORMATS:
            raise unknown("format", format, FORMATS)
        headings = [columns] if isinstance(columns, str) else list(map(str, columns))
        for option, value, formats in (
            ("--column", headings or None, tuple(tables.RENDERERS)),
            ("--one-table", one_table or None, tuple(tables.RENDERERS)),
            ("--ablation", ablation or None, tuple(tables.RENDERERS)),
            ("--label", label, ("latex",)),
            ("--title", title, ("html",)),
            ("--submit-url", submit_url, ("html",)),
            ("--install", install, ("html",)),
        ):
            if value is not None and format not in formats:
                raise InputError(f"{option} is for the format {' or '.join(formats)}, not for {format}.")
        if format == "json":
            return export.as_json([export.board_dict(board) for board in self._all_boards])
        if format == "csv":
            return as_csv(list(export.board_rows(self._all_boards)))
        if format == "html":
            from dataeff_reports.render.page import as_page

            return as_page(
                self.boards,
                list(self.published()),
                overviews=self.overviews,
                main_suites=self.main_suites(),
                left_out=self.left_out,
                title=title,
                submit_url=submit_url,
                install=install,
                scoreboards=self.scoreboards,
                titles=self.titles(),
            )
        if one_table:
            found = (
                [tailoring.as_one_table(self.boards)] if self.boards else [*map(task_table, self.scoreboards)]
            )
        else:
            found = [*map(overview_table, self.overviews), *map(board_table, self.boards)]
            found[:0] = map(score_table, self.scoreboards)
        found = tailoring.with_columns(found, headings) if headings else found
        found = list(map(tailoring.as_ablation, found)) if ablation else found
        return tables.render(tailoring.with_label(found, label), format)

    def to_frame(self) -> "pd.DataFrame":
        """Return a row for each board, method and point, with its mean, its intervals and its verdict."""
        return export.board_frame(self._all_boards)

    def charts(self) -> list[Chart]:
        """Return what `plot` draws: the charts of the boards, or else those of the score tables."""
        of_boards = [chart for board in self.boards for chart in charts_of(board)]
        return of_boards or [chart for chart in map(score_chart, self.scoreboards) if chart.series]

    @property
    def _all_boards(self) -> list[Board]:
        return [*self.scoreboards, *self.boards]

    def __str__(self) -> str:
        return self.render()

    def _repr_markdown_(self) -> str:
        return self.render("markdown")
