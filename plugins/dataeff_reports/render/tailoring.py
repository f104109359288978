"""Tailors tables for a paper: one table for all boards, ablations, chosen columns and labels."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import attrs

from dataeff_core import InputError
from dataeff_core.analysis import Row, advantages_of
from dataeff_core.base import literal, unknown
from dataeff_core.store import DEFAULTS, METHOD_KINDS, entry_in, spec_of
from dataeff_reports.boards.notes import Note
from dataeff_reports.boards.pools import uses_pool
from dataeff_reports.boards.ranking import Board, Standing
from dataeff_reports.render import marks
from dataeff_reports.render.board_table import grid_notes, point_heading, point_value, scale_of
from dataeff_reports.render.table import EMPTY, ReportTable, Value
from dataeff_reports.render.verdict import mark_sentence


def as_one_table(boards: Sequence[Board]) -> ReportTable:
    """Return methods by dataset and size. Each track gives its first metric, and keeps its own marks."""
    by_track: dict[str, Board] = {}
    for board in boards:
        by_track.setdefault(board.track.title, board)
    boards = list(by_track.values())
    metrics = list(dict.fromkeys(scale_of(board).heading(board.metric) for board in boards))
    protocols = {str(spec_of(board.track.sample, "protocol")) for board in boards}
    common_protocol = f" · {min(protocols)}" if len(protocols) == 1 else ""

    methods: dict[str, Standing] = {}
    by_group: dict[str, dict[str, dict[str, Value]]] = defaultdict(lambda: defaultdict(dict))
    for board in boards:
        scale = scale_of(board)
        group = board.track.title.replace(common_protocol, "")
        if board.track.advantages:
            group = group.replace(f" · {board.track.advantages}", "")
        if len(metrics) > 1:
            group += f", {scale.heading(board.metric)}"
        for standing in board.standings:
            row = attrs.evolve(standing.row, league=", ".join(advantages_of(standing.row.records[0])))
            methods.setdefault(row.title, attrs.evolve(standing, row=row))
            for point in board.track.points:
                by_group[group][point_heading(board, point)][row.title] = point_value(
                    board, standing, point, scale
                )
    titles = sorted(methods, key=lambda title: methods[title].row.league)
    names = [marks.marked_name(title, methods[title]) for title in titles]
    columns = [
        (heading, [values.get(title, EMPTY) for title in titles])
        for by_heading in by_group.values()
        for heading, values in by_heading.items()
    ]
    is_marked = any(value.marked for _, values in columns for value in values)
    legend = marks.pool_legend(names)
    if any(standing.row.league for standing in methods.values()):
        legend.append(marks.LEAGUE_LEGEND)
    return ReportTable.of_columns(
        [("learner", names), *columns],
        title=f"All datasets{common_protocol}",
        caption=_one_caption(boards, metrics),
        verdict=mark_sentence() if is_marked else "",
        notes=_one_notes(boards),
        legend=legend,
        label="all",
        methods=[methods[title].row for title in titles],
        groups=["", *(group for group, by_heading in by_group.items() for _ in by_heading)],
    )


def _one_caption(boards: Sequence[Board], metrics: Sequence[str]) -> str:
    axes = [board.track.unit if board.track.sizes else "/".join(board.track.point_keys) for board in boards]
    by = " or ".join(dict.fromkeys(filter(None, axes))) or "dataset"
    counts = {cell.estimate.n for board in boards for s in board.standings for cell in s.cells.values()} or {
        0
    }
    count = f"{min(counts)} to {max(counts)}" if len(counts) > 1 else min(counts)
    has_episodes = all(row.has_episodes(board.metric) for board in boards for row in board.track.rows)
    unit = "episodes" if has_episodes else "repeats"
    return f"{' and '.join(metrics)} by {by}: mean ± 95% interval on the test set, over {count} {unit}."


def _one_notes(boards: Sequence[Board]) -> list[str | Note]:
    notes: list[str | Note] = []
    for board in boards:
        flagged = (standing for standing in board.standings if standing.flags)
        notes += [f"{each.row.label} on {board.track.title}: {'; '.join(each.flags)}." for each in flagged]
        notes += grid_notes(board)
    notes += marks.disclosures_of(standing for board in boards for standing in board.standings)
    return list(dict.fromkeys(notes))


class _Factor(NamedTuple):
    """An entry or a parameter in which rows may differ. Factors sort as their columns stand."""

    kind_number: int
    is_parameter: bool
    heading: str
    if_absent: str = ""


def as_ablation(table: ReportTable) -> ReportTable:
    """Replace the rows' names by a column for each entry or parameter that varies among them."""
    by_row = [_factors(row) for row in table.methods]
    columns = {}
    for factor in sorted({factor for factors in by_row for factor in factors}):
        texts = [factors.get(factor, factor.if_absent) for factors in by_row]
        if len(set(texts) - {""}) > 1:
            columns[factor.heading] = [Value(text) if text else EMPTY for text in texts]
    settings = list(zip(*columns.values(), strict=True))
    if not columns or len(set(settings)) < len(by_row):
        return table  # rows that differ only in their revisions keep their names
    name_column = table.keys - 1
    keys = name_column + len(columns)
    return attrs.evolve(
        table,
        header=[*table.header[:name_column], *columns, *table.header[table.keys :]],
        rows=[
            [*row[:name_column], *setting, *row[table.keys :]]
            for row, setting in zip(table.rows, settings, strict=True)
        ],
        keys=keys,
        groups=[*[""] * keys, *table.groups[table.keys :]] if table.groups else (),
    )


def _factors(row: Row) -> dict[_Factor, str]:
    values: dict[_Factor, set[str]] = defaultdict(set)
    for record in row.records:  # those of a folded sweep differ
        for number, kind in enumerate(METHOD_KINDS):
            entry = entry_in(record, kind)
            name = entry["name"]
            if kind != "regularizer":
                values[_Factor(number, is_parameter=False, heading=kind)].add(name)
            elif name != DEFAULTS[kind]:
                for part in name.split("+"):
                    values[_Factor(number, is_parameter=True, heading=part, if_absent="no")].add("yes")
            for key, value in entry["params"].items():
                heading = key if kind == "learner" or "+" in name else f"{name}.{key}"
                text = value if isinstance(value, str) else literal(value)
                values[_Factor(number, is_parameter=True, heading=heading)].add(text)
    values[_Factor(len(METHOD_KINDS), is_parameter=True, heading="pool")].add(
        "yes" if uses_pool(row) else "no"
    )
    return {factor: ", ".join(sorted(texts)) for factor, texts in values.items()}


def with_columns(tables: Sequence[ReportTable], headings: Sequence[str]) -> list[ReportTable]:
    """Keep the rows' names, then these columns in this order. A table with none of them is left out."""
    known = dict.fromkeys(heading for table in tables for heading in table.header)
    for heading in headings:
        if heading not in known:
            raise unknown("column", heading, known)
    return [_only_columns(table, headings) for table in tables if set(headings) & set(table.header)]


def _only_columns(table: ReportTable, headings: Sequence[str]) -> ReportTable:
    groups = table.groups or [""] * len(table.header)
    chosen = [column for column, heading in enumerate(table.header) if heading in headings]
    chosen.sort(key=lambda column: (groups.index(groups[column]), headings.index(table.header[column])))
    keys = sorted({table.keys - 1, *(column for column in chosen if column < table.keys)})
    kept = [*keys, *(column for column in chosen if column >= table.keys)]
    return attrs.evolve(
        table,
        header=[table.header[column] for column in kept],
        rows=[[row[column] for column in kept] for row in table.rows],
        keys=len(keys),
        groups=[groups[column] for column in kept] if table.groups else (),
    )


def with_label(tables: Sequence[ReportTable], label: str | None) -> list[ReportTable]:
    """Give the tables their LaTeX labels. Of several tables, each adds its own name to the label."""
    if label is not None and not re.fullmatch(r"[A-Za-z0-9:._-]+", label):
        raise InputError(f"A label takes letters, digits and any of : . _ - as in tab:mnist, not {label!r}.")
    if label is not None and len(tables) == 1:
        return [attrs.evolve(tables[0], label=label)]
    return [attrs.evolve(table, label=f"{label or 'tab'}:{table.label}") for table in tables]
