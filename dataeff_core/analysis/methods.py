"""Finds the row that a typed method, `learner` or `learner+regularizer`, stands for."""

import re
from collections.abc import Sequence

import attrs

from dataeff_core.analysis.filters import ExactSpec, Filter, passes, read_filter
from dataeff_core.analysis.tracks import Row, Track
from dataeff_core.base.errors import InputError
from dataeff_core.base.spec import Spec
from dataeff_core.store.record import METHOD_KINDS, Kind, Record


@attrs.frozen
class Method:
    text: str
    wanted: Filter

    @classmethod
    def read(cls, records: Sequence[Record], text: str, regularizers: Sequence[str] = ()) -> "Method":
        """`regularizers` apply where the text names none."""
        named = re.sub(r" \[[^][()]*\]$", "", text)  # a row's label may end in its package and revision
        learner, regularizer = (
            (named, "") if any(r["learner"]["name"] == named for r in records) else _split(named)
        )
        typed: dict[Kind, Sequence[str]] = {
            "learner": [learner],
            "regularizer": [regularizer] if regularizer else regularizers,
        }
        return cls(text, {"regularizer": [Spec("none")], **read_filter(records, typed)})

    def rows_in(self, track: Track) -> list[Row]:
        return [row for row in track.rows if passes(row.records[0], self.wanted)]

    def row_in(self, track: Track) -> Row:
        """The only match, or else the newest revision of the one with no further parameters set."""
        rows = self.rows_in(track)
        rows = [row for row in rows if row.label == self.text] or rows
        for kind in reversed(METHOD_KINDS):
            exact = {kind: [ExactSpec(spec.name, spec.params) for spec in self.wanted[kind]]}
            rows = [row for row in rows if passes(row.records[0], exact)] or rows
        rows = [row for row in rows if not any(_is_newer(other, row) for other in rows)]
        if len(rows) > 1:
            labels = "; ".join(row.label for row in rows)
            raise InputError(f"In {track.title}, {self.text!r} could be any of: {labels}. Give one in full.")
        return rows[0]

    def __str__(self) -> str:
        return self.text


def _is_newer(row: Row, other: Row) -> bool:
    """Whether it is the same method, in a later revision."""
    ours, theirs = ([r.records[0]["identity"][kind] for kind in METHOD_KINDS] for r in (row, other))
    if [entry | {"revision": 0} for entry in ours] != [entry | {"revision": 0} for entry in theirs]:
        return False
    first, second = ([(len(str(e["revision"])), str(e["revision"])) for e in side] for side in (ours, theirs))
    return first > second


def _split(text: str) -> tuple[str, str]:
    depth = 0
    for place, char in enumerate(text):
        depth += (char == "(") - (char == ")")
        if char == "+" and not depth:
            return text[:place], text[place + 1 :]
    return text, ""
