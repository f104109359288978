"""A leaderboard: the ranked boards of some records, in every format."""

from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, Any

import attrs

from dataeff_core import InputError, Published, Record, Suite
from dataeff_core.base import as_csv, unknown
from dataeff_reports.benchmarks.overview import overviews_of
from dataeff_reports.benchmarks.scoreboard import Scoreboard
from dataeff_reports.boards.boards import build_boards, tracks_to_show
from dataeff_reports.boards.notes import NO_DISCLOSURES
from dataeff_reports.boards.ranking import Board
from dataeff_reports.render import brief, export, tables, tailoring
from dataeff_reports.render.board_table import board_table
from dataeff_reports.render.charts import Chart, charts_of, score_charts
from dataeff_reports.render.renaming import checked_names, renamed_board
from dataeff_reports.render.score_table import score_table, task_table
from dataeff_reports.render.short_labels import named_as_entrants, short_labels, with_short_labels
from dataeff_reports.render.table import ReportTable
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
    overviews: Sequence[Scoreboard] = ()
    """The tables across datasets, which come before the boards."""
    main_suites: Callable[[], Mapping[str, Suite]] = dict
    """Their boards come first on the web page."""
    left_out: Sequence[Record] = attrs.field(default=(), repr=False)
    """The shipped results that these suites do not run, on tracks where they run others."""
    scoreboards: Sequence[Scoreboard] = ()
    """The score tables of benchmarks, which come before all else."""
    titles: Callable[[], Titles] = attrs.field(default=Titles, repr=False)
    """The entries' titles and descriptions, for the web page."""
    own: Container[str] = attrs.field(default=(), repr=False)
    """The ids of the user's own trials, whose league a benchmark's verdict is about."""

    @classmethod
    def of(cls, records: Sequence[Record], *, others: Sequence[Record] = (), **options: Any) -> "Leaderboard":
        """Rank these records. The options are those of `build_boards`."""
        boards = build_boards(records, others=others, **options)
        datasets = {board.track.dataset for board in boards}
        if options.get("metric") or options.get("axis") or len(datasets) < 2:
            return cls(boards)
        tracks = tracks_to_show(records, select=options.get("select"), together=True, others=others)
        return cls(boards, overviews=overviews_of(tracks, options.get("disclosures", NO_DISCLOSURES)))

    def named(self, names: Mapping[str, str]) -> "Leaderboard":
        """Rename some rows or datasets, as in {"cnn1(min_steps=1500)": "CNN-1", "mnist": "MNIST"}."""
        if not names:
            return self
        known = [standing.row.label for board in self._exported for standing in board.standings]
        known += [board.track.dataset for board in self.boards]
        known += [part for board in self.scoreboards for part in (*board.contest.tasks, *board.columns)]
        full = {short: label for board in self.scoreboards for label, short in short_labels(board).items()}
        checked = checked_names(names, [*known, *full])
        names = {label if label in known else full.get(label, label): name for label, name in checked.items()}
        return attrs.evolve(
            self,
            boards=[renamed_board(board, names) for board in self.boards],
            overviews=[renamed_board(board, names) for board in self.overviews],
            scoreboards=[renamed_board(board, names) for board in self.scoreboards],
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
        shaping = {
            "--column": headings or None,
            "--one-table": one_table or None,
            "--ablation": ablation or None,
        }
        _require_format(format, list(tables.RENDERERS), shaping)
        _require_format(format, ["latex"], {"--label": label})
        _require_format(
            format, ["html"], {"--title": title, "--submit-url": submit_url, "--install": install}
        )
        if format == "json":
            return export.as_json([export.board_dict(board) for board in self._exported])
        if format == "csv":
            return as_csv(list(export.cell_rows(self._exported)))
        if format == "html":
            from dataeff_reports.render.page.document import as_page

            return as_page(self, title=title, submit_url=submit_url, install=install)
        # A column that was asked for is never left out.
        shown = self._tables(is_brief=format == "text" and not headings, one_table=one_table)
        if headings:
            shown = tailoring.with_columns(shown, headings)
        if ablation:
            shown = list(map(tailoring.as_ablation, shown))
        return tables.render(tailoring.with_label(shown, label), format)

    def _tables(self, *, is_brief: bool, one_table: bool) -> list[ReportTable]:
        scoreboards = list(map(with_short_labels, self.scoreboards))
        if one_table and self.boards:
            return [tailoring.as_one_table(self.boards)]
        if one_table:
            return list(map(task_table, scoreboards))
        lay_out_scores = brief.brief_score_table if is_brief else score_table
        lay_out_board = brief.brief_board_table if is_brief else board_table
        shown = [lay_out_scores(board, self.own) for board in (*scoreboards, *self.overviews)]
        boards = named_as_entrants(self.boards, scoreboards)
        for _, (first, *further) in groupby(boards, lambda board: board.track.title):
            shown.append(lay_out_board(first, further))
        return shown

    def to_frame(self) -> "pd.DataFrame":
        """Return a row for each board, method and point, with its mean, its intervals and its verdict."""
        return export.board_frame(self._exported)

    def charts(self) -> list[Chart]:
        """Return what `plot` draws: the charts of the boards, or else those of the score tables."""
        scoreboards = list(map(with_short_labels, self.scoreboards))
        drawn = [board for board in self.boards if not _is_further(board, self.boards)]
        of_boards = [chart for board in named_as_entrants(drawn, scoreboards) for chart in charts_of(board)]
        return of_boards or [chart for board in scoreboards for chart in score_charts(board)]

    @property
    def _exported(self) -> list[Board]:
        """All but the tables across datasets, which only sum up the boards."""
        return [*self.scoreboards, *self.boards]

    def __str__(self) -> str:
        return self.render()

    def _repr_markdown_(self) -> str:
        return self.render("markdown")


def _is_further(board: Board, boards: Sequence[Board]) -> bool:
    """Return whether a board only gives another standard metric of the answers that a headline ranks."""
    has_headline = any(other.is_headline and other.track.title == board.track.title for other in boards)
    return has_headline and not board.is_headline and board.metric in board.track.target.metrics


def _require_format(format: str, fitting: Sequence[str], options: Mapping[str, object]) -> None:
    for option, value in options.items():
        if value is not None and format not in fitting:
            raise InputError(f"{option} is for the format {' or '.join(fitting)}, not for {format}.")
