"""Gives rows and datasets other names."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

import attrs

from dataeff_core import InputError
from dataeff_core.analysis import Row
from dataeff_core.base import unknown
from dataeff_reports.benchmarks.scoreboard import Scoreboard
from dataeff_reports.boards.pools import NO_POOL
from dataeff_reports.boards.ranking import Board

AnyBoard = TypeVar("AnyBoard", bound=Board)


def checked_names(names: Mapping[str, str], known: Iterable[str]) -> dict[str, str]:
    """Return the names by the known labels, which may have been typed with other spaces and quotes."""
    labels = {_normalized(label): label for each in known for label in (each, each.removesuffix(NO_POOL))}
    for typed, name in names.items():
        if _normalized(typed) not in labels:
            raise unknown("row or dataset", typed, labels.values())
        if not isinstance(name, str) or not name.strip():
            raise InputError(f"The name for {typed} must be some text, not {name!r}.")
    return {labels[_normalized(typed)]: name for typed, name in names.items()}


def _normalized(label: str) -> str:
    """Return a label without its spaces, and with double quotes only."""
    return "".join(label.split()).replace("'", '"')


def renamed_board(board: AnyBoard, names: Mapping[str, str]) -> AnyBoard:
    track = board.track
    rows = _renamed_rows([standing.row for standing in board.standings], names, track.title)
    changes: dict[str, object] = {
        "standings": [attrs.evolve(each, row=row) for each, row in zip(board.standings, rows, strict=True)],
        "baseline": names.get(board.baseline, board.baseline),
    }
    if isinstance(board, Scoreboard):
        changes["headings"] = {**board.headings, **names}
    elif track.dataset in names and track.title.startswith(f"{track.dataset} · "):
        changes["track"] = attrs.evolve(
            track, title=names[track.dataset] + track.title.removeprefix(track.dataset)
        )
    return attrs.evolve(board, **changes)  # type: ignore[arg-type]


def _renamed_rows(rows: Sequence[Row], names: Mapping[str, str], where: str) -> list[Row]:
    renamed = []
    for row in rows:
        method = row.label.removesuffix(NO_POOL)
        if row.label in names:
            row = attrs.evolve(row, label=names[row.label])
        elif method in names:
            row = attrs.evolve(row, label=names[method] + NO_POOL)
        renamed.append(row)
    for (label, _), count in Counter((row.label, row.league) for row in renamed).items():
        if count > 1 and label in names.values():
            raise InputError(f"{count} rows of {where} would be named {label!r}.")
    return renamed
