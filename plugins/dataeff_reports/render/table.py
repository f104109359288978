"""A table of text before it takes any format, and its name in links, which new results do not change."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import zip_longest

import attrs

from dataeff_core.analysis import Row, Track
from dataeff_core.base import hash_json
from dataeff_core.store import setting_of
from dataeff_reports.boards.overview import Overview
from dataeff_reports.boards.ranking import Board


@attrs.frozen
class Value:
    """A cell. `order` sorts it on a web page."""

    text: str
    marked: bool = False
    order: float | None = None

    def in_two_lines(self) -> tuple[str, str]:
        """Split a score into its mean with any sign, and its interval. Other text stays whole."""
        found = re.fullmatch(r"(\S+) ([±(].*?)( [~?†])?", self.text) if self.order is not None else None
        return (found[1] + (found[3] or ""), found[2]) if found else (self.text, "")


EMPTY = Value("–")


@attrs.frozen
class Table:
    """A table. Its first `keys` columns name the row, and are repeated where it is set in parts."""

    title: str
    caption: str
    header: list[str]
    rows: list[list[Value]]
    notes: list[str]
    keys: int = 1
    legend: Sequence[str] = ()
    """Notes that other tables have too, so that a document gives them once."""
    label: str = ""
    """Its name in a link or a reference."""
    methods: Sequence[Row] = ()
    """The method of each row."""
    groups: Sequence[str] = ()
    """A heading above each column's own, which neighbours share."""
    highest_first: Collection[str] = ()
    """The headings of the columns whose best value is the highest."""
    sections: Mapping[int, str] = attrs.Factory(dict)
    """Headings that stand between the rows, each by the number of the row that it precedes."""

    @property
    def full_header(self) -> list[str]:
        """The headings with those of their groups, for formats that have only one line for both."""
        return [
            f"{group}: {name}" if group else name for group, name in zip_longest(self.groups, self.header)
        ]


def column_groups(table: Table, fits: Callable[[list[int]], bool]) -> list[list[int]]:
    """Return the columns after the keys, in as few groups as fit."""
    groups: list[list[int]] = [[]]
    for column in range(table.keys, len(table.header)):
        if groups[-1] and not fits([*groups[-1], column]):
            groups.append([])
        groups[-1].append(column)
    return groups


def track_anchor(track: Track) -> str:
    sample, is_together = track.sample, any(row.league for row in track.rows)
    apart: list[object] = (
        [False, False] if is_together else [sample["pretrained"], sample.get("transductive", False)]
    )
    apart += ["class names"] * (not is_together and sample.get("uses_class_names", False))
    apart += [track.condition, sample["point"]] * bool(track.condition)
    apart += [track.unit] * track.title.endswith(f" · by {track.unit}")
    digest = hash_json([hash_json(setting_of(sample)), apart])[:6]
    return slug(sample["dataset"]["name"], sample["protocol"]["name"], digest)


def board_anchor(board: Board) -> str:
    anchor = track_anchor(board.track)
    return anchor if board.is_headline else slug(anchor, board.metric)


def overview_anchor(overview: Overview) -> str:
    protocol = overview.boards[0].track.sample["identity"]["protocol"]
    return slug("across", protocol["name"], hash_json(protocol)[:6])


def slug(*parts: str) -> str:
    return "-".join(re.findall("[a-z0-9]+", " ".join(parts).lower()))
