"""Finds the row that a typed method, `learner` or `learner+regularizer`, stands for."""

from collections.abc import Sequence

import attrs

from dataeff_core.errors import InputError
from dataeff_core.records import Record
from dataeff_core.report.filters import ExactSpec, Filter, passes, read_filter
from dataeff_core.report.tracks import Row, Track
from dataeff_core.spec import Spec


@attrs.frozen
class Method:
    text: str
    wanted: Filter

    @classmethod
    def read(cls, records: Sequence[Record], text: str, regularizers: Sequence[str] = ()) -> "Method":
        """`regularizers` apply where the text names none."""
        learner, regularizer = (
            (text, "") if any(r["learner"]["name"] == text for r in records) else _split(text)
        )
        typed = {"learner": [learner], "regularizer": [regularizer] if regularizer else regularizers}
        return cls(text, {"regularizer": [Spec("none")]} | read_filter(records, typed))

    def rows_in(self, track: Track) -> list[Row]:
        return [row for row in track.rows if passes(row.records[0], self.wanted)]

    def row_in(self, track: Track) -> Row:
        """The only match, or among several the one with no further parameters set."""
        rows = self.rows_in(track)
        for kinds in (["regularizer"], ["learner"]):
            exact = {
                kind: [ExactSpec(spec.name, spec.params) for spec in self.wanted[kind]] for kind in kinds
            }
            rows = [row for row in rows if passes(row.records[0], exact)] or rows
        if len(rows) > 1:
            labels = "; ".join(row.label for row in rows)
            raise InputError(
                f"In {track.title}, {self.text!r} could be any of: {labels}. Give its parameters."
            )
        return rows[0]

    def __str__(self) -> str:
        return self.text


def _split(text: str) -> tuple[str, str]:
    depth = 0
    for place, char in enumerate(text):
        depth += (char == "(") - (char == ")")
        if char == "+" and not depth:
            return text[:place], text[place + 1 :]
    return text, ""
