"""The leaderboard as one web page that loads nothing from outside."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from importlib.resources import files
from typing import Any

import jinja2

from dataeff_core.analysis.filters import Filter, passes
from dataeff_core.analysis.overview import Overview
from dataeff_core.analysis.ranking import Board
from dataeff_core.analysis.side_studies import block_filters
from dataeff_core.base.errors import InputError
from dataeff_core.contract.suite import Published, Suite
from dataeff_core.render.anchors import track_anchor
from dataeff_core.render.charts import charts_of
from dataeff_core.render.looks import style_numbers
from dataeff_core.render.overview import overview_table
from dataeff_core.render.page_section import section_of
from dataeff_core.render.published import published_tables
from dataeff_core.store.reading import setting_of
from dataeff_core.store.record import Record


def as_page(
    boards: Sequence[Board],
    published: Sequence[Published],
    *,
    overviews: Sequence[Overview] = (),
    main_suites: Mapping[str, Suite] | None = None,
    left_out: Sequence[Record] = (),
    title: str | None = None,
    submit_url: str | None = None,
) -> str:
    if submit_url is not None and not re.fullmatch(r"(https?://|mailto:)\S+", submit_url, re.IGNORECASE):
        raise InputError(f"--submit-url must begin with https://, http:// or mailto:, not {submit_url!r}.")
    groups = _grouped(boards, main_suites or {})
    in_order = [board for _, _, tracks in groups for track in tracks for board in track]
    charts = {board: [chart for chart in charts_of(board) if len(chart.ticks) > 1] for board in in_order}
    styles = style_numbers([chart for drawn in charts.values() for chart in drawn])
    figures = published_tables(in_order, published)
    parts = [
        (name, summary, [section_of(track, charts, styles, figures, left_out) for track in tracks])
        for name, summary, tracks in groups
    ]
    sections = [section for _, _, found in parts for section in found]
    main = [setting_of(track[0].track.sample) for name, _, tracks in groups if name for track in tracks]
    across = [
        {
            "table": overview_table(overview),
            "leagues": [entrant.league for entrant in overview.entrants],
            "is_main": not main or any(setting_of(b.track.sample) in main for b in overview.boards),
        }
        for overview in overviews
    ]
    shown: list[dict[str, Any]] = [*across, *(board for section in sections for board in section["boards"])]
    assets = files(__package__) / "assets"
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(lambda name: (assets / name).read_text("utf-8")),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("page.html.jinja").render(
        title=title or "dataeff leaderboard",
        submit_url=submit_url,
        overviews=across,
        parts=parts,
        sections=sections,
        sizes=[size[-1] for size in sorted({size for section in sections for size in section["sizes"]})],
        legend=list(dict.fromkeys(line for each in shown for line in each["table"].legend)),
        style=(assets / "page.css").read_text("utf-8"),
        script=(assets / "page.js").read_text("utf-8"),
    )


def _grouped(
    boards: Sequence[Board], suites: Mapping[str, Suite]
) -> list[tuple[str | None, str, list[list[Board]]]]:
    """Each suite's name, summary and tracks; then those of no suite. A track goes to its first suite."""
    by_track = defaultdict(list)
    for board in boards:
        by_track[track_anchor(board.track)].append(board)
    rest = list(by_track.values())
    samples = [row.records[0] for track in rest for row in track[0].track.rows]
    groups: list[tuple[str | None, str, list[list[Board]]]] = []
    for name, suite in suites.items():
        blocks, tracks = block_filters(suite, samples), []
        for block in blocks:
            for dataset in block["dataset"]:  # in the suite's order
                wanted: Filter = {**block, "dataset": [dataset]}
                tracks += [track for track in rest if _has_a_row_of(track[0], wanted)]
                rest = [track for track in rest if track not in tracks]
        groups.append((name, suite.summary, tracks))
    return [group for group in [*groups, (None, "", rest)] if group[2]]


def _has_a_row_of(board: Board, wanted: Filter) -> bool:
    rows = (row for row in board.track.rows if not row.is_borrowed)
    return any(passes(next(iter(draws.values())), wanted) for row in rows for draws in row.finished.values())
