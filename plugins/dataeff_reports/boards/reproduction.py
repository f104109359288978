"""Sets measured figures beside the published ones of a suite."""

import math
from collections.abc import Mapping
from typing import Any

import attrs

from dataeff_core import Published
from dataeff_core.analysis import Estimate, Row, Term, Track, key_of, measure
from dataeff_core.base import literal
from dataeff_core.store import EntryIdentity, Kind, StoredEntry, entry_in, identity_in, kinds_in, spec_of


@attrs.frozen
class Reproduced:
    """One published cell. `other_settings` lists where its measurement departs from the paper."""

    published: Published
    measured: Estimate | None = None
    other_settings: tuple[str, ...] = ()
    failed: int = 0
    trim: int = 0

    @property
    def difference(self) -> Estimate | None:
        """Measured minus published, with the errors of both."""
        paper, ours = self.published, self.measured
        if ours is None or paper.mean is None:
            return None
        theirs = (paper.spread or 0) / (
            math.sqrt(paper.repeats) if paper.spread_kind == "standard deviation" else 1
        )
        error = None if ours.standard_error is None else math.hypot(ours.standard_error, theirs)
        return attrs.evolve(ours, mean=ours.mean - paper.mean, standard_error=error, bounds=(-1, 1))

    def as_dict(self) -> dict[str, Any]:
        return {
            "published": attrs.asdict(self.published),
            "status": "measured" if self.measured else "failed" if self.failed else "not run",
            "measured": self.measured and self.measured.as_dict(),
            "difference": self.difference and self.difference.as_dict(),
            "other_settings": list(self.other_settings),
            "failed_trials": self.failed,
        }


def closest_row(
    cell: Published,
    paper: Mapping[Kind, tuple[EntryIdentity, StoredEntry]],
    rows: list[tuple[Track, Row]],
    in_suite: Mapping[Kind, set[str]],
) -> Reproduced:
    """Find the row to set beside a figure: one with the paper's settings, the suite's, or the nearest."""
    point = key_of(dict(cell.point))
    options = []
    for track, row in rows:
        sample = row.records[0]
        if any(entry_in(sample, kind)["name"] != identity["name"] for kind, (identity, _) in paper.items()):
            continue
        column = row.column(point, cell.metric)
        if not column and not row.failed[point]:
            continue
        others = []
        for kind, (identity, stored) in paper.items():
            spec = spec_of(sample, kind)
            for key in sorted({*spec.params, *identity["params"]}):
                if (value := entry_in(sample, kind)["params"].get(key)) != stored["params"].get(key):
                    others.append(f"{key}={literal(value)}")
            if (revision := identity_in(sample, kind)["revision"]) != identity["revision"]:
                others.append(f"revision {revision} of {spec.name}")
        if cell.name and others:  # it names the very row to stand beside
            continue
        foreign = sum(str(spec_of(sample, kind)) not in in_suite[kind] for kind in kinds_in(sample))
        trim = track.summary["trim"]
        found = measure([Term(row, point, 1)], cell.metric)
        measured = found.on_this_test_set if found else None
        distance = not column, bool(others), foreign, len(others), -len(column)
        options.append((distance, Reproduced(cell, measured, tuple(others), row.failed[point], trim)))
    return min(options, key=lambda option: option[0])[1] if options else Reproduced(cell)
