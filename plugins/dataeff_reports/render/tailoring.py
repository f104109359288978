"""Tailors tables for a paper: other names, chosen columns, one table for all boards, ablations and labels."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

import attrs

from dataeff_core import InputError
from dataeff_core.analysis import NO_POOL, Row, league_of
from dataeff_core.base import literal, unknown
from dataeff_core.store import DEFAULTS, METHOD_KINDS, entry_in, spec_of
from dataeff_reports.boards.overview import Overview
from dataeff_reports.boards.ranking import Board
from dataeff_reports.render.board_table import board_table, legend_of, point_heading, scale_of
from dataeff_reports.render.table import EMPTY, Table, Value

AnyBoard = TypeVar("AnyBoard", bound=Board)


def checked_names(names: Mapping[str, str], known: Iterable[str]) -> dict[str, str]:
    """Return the names by the known labels, which may have been typed with other spaces and quotes."""
    labels = {bare(label): label for each in known for label in (each, each.removesuffix(NO_POOL))}
    for typed, name in names.items():
        if bare(typed) not in labels:
            raise unknown("row or dataset", typed, labels.values())
        if not isinstance(name, str) or not name.strip():
            raise InputError(f"The name for {typed} must be some text, not {name!r}.")
    return {labels[bare(typed)]: name for typed, name in names.items()}


def bare(label: str) -> str:
    """Return a label without its spaces, and with double quotes only."""
    return "".join(label.split()).replace("'", '"')


def renamed_rows(rows: Sequence[Row], names: Mapping[str, str], where: str) -> list[Row]:
    found = []
    for row in rows:
        method = row.label.removesuffix(NO_POOL)
        name = names.get(row.label) or (names[method] + NO_POOL if method in names else None)
        found.append(attrs.evolve(row, label=name) if name else row)
    for (label, _), count in Counter((row.label, row.league) for row in found).items():
        if count > 1 and label in names.values():
            raise InputError(f"{count} rows of {where} would be named {label!r}.")
    return found


def renamed_board(board: AnyBoard, names: Mapping[str, str]) -> AnyBoard:
    track, notes = board.track, board.notes
    rows = renamed_rows([standing.row for standing in board.standings], names, track.title)
    for label, name in names.items():
        notes = [name + n.removeprefix(label) if n.startswith(f"{label} is ") else n for n in notes]
    title = track.title
    if track.dataset in names and title.startswith(f"{track.dataset} · "):
        title = names[track.dataset] + title.removeprefix(track.dataset)
    standings = [attrs.evolve(s, row=row) for s, row in zip(board.standings, rows, strict=True)]
    return attrs.evolve(board, track=attrs.evolve(track, title=title), standings=standings, notes=notes)


def renamed_overview(overview: Overview, names: Mapping[str, str]) -> Overview:
    rows = renamed_rows([entrant.row for entrant in overview.entrants], names, "the table across datasets")
    return attrs.evolve(
        overview,
        boards=[renamed_board(board, names) for board in overview.boards],
        entrants=[
            attrs.evolve(entrant, row=row) for entrant, row in zip(overview.entrants, rows, strict=True)
        ],
    )


def as_one_table(boards: Sequence[Board]) -> Table:
    """Return methods by dataset and size. Each track gives its first metric, and keeps its own marks."""
    boards = list({board.track.title: board for board in reversed(boards)}.values())[::-1]
    metrics = dict.fromkeys(board.metric.replace("_", " ") + scale_of(board).unit for board in boards)
    protocols = {str(spec_of(board.track.sample, "protocol")) for board in boards}
    common = f" · {min(protocols)}" if len(protocols) == 1 else ""
    columns: dict[str, dict[str, dict[str, Value]]] = defaultdict(lambda: defaultdict(dict))
    methods: dict[str, Row] = {}
    tables = list(map(board_table, boards))
    for board, table in zip(boards, tables, strict=True):
        track = board.track
        group = track.title.replace(f" · {track.advantages}" * bool(track.advantages), "").replace(common, "")
        group += f", {board.metric}{scale_of(board).unit}" * (len(metrics) > 1)
        for row, values in zip(table.methods, table.rows, strict=True):
            row = attrs.evolve(row, league=league_of(row.records[0]))
            methods.setdefault(row.title, row)
            for point in track.points:
                heading = point_heading(board, point)
                columns[group][heading][row.title] = values[table.header.index(heading)]
    in_order = sorted(methods.values(), key=lambda row: row.league)
    places = [(group, heading) for group, headings in columns.items() for heading in headings]
    counts = sorted(
        {cell.estimate.n for b in boards for s in b.standings for cell in s.cells.values()} or {0}
    )
    episodes = all(row.has_episodes(boards[0].metric) for row in in_order)
    axes = dict.fromkeys(b.track.unit if b.track.sizes else "/".join(b.track.point_keys) for b in boards)
    caption = (
        f"{' and '.join(metrics)} by {' or '.join(filter(None, axes)) or 'dataset'}: mean ± 95% interval on "
        f"the test set, over {' to '.join(map(str, dict.fromkeys([counts[0], counts[-1]])))} "
        f"{'episodes' if episodes else 'repeats'}."
    )
    legend = [line for table in tables for line in table.legend if not line.startswith("Rerun")]
    legend += legend_of([], [row.league for row in in_order])
    return Table(
        f"All datasets{common}",
        caption,
        ["learner", *(heading for _, heading in places)],
        [[Value(r.title), *(columns[g][h].get(r.title, EMPTY) for g, h in places)] for r in in_order],
        [
            f"(!) {s.row.label} on {b.track.title}: {'; '.join(s.flags)}."
            for b in boards
            for s in b.standings
            if s.flags
        ],
        legend=list(dict.fromkeys(legend)),
        label="all",
        methods=in_order,
        groups=["", *(group for group, _ in places)],
    )


def as_ablation(table: Table) -> Table:
    """Replace the rows' names by a column for each entry or parameter that varies among them."""
    found = [_factors(row) for row in table.methods]
    columns = {}
    for key in sorted(
        dict.fromkeys(key for factors in found for key in factors),
        key=lambda key: (key[0], key[1] not in METHOD_KINDS, key[1]),
    ):
        _, heading, absent = key
        values = [factors.get(key, absent) for factors in found]
        if len(set(values) - {""}) > 1:
            columns[heading] = [Value(value or "–") for value in values]
    if not columns or len(set(zip(*columns.values(), strict=True))) < len(found):
        return table  # rows that differ only in their revisions keep their names
    name = table.keys - 1
    return attrs.evolve(
        table,
        header=[*table.header[:name], *columns, *table.header[table.keys :]],
        rows=[
            [*row[:name], *(column[index] for column in columns.values()), *row[table.keys :]]
            for index, row in enumerate(table.rows)
        ],
        keys=name + len(columns),
        groups=table.groups and [*[""] * (name + len(columns)), *table.groups[table.keys :]],
    )


def _factors(row: Row) -> dict[tuple[int, str, str], str]:
    """Return a row's factors, each by its order, its heading and its value in rows that lack it."""
    found: dict[tuple[int, str, str], set[str]] = defaultdict(set)
    for record in row.records:  # those of a folded sweep differ
        for order, kind in enumerate(METHOD_KINDS):
            name, params = entry_in(record, kind)["name"], entry_in(record, kind)["params"]
            if kind != "regularizer":
                found[order, kind, ""].add(name)
            elif name != DEFAULTS[kind]:
                found |= {(order, part, "no"): {"yes"} for part in name.split("+")}
            for key, value in params.items():
                heading = key if kind == "learner" or "+" in name else f"{name}.{key}"
                found[order, heading, ""].add(value if isinstance(value, str) else literal(value))
    found[len(METHOD_KINDS), "pool", ""].add("no" if row.is_borrowed else "yes")
    return {key: ", ".join(sorted(values)) for key, values in found.items()}


def with_columns(tables: Sequence[Table], columns: Sequence[str]) -> list[Table]:
    """Keep the rows' names, then these columns in this order. A table with none of them is left out."""
    headers = dict.fromkeys(name for table in tables for name in table.header)
    for name in columns:
        if name not in headers:
            raise unknown("column", name, headers)
    chosen = []
    for table in tables:
        groups = table.groups or [""] * len(table.header)
        places = [place for place, name in enumerate(table.header) if name in columns]
        places.sort(key=lambda place: (groups.index(groups[place]), columns.index(table.header[place])))
        keys = sorted({table.keys - 1, *(place for place in places if place < table.keys)})
        if places:
            kept = [*keys, *(place for place in places if place >= table.keys)]
            header, rows = [table.header[i] for i in kept], [[row[i] for i in kept] for row in table.rows]
            groups = table.groups and [groups[i] for i in kept]
            chosen.append(attrs.evolve(table, header=header, rows=rows, keys=len(keys), groups=groups))
    return chosen


def with_label(tables: Sequence[Table], label: str | None) -> list[Table]:
    """Give the tables their LaTeX labels. Of several tables, each adds its own name to the label."""
    if label is None:
        return [attrs.evolve(table, label=f"tab:{table.label}") for table in tables]
    if not re.fullmatch(r"[A-Za-z0-9:._-]+", label):
        raise InputError(f"A label takes letters, digits and any of : . _ - as in tab:mnist, not {label!r}.")
    return [attrs.evolve(t, label=label if len(tables) == 1 else f"{label}:{t.label}") for t in tables]
