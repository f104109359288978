"""Sets measured figures beside the published ones of a suite."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import attrs

from dataeff_core import Published, Record, Suite
from dataeff_core.analysis import Estimate, Row, Term, key_of, measure, tracks_of
from dataeff_core.base import literal
from dataeff_core.catalog import Catalog, Choice
from dataeff_core.store import ALL_KINDS, Kind, entry_in, identity_in, kinds_in, spec_of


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
        papers_error = paper.spread or 0
        if paper.spread_kind == "standard deviation":
            papers_error /= math.sqrt(paper.repeats)
        error = None if ours.standard_error is None else math.hypot(ours.standard_error, papers_error)
        return attrs.evolve(ours, mean=ours.mean - paper.mean, standard_error=error, bounds=(-1, 1))

    def as_dict(self) -> dict[str, Any]:
        """Return what `--json` prints."""
        unmeasured = "failed" if self.failed else "not run"
        return {
            "published": attrs.asdict(self.published),
            "status": "measured" if self.measured else unmeasured,
            "measured": self.measured and self.measured.as_dict(),
            "difference": self.difference and self.difference.as_dict(),
            "other_settings": list(self.other_settings),
            "failed_trials": self.failed,
        }


def reproduce_suite(catalog: Catalog, suite: Suite, records: Sequence[Record]) -> list[Reproduced]:
    rows = [row for track in tracks_of(records) for row in track.rows]
    in_suite: dict[Kind, set[str]] = {}
    for kind in ALL_KINDS:
        texts = {text for block in suite.blocks for text in block.entries(kind)}
        in_suite[kind] = {str(choice) for text in texts for choice in catalog.choose(kind, text)}
    found = []
    for figure in suite.published:
        paper = {kind: catalog.choose(kind, getattr(figure, kind))[0] for kind in ALL_KINDS}
        found.append(_closest(figure, paper, rows, in_suite))
    return found


def _closest(
    figure: Published, paper: Mapping[Kind, Choice], rows: Sequence[Row], in_suite: Mapping[Kind, set[str]]
) -> Reproduced:
    """Find the row to set beside a figure: one with the paper's settings, the suite's, or the nearest."""
    point = key_of(dict(figure.point))
    candidates = []
    for row in rows:
        trial = row.records[0]
        if any(entry_in(trial, kind)["name"] != choice.identity["name"] for kind, choice in paper.items()):
            continue
        repeats = len(row.column(point, figure.metric))
        if not repeats and not row.failed[point]:
            continue
        departures = _departures(trial, paper)
        if figure.name and departures:  # it names the very row to stand beside
            continue
        measured = measure([Term(row, point, 1)], figure.metric)
        reproduced = Reproduced(
            figure,
            measured=measured.on_this_test_set if measured else None,
            other_settings=tuple(departures),
            failed=row.failed[point],
            trim=trial["summary"]["trim"],
        )
        outside_suite = sum(str(spec_of(trial, kind)) not in in_suite[kind] for kind in kinds_in(trial))
        distance = not repeats, bool(departures), outside_suite, len(departures), -repeats
        candidates.append((distance, reproduced))
    if not candidates:
        return Reproduced(figure)
    return min(candidates, key=lambda candidate: candidate[0])[1]


def _departures(trial: Record, paper: Mapping[Kind, Choice]) -> list[str]:
    """Return the trial's settings and revisions that are not the paper's."""
    departures = []
    for kind, choice in paper.items():
        spec = spec_of(trial, kind)
        for key in sorted({*spec.params, *choice.identity["params"]}):
            value = entry_in(trial, kind)["params"].get(key)
            if value != choice.stored["params"].get(key):
                departures.append(f"{key}={literal(value)}")
        revision = identity_in(trial, kind)["revision"]
        if revision != choice.identity["revision"]:
            departures.append(f"revision {revision} of {spec.name}")
    return departures
