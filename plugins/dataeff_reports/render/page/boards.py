"""The boards that belong to no benchmark, as sections of the page under their suites and datasets."""

import shlex
from collections import defaultdict
from collections.abc import Mapping, Sequence

import attrs

from dataeff_core import Record, Suite
from dataeff_core.analysis import Track
from dataeff_core.store import method_of, setting_of, spec_of
from dataeff_reports.benchmarks.scoreboard import Scoreboard
from dataeff_reports.boards.ranking import Board
from dataeff_reports.boards.side_studies import block_filters
from dataeff_reports.records.filters import Filter, passes
from dataeff_reports.render.anchors import board_anchor, score_anchor, slug, track_anchor
from dataeff_reports.render.board_table import board_table, target_heading
from dataeff_reports.render.charts import charts_of
from dataeff_reports.render.page.entering import WayIn, way_into_board
from dataeff_reports.render.page.tables import Card, PageTable
from dataeff_reports.render.rerun_commands import commands_of
from dataeff_reports.render.score_table import score_table
from dataeff_reports.render.table import ReportTable
from dataeff_reports.render.titles import Titles

_COLUMN_MEANINGS = {
    "area": "Area: the mean height of the curve over log size. It sets the rank.",
    "0": "0: with no labels. It is no part of the area.",
    "random needs": "Random needs: how many times as many labels the same learner needs if none are chosen.",
    "time": "Time: its own CPU time for one repeat of the row.",
    "encoding": "Encoding: that of the items it needs, from an empty cache.",
}


@attrs.frozen(eq=False, kw_only=True)
class TrackSection:
    """One track, with a table for each metric and for the published figures beside it."""

    board: Board
    """That of its first metric."""
    anchor: str
    title: str
    dataset: str
    """The title of its dataset, without the settings."""
    kind_of_data: str
    summary: str
    tables: list[PageTable]
    left_out: list[str]
    """The shipped methods that its suite does not run."""
    left_out_command: str
    way_in: WayIn | None


@attrs.frozen(kw_only=True)
class Shelf:
    """The sections under one heading."""

    heading: str
    sections: list[TrackSection]
    suite: str = ""


def track_sections(
    boards: Sequence[Board],
    *,
    titles: Titles,
    kinds: Mapping[str, str],
    published: Mapping[Board, ReportTable],
    left_out: Sequence[Record],
) -> list[TrackSection]:
    """Return a section for each track. `kinds` has each dataset's kind of data, by its name."""
    by_track = defaultdict(list)
    for board in boards:
        by_track[track_anchor(board.track)].append(board)
    sections = []
    for anchor, its_boards in by_track.items():
        first = its_boards[0]
        track = first.track
        dataset = track.sample["dataset"]["name"]
        cards = [Card.of(each.row, commands_of(each.row), anchor, titles) for each in first.standings]
        unlisted = [record for record in left_out if setting_of(record) == setting_of(track.sample)]
        sections.append(
            TrackSection(
                board=first,
                anchor=anchor,
                title=_track_title(track, titles),
                dataset=titles.title("dataset", dataset),
                kind_of_data=kinds[dataset],
                summary=titles.summary("dataset", dataset),
                tables=[table for board in its_boards for table in _tables(board, cards, published)],
                left_out=_left_out_texts(track, unlisted),
                left_out_command=_command_to_show(track, unlisted),
                way_in=way_into_board(first, kinds[dataset], titles),
            )
        )
    return sections


def overview_table(board: Scoreboard, titles: Titles) -> PageTable:
    """Return a table across datasets, with their titles as its headings."""
    tracks = board.contest.tracks
    headings = {t.dataset: titles.of_spec("dataset", spec_of(t.sample, "dataset")) for t in tracks}
    table = score_table(attrs.evolve(board, headings=headings))
    cards = [Card.of(row, commands_of(row), score_anchor(board), titles) for row in table.methods]
    title = titles.of_spec("protocol", spec_of(tracks[0].sample, "protocol"))
    return PageTable.of(attrs.evolve(table, title=title), cards)


def _track_title(track: Track, titles: Titles) -> str:
    dataset = spec_of(track.sample, "dataset")
    protocol = spec_of(track.sample, "protocol")
    setting = track.title.removeprefix(f"{dataset} · ")
    setting = setting.replace(str(protocol), titles.of_spec("protocol", protocol), 1)
    return f"{titles.of_spec('dataset', dataset)} · {setting}"


def _tables(board: Board, cards: Sequence[Card], published: Mapping[Board, ReportTable]) -> list[PageTable]:
    table = board_table(board)
    meanings = [text for heading, text in _COLUMN_MEANINGS.items() if heading in table.header]
    if target_heading(board) in table.header:
        meanings.append(f"{target_heading(board).capitalize()}: the labels needed to reach that.")
    tables = [PageTable.of(table, cards, charts=charts_of(board), column_meanings=meanings)]
    if board in published:
        tables.append(
            PageTable(table=attrs.evolve(published[board], label=slug(board_anchor(board), "published")))
        )
    return tables


def _left_out_texts(track: Track, records: Sequence[Record]) -> list[str]:
    """Name the methods that are left out, with their points where the board shows their other points."""
    shown = {method_of(row.records[0]) for row in track.rows if not row.is_borrowed}
    points = defaultdict(set)
    for record in records:
        points[method_of(record)].add("/".join(map(str, record["point"].values())))
    texts = []
    for method in sorted(points):
        listed = ", ".join(sorted(points[method], key=lambda text: (len(text), text)))
        texts.append(f"{method} at {listed}" if method in shown else method)
    return texts


def _command_to_show(track: Track, left_out: Sequence[Record]) -> str:
    words = ["dataeff", "leaderboard", "--reference", "-d", track.sample["dataset"]["name"]]
    words += ["-p", str(spec_of(track.sample, "protocol"))]
    trials = [*left_out, *(row.records[0] for row in track.rows)]
    for learner in dict.fromkeys(trial["learner"]["name"] for trial in trials):
        words += ["-l", learner]
    return shlex.join(words)


def by_suite(sections: Sequence[TrackSection], suites: Mapping[str, Suite]) -> list[Shelf]:
    """Return the sections that each suite runs, in its order. A track goes to its first suite."""
    remaining = list(sections)
    samples = [row.records[0] for section in sections for row in section.board.track.rows]
    shelves = []
    for name, suite in suites.items():
        found = []
        for block in block_filters(suite.blocks, samples):
            for dataset in block["dataset"]:
                wanted: Filter = {**block, "dataset": [dataset]}
                found += [section for section in remaining if _has_a_row_of(section.board, wanted)]
                remaining = [section for section in remaining if section not in found]
        if found:
            shelves.append(Shelf(heading=suite.summary, sections=found, suite=name))
    return shelves


def by_dataset(sections: Sequence[TrackSection]) -> list[Shelf]:
    groups = defaultdict(list)
    for section in sections:
        groups[section.dataset].append(section)
    return [Shelf(heading=title, sections=groups[title]) for title in sorted(groups, key=str.lower)]


def _has_a_row_of(board: Board, wanted: Filter) -> bool:
    rows = (row for row in board.track.rows if not row.is_borrowed)
    return any(
        passes(next(iter(trials.values())), wanted) for row in rows for trials in row.finished.values()
    )
