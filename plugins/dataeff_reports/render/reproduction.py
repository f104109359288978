"""Measured figures beside published ones, as tables."""

from collections.abc import Sequence
from itertools import groupby

from dataeff_core import Published
from dataeff_core.store import point_text
from dataeff_reports.boards.reproduction import Reproduced
from dataeff_reports.render.board_table import trimming_notes
from dataeff_reports.render.scale import Scale
from dataeff_reports.render.table import EMPTY, ReportTable, Value

_SCALE = Scale(factor=100, digits=2)


def reproduction_tables(cells: Sequence[Reproduced]) -> list[ReportTable]:
    """Return a table for each source, dataset and metric."""

    def heading(cell: Reproduced) -> tuple[str, str, str]:
        return cell.published.source, cell.published.dataset, cell.published.metric

    return [_table(list(group)) for _, group in groupby(sorted(cells, key=heading), heading)]


def _table(cells: Sequence[Reproduced]) -> ReportTable:
    figures = [cell.published for cell in cells]
    remarks = list(dict.fromkeys(remark for cell in cells for remark in _remarks(cell)))
    has_other_methods = any(figure.name for figure in figures)  # with no learner here, they stand beside one
    columns = {
        "published method" if has_other_methods else "learner": [figure.method for figure in figures],
        "point": [point_text(figure.point) or EMPTY.text for figure in figures],
        "published": list(map(_published_text, figures)),
        "ours": [figure.ours for figure in figures],
        "measured": list(map(_measured_text, cells)),
        "n": [str(cell.measured.n if cell.measured else 0) for cell in cells],
        "difference": [_SCALE.interval(c.difference, "+") if c.difference else EMPTY.text for c in cells],
        "notes": [", ".join(str(remarks.index(remark) + 1) for remark in _remarks(cell)) for cell in cells],
    }
    if not has_other_methods:
        del columns["ours"]
    first = figures[0]
    spread_kind = f" ± {first.spread_kind}" if first.spread else ""
    notes = [f"Note {number}: {remark}" for number, remark in enumerate(remarks, 1)]
    notes += trimming_notes((cell.measured.n, cell.trim) for cell in cells if cell.measured)
    return ReportTable.of_columns(
        [(heading, list(map(Value, texts))) for heading, texts in columns.items()],
        title=f"{first.dataset} · {first.metric} (%)",
        caption=(
            f"Published{spread_kind}: {first.source}. Measured and difference ± 95% interval on this test "
            "set, over n repeats."
        ),
        notes=notes,
        keys=2,
    )


def _remarks(cell: Reproduced) -> list[str]:
    remarks = []
    if cell.other_settings:
        remarks.append(f"Measured with other settings than the paper's: {', '.join(cell.other_settings)}.")
    if cell.failed:
        remarks.append("Some trials failed, and are left out.")
    if cell.published.note:
        remarks.append(cell.published.note)
    return remarks


def _published_text(figure: Published) -> str:
    if figure.mean is None:
        return EMPTY.text
    spread = "" if figure.spread is None else f" ±{_SCALE.number(figure.spread)}"
    return _SCALE.number(figure.mean) + spread


def _measured_text(cell: Reproduced) -> str:
    if cell.measured:
        return _SCALE.interval(cell.measured)
    return "failed" if cell.failed else "not run"
