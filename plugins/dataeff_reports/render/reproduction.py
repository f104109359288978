"""Measured figures beside published ones, as tables."""

from collections.abc import Sequence
from itertools import groupby

from dataeff_core.store import point_text
from dataeff_reports.boards.reproduction import Reproduced
from dataeff_reports.render.board_table import trimming_notes
from dataeff_reports.render.scale import Scale
from dataeff_reports.render.table import Table, Value


def reproduction_tables(cells: Sequence[Reproduced]) -> list[Table]:
    def heading(cell: Reproduced) -> tuple[str, str, str]:
        return cell.published.source, cell.published.dataset, cell.published.metric

    return [_table(*key, list(group)) for key, group in groupby(sorted(cells, key=heading), heading)]


def _table(source: str, dataset: str, metric: str, cells: list[Reproduced]) -> Table:
    scale = Scale(100, 2)
    footnotes: dict[str, int] = {}
    rows, has_others = [], any(cell.published.name for cell in cells)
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
        texts[3:3] = [paper.ours] if has_others else []
        rows.append(list(map(Value, texts)))
    first = cells[0].published
    spread_kind = f" ± {first.spread_kind}" if first.spread else ""
    caption = (
        f"Published{spread_kind}: {source}. Measured and difference ± 95% interval on this test "
        "set, over n repeats."
    )
    header = ["learner", "point", "published", "measured", "n", "difference", "notes"]
    if has_others:  # methods that have no learner here stand beside one that does
        header[:3] = ["published method", "point", "published", "ours"]
    notes = [f"Note {number}: {text}" for text, number in footnotes.items()]
    notes += trimming_notes((cell.measured.n, cell.trim) for cell in cells if cell.measured)
    return Table(f"{dataset} · {metric} (%)", caption, header, rows, notes, keys=2)
