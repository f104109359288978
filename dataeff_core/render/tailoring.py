"""An author's wishes: their own names for rows, their choice of columns, and a label."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

import attrs

from dataeff_core.analysis.overview import Overview
from dataeff_core.analysis.ranking import Board, Standing
from dataeff_core.analysis.tracks import NO_POOL
from dataeff_core.base.errors import InputError, unknown
from dataeff_core.render.table import Table


def checked_names(names: Mapping[str, str], boards: Sequence[Board]) -> dict[str, str]:
    """By the rows' labels, which may be typed with other spaces and quotes."""
    rows = [standing.row for board in boards for standing in board.standings]
    labels = {_bare(label): label for row in rows for label in (row.label, row.label.removesuffix(NO_POOL))}
    for typed, name in names.items():
        if _bare(typed) not in labels:
            raise unknown("row", typed, labels.values())
        if not isinstance(name, str) or not name.strip():
            raise InputError(f"The name for {typed} must be some text, not {name!r}.")
    return {labels[_bare(typed)]: name for typed, name in names.items()}


def _bare(label: str) -> str:
    return "".join(label.split()).replace("'", '"')


def renamed_board(board: Board, names: Mapping[str, str]) -> Board:
    standings, notes = [_renamed(standing, names) for standing in board.standings], board.notes
    for title, count in Counter(standing.row.title for standing in standings).items():
        if count > 1 and title in names.values():
            raise InputError(f"{count} rows of {board.track.title} would be named {title!r}.")
    for label, name in names.items():
        notes = [name + n.removeprefix(label) if n.startswith(f"{label} is ") else n for n in notes]
    return attrs.evolve(board, standings=standings, notes=notes)


def renamed_overview(overview: Overview, names: Mapping[str, str]) -> Overview:
    titles = {s.row.title: _renamed(s, names).row.title for b in overview.boards for s in b.standings}
    return attrs.evolve(
        overview, entrants=[attrs.evolve(e, title=titles[e.title]) for e in overview.entrants]
    )


def _renamed(standing: Standing, names: Mapping[str, str]) -> Standing:
    row = standing.row
    method = row.label.removesuffix(NO_POOL)
    name = names.get(row.label) or (names[method] + NO_POOL if method in names else None)
    return attrs.evolve(standing, row=attrs.evolve(row, label=name)) if name else standing


def with_columns(tables: Sequence[Table], columns: Sequence[str]) -> list[Table]:
    """The rows' names, then these columns in this order. A table with none of them is left out."""
    headers = dict.fromkeys(name for table in tables for name in table.header)
    for name in columns:
        if name not in headers:
            raise unknown("column", name, headers)
    chosen = []
    for table in tables:
        places = [table.header.index(name) for name in dict.fromkeys(columns) if name in table.header]
        keys = sorted({table.keys - 1, *(place for place in places if place < table.keys)})
        if places:
            kept = [*keys, *(place for place in places if place >= table.keys)]
            header, rows = [table.header[i] for i in kept], [[row[i] for i in kept] for row in table.rows]
            chosen.append(attrs.evolve(table, header=header, rows=rows, keys=len(keys)))
    return chosen


def with_label(tables: Sequence[Table], label: str | None) -> list[Table]:
    """Of several tables, each adds its own name to the label."""
    if label is None:
        return [attrs.evolve(table, label=f"tab:{table.label}") for table in tables]
    if not re.fullmatch(r"[A-Za-z0-9:._-]+", label):
        raise InputError(f"A label takes letters, digits and any of : . _ - as in tab:mnist, not {label!r}.")
    return [attrs.evolve(t, label=label if len(tables) == 1 else f"{label}:{t.label}") for t in tables]
