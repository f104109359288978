"""Finds the row that a typed method, `learner+regularizer@selector`, stands for."""

import re
from collections.abc import Sequence

import attrs

from dataeff_core import InputError, Record
from dataeff_core.analysis import NO_POOL, ExactSpec, Filter, Row, Track, passes, read_filter, single_names
from dataeff_core.base import Spec, split_outside_brackets
from dataeff_core.store import DEFAULTS, METHOD_KINDS, Kind, identity_in


@attrs.frozen
class Method:
    text: str
    wanted: Filter

    @classmethod
    def read(
        cls,
        records: Sequence[Record],
        text: str,
        regularizers: Sequence[str] = (),
        selectors: Sequence[str] = (),
    ) -> "Method":
        """Parse a method. `regularizers` and `selectors` apply where the text names none."""
        named = re.sub(r" \[[^][()]*\]$", "", text)  # a row's label may end in its package and revision
        typed: dict[Kind, Sequence[str]] = {
            "learner": [named],
            "regularizer": regularizers,
            "selector": selectors,
        }
        if named not in single_names(records, "learner"):
            method, *selector = split_outside_brackets(named, "@")
            learner, *parts = split_outside_brackets(method, "+")
            typed["learner"], typed["selector"] = [learner], selector or selectors
            typed["regularizer"] = ["+".join(parts)] if parts else regularizers
        return cls(
            text, {kind: [Spec(name)] for kind, name in DEFAULTS.items()} | read_filter(records, typed)
        )

    def rows_in(self, track: Track) -> list[Row]:
        return [row for row in track.rows if passes(row.records[0], self.wanted)]

    def row_in(self, track: Track) -> Row:
        """The only match, or else the newest revision of the one with no further parameters set."""
        rows = self.rows_in(track)
        rows = [row for row in rows if row.label == self.text] or rows
        for kind in reversed(METHOD_KINDS):
            exact = {kind: [ExactSpec(spec.name, spec.params) for spec in self.wanted[kind]]}
            rows = [row for row in rows if passes(row.records[0], exact)] or rows
        rows = [row for row in rows if row.is_borrowed == self.text.endswith(NO_POOL.lstrip())] or rows
        rows = [row for row in rows if not any(_is_newer(other, row) for other in rows)]
        if len(rows) > 1:
            labels = "; ".join(row.label for row in rows)
            raise InputError(f"In {track.title}, {self.text!r} could be any of: {labels}. Give one in full.")
        return rows[0]

    def __str__(self) -> str:
        return self.text


def _is_newer(row: Row, other: Row) -> bool:
    """Return whether it is the same method in a later revision."""
    ours, theirs = ([identity_in(r.records[0], kind) for kind in METHOD_KINDS] for r in (row, other))
    first, second = (
        [(e["name"], e["params"], e.get("source"), e["package"].partition("+")[0]) for e in side]
        for side in (ours, theirs)
    )
    return first == second and [_order(e["revision"]) for e in ours] > [_order(e["revision"]) for e in theirs]


def _order(revision: float | str) -> list[tuple[float, str]]:
    """Return a revision's sort key. Text such as "1.10" or "1+2" sorts by its numbers in turn."""
    if not isinstance(revision, str):
        return [(revision, "")]
    return [
        (float(part), "") if part.isdecimal() else (0, part) for part in re.findall(r"\d+|[^\d.+]+", revision)
    ]
