"""Sets measured figures beside the published ones of a suite."""

import math
from collections.abc import Sequence
from itertools import groupby
from typing import Any

import attrs

from dataeff_core.catalog import Catalog
from dataeff_core.records import KINDS, Record, point_text, spec_of
from dataeff_core.report import stats
from dataeff_core.report.board_table import Scale, trimming_notes
from dataeff_core.report.stats import Estimate
from dataeff_core.report.tables import Table, Value
from dataeff_core.report.tracks import Row, Track, key_of, tracks_of
from dataeff_core.spec import literal
from dataeff_core.suite import Published, Suite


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
        return attrs.evolve(ours, mean=ours.mean - paper.mean, standard_error=error)

    def as_dict(self) -> dict[str, Any]:
        return {
            "published": attrs.asdict(self.published),
            "status": "measured" if self.measured else "failed" if self.failed else "not run",
            "measured": self.measured and self.measured.as_dict(),
            "difference": self.difference and self.difference.as_dict(),
            "other_settings": list(self.other_settings),
            "failed_trials": self.failed,
        }


def reproduce_suite(catalog: Catalog, suite: Suite, records: Sequence[Record]) -> list[Reproduced]:
    rows = [(track, row) for track in tracks_of(records) for row in track.rows]
    in_suite = {
        kind: {
            str(c)
            for block in suite.blocks
            for text in getattr(block, f"{kind}s")
            for c in catalog.choose(kind, text)
        }
        for kind in KINDS
    }
    return [_closest(catalog, cell, rows, in_suite) for cell in suite.published]


def _closest(
    catalog: Catalog, cell: Published, rows: list[tuple[Track, Row]], in_suite: dict[str, set[str]]
) -> Reproduced:
    """Of the rows with the cell's entries: the paper's settings, else the suite's, else the nearest."""
    paper = {kind: catalog.choose(kind, getattr(cell, kind))[0] for kind in KINDS}
    point = key_of(dict(cell.point))
    options = []
    for track, row in rows:
        sample = row.records[0]
        if any(sample[kind]["name"] != paper[kind].entry.name for kind in KINDS):
            continue
        column = row.column(point, cell.metric)
        if not column and not row.failed[point]:
            continue
        others = []
        for kind, choice in paper.items():
            spec = spec_of(sample, kind)
            for key in sorted({*spec.params, *choice.identity["params"]}):
                if (value := sample[kind]["params"].get(key)) != choice.stored["params"].get(key):
                    others.append(f"{key}={literal(value)}")
            if sample["identity"][kind]["revision"] != choice.identity["revision"]:
                others.append(f"revision {sample['identity'][kind]['revision']} of {spec.name}")
        foreign = sum(str(spec_of(sample, kind)) not in in_suite[kind] for kind in KINDS)
        trim = track.summary["trim"]
        measured = stats.estimate(column, trim) if column else None
        distance = not column, bool(others), foreign, len(others), -len(column)
        options.append((distance, Reproduced(cell, measured, tuple(others), row.failed[point], trim)))
    return min(options, key=lambda option: option[0])[1] if options else Reproduced(cell)


def reproduction_tables(cells: Sequence[Reproduced]) -> list[Table]:
    def heading(cell: Reproduced) -> tuple[str, str, str]:
        return cell.published.source, cell.published.dataset, cell.published.metric

    return [_table(*key, list(group)) for key, group in groupby(sorted(cells, key=heading), heading)]


def _table(source: str, dataset: str, metric: str, cells: list[Reproduced]) -> Table:
    scale = Scale(100, 2)
    footnotes: dict[str, int] = {}
    rows = []
    for cell in cells:
        paper, difference = cell.published, cell.difference
        remarks = [
            cell.other_settings
            and f"Measured with other settings than the paper's: {', '.join(cell.other_settings)}.",
            cell.failed and "Some trials failed, and are left out.",
            paper.note,
        ]
        marks = [footnotes.setdefault(str(remark), len(footnotes) + 1) for remark in remarks if remark]
        spread = "" if paper.spread is None else f" ±{scale.number(paper.spread)}"
        texts = [
            paper.method,
            point_text(paper.point) or "–",
            "–" if paper.mean is None else scale.number(paper.mean) + spread,
            scale.interval(cell.measured) if cell.measured else "failed" if cell.failed else "not run",
            str(cell.measured.n) if cell.measured else "0",
            scale.interval(difference, "+") if difference else "–",
            ", ".join(map(str, marks)),
        ]
        rows.append(list(map(Value, texts)))
    first = cells[0].published
    spread_kind = f" ± {first.spread_kind}" if first.spread else ""
    caption = f"Published{spread_kind}: {source}. Measured and difference ± 95% interval, over n repeats."
    header = ["learner", "point", "published", "measured", "n", "difference", "notes"]
    notes = [f"Note {number}: {text}" for text, number in footnotes.items()]
    notes += trimming_notes((cell.measured.n, cell.trim) for cell in cells if cell.measured)
    return Table(f"{dataset} · {metric} (%)", caption, header, rows, notes, keys=2)
